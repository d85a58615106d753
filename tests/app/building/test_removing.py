import json
import os
import pty
from dataclasses import asdict

import pytest

from eragraph.building.indexing import index
from eragraph.building.upkeep import rebuild, remove
from eragraph.client import open_store
from eragraph.shared.errors import NotFoundError, UsageError
from support.commands import run
from support.model_server import ModelServer
from support.stores import REPORTS, SECRET, actions, generations, holding, id_of, snapshot, texts, write_files

NAMES = {"secret": "a" * 24, "other": "b" * 24}


def save_answers(store, state):
    """One answer that quotes the secret, and one that does not."""
    with open_store(store) as client:
        client.entities()
        answers = {
            "secret": client.ask("What is the plan for Halden Marine?"),
            "other": client.ask("Turbines?", period="2024-Q1"),
        }
    write_files(
        state, {f"answers/{NAMES[name]}.json": json.dumps({"answer": asdict(a)}) for name, a in answers.items()}
    )
    assert holding(state / "answers") == [state / f"answers/{NAMES['secret']}.json"]


@pytest.mark.parametrize("what", ["document", "period"])
def test_removed_text_is_nowhere_in_the_store_its_caches_or_its_state(docs, tmp_path, what):
    store, state, elsewhere = tmp_path / "store", tmp_path / "store/state", tmp_path / "federator"
    judgements = [{"periods": ["2024-Q1", "2024-Q2"], "names": [SECRET]}, {"periods": ["2024-Q1"], "names": ["Norvik"]}]
    with ModelServer() as server:
        index(docs, store, extractor="llm", model=server.model())
        save_answers(store, state)
        save_answers(store, elsewhere)
        write_files(state, {"judgements.jsonl": "".join(json.dumps(line) + "\n" for line in judgements)})
        write_files(state, {f"answers/{'c' * 24}.new": f'{{"text": "Project {SECRET}'})
        assert holding(store / "partitions/2024-Q2/cache") and any("alignment" in str(path) for path in holding(state))
        untouched = snapshot(store / "partitions/2024-Q1")
        named = {"documents": id_of(store, SECRET)} if what == "document" else {"period": "2024-Q2"}
        summary = remove(store, state=[elsewhere], model=server.model(), **named)
    assert holding(store) == holding(elsewhere) == [] and not summary.warnings
    assert snapshot(store / "partitions/2024-Q1") == untouched
    assert sorted(path.stem for path in (state / "answers").glob("[!.]*")) == list(NAMES.values())
    assert summary.struck_answers == 2
    assert json.loads((state / "judgements.jsonl").read_text()) == judgements[1]


def test_only_what_eragraph_wrote_is_deleted(docs, store, tmp_path):
    names = ["alignment-notes.docx", "alignment-a.draft", "judgements-2024.pdf", "answers/survey.csv", "answers/a.json"]
    own = [*(f"{state}/{name}" for state in ("store/state", "far") for name in names), "store/.staging/mine/a.txt"]
    write_files(tmp_path, dict.fromkeys([*own, "store/partitions/2024-Q2/notes.txt"], "Mine."))
    index(write_files(docs, {"norvik-2024-Q1.txt": "Norvik shipped nothing."}), store)
    remove(store, period="2024-Q2", state=[tmp_path / "far"])
    assert len(holding(tmp_path, "Mine.")) == len(own) + 1 and list(texts(store)) == ["2024-Q1"]


@pytest.mark.parametrize("is_first", [True, False])
def test_the_replies_of_a_build_that_failed_can_be_removed(docs, tmp_path, is_first):
    def fail(progress):
        if progress.stage == "built":
            raise KeyboardInterrupt

    store = tmp_path / "store"
    with ModelServer() as server:
        options = {"extractor": "llm", "model": server.model()}
        if not is_first:
            index(docs / "norvik-2024-Q1.txt", store, **options)
        with pytest.raises(KeyboardInterrupt):
            index(docs / "memo-2024-Q2.txt", store, progress=fail, **options)
    assert holding(store) and "2024-Q2" not in generations(store)
    if not is_first:
        assert "remove --period 2024-Q2" in remove(store, period="2024-Q1").warnings[0]
    assert actions(remove(store, period="2024")) == {"2024-Q2": "removed"}
    assert holding(store) == []


