"""Failures that eragraph expects. Each message names the cause and, where there is one, the remedy."""


class EragraphError(Exception):
    """Any failure that is reported without a traceback."""


class UsageError(EragraphError):
    """The call itself is wrong: a bad flag, period or question."""


class InputError(EragraphError):
    """A file or address could not be read as dated documents."""


class StoreError(EragraphError):
    """A store is missing, locked, damaged or of a format that this version cannot open."""


class NotFoundError(EragraphError):
    """The entity, document or saved answer that was asked for does not exist."""


class UnavailableError(EragraphError):
    """A server could not be reached, refused the call or did not reply in time."""


class OverloadedError(UnavailableError):
    """A server has too much work in hand to take more."""


class StaleGenerationError(UnavailableError):
    """The generation that a query began with has been replaced and cleared away."""


class ModelError(EragraphError):
    """A language model or an embedder failed."""


class BudgetError(ModelError):
    """The next model call would pass the token budget."""


def counted(number: int, noun: str) -> str:
    """For a message: "1 period", "1,200 periods"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
