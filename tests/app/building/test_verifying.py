import json
import shutil

import pytest

from eragraph.building.indexing import index
from eragraph.building.upkeep import rebuild, remove, verify
from eragraph.client import open_store
from eragraph.partition_server.format.manifest import DOCUMENTS, FILES, MANIFEST
from eragraph.shared.errors import StoreError, UnavailableError
from support.commands import run
from support.stores import flip_a_bit, generation_folder, generations, is_tidy, snapshot, write_files


def problems(store):
    return {check.period: check.problem for check in verify(store) if check.problem}


@pytest.mark.parametrize("harm", [flip_a_bit, lambda path: path.write_bytes(b""), lambda path: path.unlink()])
def test_harm_to_any_file_is_found(store, harm):
    folder = generation_folder(store, "2024-Q2")
    assert {path.name for path in folder.iterdir()} == {*FILES, MANIFEST}
    for path in [*folder.iterdir(), folder.parent / "CURRENT"]:
        content = path.read_bytes()
        harm(path)
        found = problems(store)
        assert list(found) == ["2024-Q2"] and found["2024-Q2"].startswith("2024-Q2"), path
        path.write_bytes(content)
    assert problems(store) == {}


def test_a_damaged_index_fails_its_period_only_and_the_named_command_mends_it(store):
    before = generations(store)
    flip_a_bit(generation_folder(store, "2024-Q2") / "passages.faiss")
    done = run("verify", "--store", store, "--json", status=1)
    assert f"eragraph rebuild --store {store} --period 2024-Q2" in done.stderr and "2024-Q1" not in done.stderr
    assert [bool(check["problem"]) for check in json.loads(done.stdout)] == [False, True]
    with open_store(store) as client:
        answer = client.ask("What was Norvik's operating margin?")
        assert (answer.status, [failed.period for failed in answer.coverage.failed]) == ("partial", ["2024-Q2"])
        rebuild(store, period="2024-Q2")
        assert client.ask("What was Norvik's operating margin?").status == "answered"
    assert generations(store) == before and "is sound" in run("verify", "--store", store).stdout


def test_index_builds_a_damaged_period_again_and_says_so(docs, store):
    before = generations(store)
    flip_a_bit(generation_folder(store, "2024-Q2") / "passages.faiss")
    summary = index(docs, store)
    assert [period.action for period in summary.periods] == ["unchanged", "rebuilt"]
    assert "passages.faiss" in summary.warnings[0] and problems(store) == {} and generations(store) == before


def test_the_documents_of_the_other_periods_are_listed_while_one_is_down(store):
    flip_a_bit(generation_folder(store, "2024-Q2") / DOCUMENTS)
    done = run("documents", "--store", store, "--json")
    assert [document["period"] for document in json.loads(done.stdout)] == ["2024-Q1"] and "2024-Q2" in done.stderr
    with open_store(store) as client:
        assert len(client.documents(allow_partial=True)) == 1
        for options in ({}, {"id": "0" * 16, "allow_partial": True}, {"period": "2024-Q2", "allow_partial": True}):
            with pytest.raises(UnavailableError, match="2024-Q2"):
                client.documents(**options)


@pytest.mark.parametrize("name", [DOCUMENTS, MANIFEST, "../CURRENT"])
def test_a_period_that_lost_its_documents_is_not_built_over_but_can_be_removed(docs, store, name):
    before = generations(store)
    (generation_folder(store, "2024-Q2") / name).unlink()
    damaged = snapshot(store)
    for command in (lambda: index(docs / "memo-2024-Q2.txt", store), lambda: rebuild(store)):
        with pytest.raises(StoreError, match="2024-Q2"):
            command()
    assert snapshot(store) == damaged
    assert "eragraph remove" in problems(store)["2024-Q2"]
    remove(store, period="2024-Q2")
    index(docs, store)
    assert generations(store) == before and is_tidy(store)


def test_damage_does_not_stop_other_periods_from_being_built(store, tmp_path):
    (store / "partitions/2024-Q1/CURRENT").write_text("?")
    (period,) = index(write_files(tmp_path / "new", {"a-2024-Q3.txt": "Norvik hired welders."}), store).periods
    assert period.action == "added"


def test_a_period_in_the_wrong_folder_is_found(store):
    shutil.copytree(store / "partitions/2024-Q1", store / "partitions/2023-Q4")
    assert "of 2024-Q1" in problems(store)["2023-Q4"]
    with pytest.raises(StoreError, match="2023-Q4"):
        rebuild(store)
