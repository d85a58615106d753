import shutil

import httpx
import pytest
from playwright.sync_api import expect

from eragraph import index
from support.browser import chromium
from support.commands import TIMEOUT
from support.model_server import ModelServer, Response
from support.servers import ANY_PORT, Servers
from support.web import build_store, write_library

# Only stops a broken test from hanging.
PATIENCE_MILLISECONDS = 60_000


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return build_store(tmp_path_factory.mktemp("web"))


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with Servers(tmp_path_factory.mktemp("logs")) as started:
        yield started


@pytest.fixture(scope="session")
def plain(servers, store):
    """`eragraph serve`, with no model."""
    return servers.store(store, "--processes", "1", "--allow-host", "docs.example.org")


@pytest.fixture(scope="session")
def model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="session")
def troubled(servers, store, model_server):
    """A federator with a model and no state folder, whose second quarter has died."""
    folder = store / "partitions"
    living, dying = servers.partition(folder / "2024-Q1", folder / "2024-Q4"), servers.partition(folder / "2024-Q2")
    members = [living, f"2024-Q2={dying.address}"]
    dying.kill()
    return servers.federator("--http", ANY_PORT, *model_server.flags, members=members)


@pytest.fixture(scope="session")
def modelled_store(tmp_path_factory, model_server):
    """The stand-in finds its graph and writes its reports. It embeds too, so its servers start quickly."""
    embedder = {"embedder": "openai:words", "embedder_url": model_server.url}
    return build_store(tmp_path_factory.mktemp("modelled"), model=model_server.model(), extractor="llm", **embedder)


@pytest.fixture(scope="session")
def modelled(servers, modelled_store, model_server):
    return servers.store(modelled_store, "--processes", "1", "--embedder-url", model_server.url, *model_server.flags)


@pytest.fixture(scope="session")
def library_folder(tmp_path_factory):
    return write_library(tmp_path_factory.mktemp("documents"))


@pytest.fixture(scope="session")
def library(servers, library_folder, model_server, tmp_path_factory):
    """`eragraph serve`, on files that are still at hand."""
    store = tmp_path_factory.mktemp("library") / "store"
    index([library_folder], store, embedder="openai:words", embedder_url=model_server.url)
    return servers.store(store, "--processes", "1", "--embedder-url", model_server.url, "--log-level", "info")


@pytest.fixture
def model(model_server):
    model_server.calls.clear()
    yield model_server
    model_server.script = None


@pytest.fixture
def stalling(model):
    """The model writes two sentences, and then nothing until it is left."""
    begun = Response("The margin was reported [1]. It was reported again [1]. And", then="hang")
    model.script = lambda call: begun if call.kind == "answer" else None
    return model


@pytest.fixture
def own_store(store, tmp_path):
    return shutil.copytree(store, tmp_path / "store", ignore=shutil.ignore_patterns("state"))


@pytest.fixture
def web(plain):
    with httpx.Client(base_url=plain.http, timeout=TIMEOUT, trust_env=False) as client:
        yield client


@pytest.fixture
def troubled_web(troubled):
    with httpx.Client(base_url=troubled.http, timeout=TIMEOUT, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, plain):
    """Fails the test if a script throws, or breaks the content security policy."""
    faults = []
    with browser.new_context(base_url=plain.http) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        yield page
    assert [fault for fault in faults if not fault.startswith("Failed to load resource")] == []
