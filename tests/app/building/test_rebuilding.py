import shutil

import pytest

from eragraph.building.indexing import index
from eragraph.building.upkeep import publish, rebuild, verify
from eragraph.client import open_store
from eragraph.partition_server.format.manifest import read_manifest
from eragraph.partition_server.store.layout import read_store_settings
from eragraph.shared.errors import StoreError, UsageError
from support.commands import run_json
from support.model_server import ModelServer, hashed_vectors
from support.stores import actions, generation_folder, generations, is_tidy, snapshot, write_files

REMOTE = "openai:hashed"
NEW = {"norvik-2024-Q3.txt": "Norvik hired ninety welders."}


@pytest.mark.parametrize("choices", [{"chunk_size": 50}, {"by": "year"}])
def test_a_rebuild_needs_no_source_and_equals_a_first_build(docs, store, tmp_path, choices):
    index(docs, tmp_path / "direct", **choices)
    shutil.rmtree(docs)
    rebuild(store, **choices)
    assert generations(store) == generations(tmp_path / "direct") and is_tidy(store)
    assert read_store_settings(store) == read_store_settings(tmp_path / "direct")


def test_one_period_may_have_settings_of_its_own_and_keeps_them(docs, store):
    settings, other = read_store_settings(store), snapshot(store / "partitions/2024-Q1")
    (period,) = run_json("rebuild", "--store", store, "--period", "2024-Q2", "--chunk-size", "50")["periods"]
    assert period["embedded"] == 0 < period["reused"]
    index(write_files(docs, {"late-2024-Q2.txt": "The audit came late."}), store)
    assert read_manifest(generation_folder(store, "2024-Q2")).settings.chunk_size == 50
    assert read_store_settings(store) == settings and snapshot(store / "partitions/2024-Q1") == other


@pytest.mark.parametrize(
    ("choices", "says"),
    [
        ({"period": "2024-Q1", "embedder": REMOTE}, "Leave out --period"),
        ({"extractor": "llm"}, "Pass --llm"),
        ({"chunk_size": 50, "chunk_overlap": 50}, "cannot overlap"),
    ],
)
def test_settings_that_cannot_work_change_nothing(store, choices, says):
    before = snapshot(store)
    with pytest.raises(UsageError, match=says):
        rebuild(store, **choices)
    assert snapshot(store) == before


def test_another_embedder_is_refused_with_the_command_that_brings_it_in(docs, store):
    with ModelServer() as server:
        with pytest.raises(UsageError, match=f"eragraph rebuild --store {store} --embedder {REMOTE}"):
            index(docs, store, embedder=REMOTE, embedder_url=server.url)
        summary = rebuild(store, embedder=REMOTE, embedder_url=server.url)
        assert not any(period.reused for period in summary.periods)
        assert actions(index(write_files(docs, NEW), store, embedder_url=server.url))["2024-Q3"] == "added"
        with open_store(store, embedder_url=server.url) as client:
            assert "ninety welders" in client.ask("How many welders did Norvik hire?").answer


def test_another_model_under_the_same_name_is_noticed(docs, tmp_path):
    store = tmp_path / "store"
    with ModelServer() as server:
        index(docs, store, embedder=REMOTE, embedder_url=server.url)
    with ModelServer(embed=lambda texts: [row * 2 for row in hashed_vectors(texts)]) as server:
        with pytest.raises(StoreError, match=f"not the model that it was.*eragraph rebuild --store {store}"):
            index(write_files(docs, NEW), store, embedder_url=server.url)
        rebuild(store, embedder_url=server.url)
        assert actions(index(docs, store, embedder_url=server.url))["2024-Q3"] == "added"


def test_a_period_with_another_embedder_is_not_published_and_if_copied_in_is_named_and_mended(store, tmp_path):
    with ModelServer() as server:
        index(write_files(tmp_path / "new", NEW), tmp_path / "branch", embedder=REMOTE, embedder_url=server.url)
    with pytest.raises(StoreError, match=f"2024-Q3 is built with --embedder {REMOTE}.*--like {store}"):
        publish(tmp_path / "branch", store)
    shutil.copytree(tmp_path / "branch/partitions/2024-Q3", store / "partitions/2024-Q3")
    assert f"eragraph rebuild --store {store} --period 2024-Q3" in verify(store)[-1].problem
    with open_store(store) as client:
        (failed,) = client.ask("What did Norvik do?").coverage.failed
        assert failed.period == "2024-Q3" and REMOTE in failed.reason and "rebuild" in failed.reason
        rebuild(store, period="2024-Q3")
        assert "ninety welders" in client.ask("How many welders did Norvik hire?", require_all=True).answer


def test_a_build_with_no_new_text_loads_no_embedder(store, monkeypatch):
    monkeypatch.delattr("eragraph.building.generation.load_embedder")
    assert [period.embedded for period in rebuild(store).periods] == [0, 0]
