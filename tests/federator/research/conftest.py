from support.model_fixtures import server

__all__ = ["server"]
