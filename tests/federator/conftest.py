import pytest

import eragraph
from support.stores import write_files


@pytest.fixture(scope="module")
def store(request, tmp_path_factory):
    """Of the test module's `FILES`."""
    folder = tmp_path_factory.mktemp("files")
    eragraph.index(write_files(folder / "docs", request.module.FILES), folder / "store")
    return folder / "store"


@pytest.fixture(scope="module")
def client(store):
    with eragraph.open_store(store) as opened:
        yield opened
