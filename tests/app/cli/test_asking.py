import json
import subprocess
import sys

import pytest

import eragraph
from support.commands import run, run_json

QUESTION = "What was Brightwater's operating margin in Q2 2024?"


def test_an_answer_reads_with_its_sources_and_plan(demo_store):
    printed = run("ask", QUESTION, "--store", demo_store, "--explain").stdout
    for part in (
        "11.4%",
        "Sources",
        "[1]",
        "brightwater.md",
        "Scope: 2024-Q2",
        "Asked: operating margin",
        "hits",
        "Understood as: eragraph ",
    ):
        assert part in printed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_batch_answers_in_order(demo_store, tmp_path, encoding):
    batch = tmp_path / "questions.txt"
    batch.write_bytes(f"{QUESTION}\r\n\r\nWhat was revenue in 1999?\r\n".encode(encoding))
    lines = run("ask", "--batch", batch, "--store", demo_store, "--json").stdout.splitlines()
    assert [json.loads(line)["status"] for line in lines] == ["answered", "no_evidence"]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("ask", "x"), 2, "--store DIR, or --server"),
        (("ask", "x", "--store", "a", "--server", "127.0.0.1:1"), 2, "not both"),
        (("ask", "--store", "a"), 2, "a question or --batch"),
        (("ask", "x", "--store", "a", "--where", "desk"), 2, "KEY=VALUE"),
        (("ask", "x", "--store", "missing"), 1, "not a store"),
    ],
)
def test_a_wrong_call_is_explained(tmp_path, arguments, status, cause):
    assert cause in run(*arguments, status=status, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_a_flag_outranks_a_variable_and_that_the_settings_file(demo_store, tmp_path):
    (tmp_path / "eragraph.yaml").write_text("store: nowhere\n")
    assert len(run_json("partitions", cwd=tmp_path, env={"ERAGRAPH_STORE": str(demo_store)})) == 4
    assert len(run_json("partitions", "--store", demo_store, cwd=tmp_path, env={"ERAGRAPH_SERVER": "127.0.0.1:1"})) == 4


def test_looking_at_a_store(demo_store):
    documents = run_json("documents", "--store", demo_store, "--period", "2024-Q2")
    assert [document["date"] for document in documents] == ["2024-06-12", "2024-06-19", "2024-06-26"]
    assert "Passenger numbers" in run("documents", "--store", demo_store, "--id", documents[-1]["id"]).stdout
    why = run("entities", "kestrel", "--why", "--store", demo_store).stdout
    assert "Aldara Energy" in why
    assert "Kestrel Cells: 2024-Q1, 2024-Q2" in why


@pytest.mark.parametrize("command", ["--help", "partitions"])
def test_quick_commands_load_no_model(demo_store, command):
    arguments = [sys.executable, "-X", "importtime", "-m", "eragraph", command, "--store", str(demo_store)]
    done = subprocess.run(
        arguments[:6] if command == "--help" else arguments, capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"torch", "onnxruntime", "aiohttp", "tokenizers", "numpy", "grpc"}


def test_every_public_name_resolves():
    assert all(getattr(eragraph, name).__name__ == name for name in eragraph.__all__)


def test_a_closed_client_says_so(demo_store):
    with eragraph.open_store(demo_store) as client:
        assert len(client.partitions()) == 4
    with pytest.raises(eragraph.UsageError, match="closed"):
        client.partitions()
