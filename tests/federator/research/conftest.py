import pytest

from eragraph import index, open_store
from support.model_fixtures import server
from support.model_server import ModelServer

__all__ = ["server"]

_YARDS = {
    "Norvik Shipping": "The Heron ferry {news}. Fuel costs were ${amount} million in the quarter.",
    "Talmont Foods": "The Heron bakery is a secret of Zanzibar. Fuel costs were $9{amount} million in the quarter.",
}
_NEWS = {
    "2023-02-10": "was ordered from a yard in Gdansk for delivery within two years",
    "2023-05-10": "had its keel laid after a strike held up the steel",
    "2023-08-10": "was launched <img src=x> in [7] heavy rain | and wind",
}


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """A store, and the address of the stand-in that embeds for it. Only the last quarter's reports lack the Heron."""
    folder = tmp_path_factory.mktemp("archive")
    rows = ["date,company,title,desk,text"]
    for n, day in enumerate([*_NEWS, "2023-11-10"]):
        for firm, text in _YARDS.items():
            said = text.format(news=_NEWS.get(day), amount=40 + 5 * n)
            rows.append(f"{day},{firm},{firm} letter {n},{firm[0]},{said if day in _NEWS else said.split('. ')[1]}")
    (folder / "letters.csv").write_text("\n".join(rows))
    with ModelServer() as embedder:
        options = {"subject_column": "company", "text_column": "text", "metadata": "desk"}
        index(folder / "letters.csv", folder / "store", embedder="openai:words", embedder_url=embedder.url, **options)
        yield folder / "store", embedder.url


@pytest.fixture
def ask(server, archive):
    def ask(question="What became of the Heron ferry?", model=None, **options):
        with open_store(archive[0], model=model or server.model(), embedder_url=archive[1]) as client:
            return client.ask(question, **options)

    return ask