def test_replies_of_a_model_that_is_no_longer_used_go_too(docs, tmp_path):
    with ModelServer() as server:
        index(docs, tmp_path / "store", extractor="llm", model=server.model())
    with pytest.raises(UsageError, match="Pass --llm stand-in"):
        remove(tmp_path / "store", documents=id_of(tmp_path / "store", SECRET))
    rebuild(tmp_path / "store", extractor="fast")
    remove(tmp_path / "store", documents=id_of(tmp_path / "store", SECRET))
    assert holding(tmp_path / "store") == []


def test_an_answer_saved_before_its_file_moved_goes_too(docs, store):
    save_answers(store, store / "state")
    index(docs.rename(docs.with_name("moved")), store)
    assert holding(store / "state/answers")
    remove(store, documents=id_of(store, SECRET))
    assert holding(store) == []


def test_a_period_is_then_as_if_the_document_had_never_been_there(docs, store, tmp_path):
    remove(store, documents=[id_of(store, SECRET)])
    index([docs / name for name in REPORTS if "memo" not in name], tmp_path / "never")
    assert generations(store) == generations(tmp_path / "never")


def test_a_period_goes_with_its_last_document(store):
    assert actions(remove(store, documents=id_of(store, "nine turbines"))) == {"2024-Q1": "removed"}
    assert list(texts(store)) == ["2024-Q2"]


def test_an_open_client_stops_quoting_what_was_removed(store):
    with open_store(store) as client:
        assert SECRET in client.ask(f"What is Project {SECRET}?").answer
        remove(store, documents=id_of(store, SECRET))
        assert not any(SECRET in item.text for item in client.ask(f"What is Project {SECRET}?").evidence)
        assert not any(SECRET in entity.name for entity in client.entities())
    assert holding(store) == []


def test_other_versions_of_a_removed_document_are_pointed_out(tmp_path):
    for period in ("2024-Q1", "2024-Q2"):
        index(write_files(tmp_path / "docs", {"policy.txt": f"As of {period}."}), tmp_path / "store", period=period)
    (warning,) = remove(tmp_path / "store", documents=id_of(tmp_path / "store", "Q2")).warnings
    assert "2024-Q1" in warning and id_of(tmp_path / "store", "Q1") in warning


@pytest.mark.parametrize(
    ("named", "error"),
    [
        ({}, UsageError),
        ({"period": "2024-Q1", "documents": ["a"]}, UsageError),
        ({"period": "2023"}, NotFoundError),
        ({"period": "2024-02"}, NotFoundError),
        ({"period": "../../docs"}, UsageError),
        ({"period": ".."}, UsageError),
        ({"period": ""}, UsageError),
        ({"documents": ["../../docs"]}, NotFoundError),
        ({"period": "2024-Q1", "state": ["no such folder"]}, UsageError),
    ],
)
def test_a_wrong_call_removes_nothing(store, tmp_path, named, error):
    before = snapshot(tmp_path)
    with pytest.raises(error):
        remove(store, **named)
    assert snapshot(tmp_path) == before


def test_the_command_asks_first(store):
    command = ("remove", "--store", store, "--period", "2024-Q2")
    assert "pass --yes" in run(*command, status=2).stderr
    for reply, status, left in ((b"n\n", 1, 2), (b"y\n", 0, 1)):
        ours, theirs = pty.openpty()
        os.write(ours, reply)
        assert "Remove 2 documents of 2024-Q2" in run(*command, stdin=theirs, status=status).stderr
        assert len(generations(store)) == left
        os.close(ours)
        os.close(theirs)
