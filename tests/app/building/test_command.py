import os
import pty
import subprocess
from contextlib import suppress

import pytest

from eragraph.building.indexing import index
from eragraph.partition_server.store.layout import read_store_settings
from support.commands import COMMAND, TIMEOUT, run, run_json
from support.servers import Servers
from support.stores import snapshot, write_files, write_rows


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("command")
    index(write_files(folder / "docs"), folder / "store", chunk_size=300)
    write_rows(folder / "rows.jsonl", [{"date": "2024-08-01", "text": "The ferry was repainted."}])
    write_files(folder, {"undated.txt": "Nobody knows when."})
    return folder


def test_progress_goes_to_standard_error_and_the_summary_to_standard_output(folder, tmp_path):
    done = run("index", folder / "docs", "--store", tmp_path / "store")
    assert done.stderr.splitlines() == ["Built 2024-Q1 (1 of 2)", "Built 2024-Q2 (2 of 2)"]
    assert [line.split()[:2] for line in done.stdout.splitlines()[1:3]] == [["2024-Q1", "1"], ["2024-Q2", "2"]]
    again = run_json("index", folder / "docs", "--store", tmp_path / "store")
    assert [period["action"] for period in again["periods"]] == ["unchanged", "unchanged"]


def test_a_terminal_is_shown_a_progress_bar(folder, tmp_path):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "index", folder / "docs", "--store", tmp_path / "store"]
    process = subprocess.Popen(command, stderr=theirs, stdout=subprocess.DEVNULL, env={**os.environ, "TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while piece := terminal.read(4096):
            shown += piece
    assert process.wait(TIMEOUT) == 0
    assert b"Built 2024-Q2 (2 of 2)" in shown and b"2024-Q1: " in shown


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        (["missing.txt"], 1, "missing.txt: it does not exist"),
        (["rows.jsonl", "--text-column", "body"], None, "body"),
        (["undated.txt", "--period", "2024-Q5"], 2, "four quarters"),
        (["rows.jsonl", "--like", "docs"], 1, "is not a store"),
        (["rows.jsonl", "--by", "month"], 2, "eragraph rebuild"),
    ],
)
def test_bad_input_gets_a_short_error_and_leaves_the_store_as_it_was(folder, arguments, status, says):
    before = snapshot(folder)
    done = run("index", *arguments, "--store", "store", status=status, cwd=folder)
    assert done.returncode and says in done.stderr and done.stderr.endswith("Nothing was changed.\n")
    assert len(done.stderr.splitlines()) <= 5
    assert snapshot(folder) == before


def test_an_embedder_that_cannot_be_downloaded_leaves_no_store(folder, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    done = run("index", folder / "docs", "--store", tmp_path / "new/store", status=1, env=offline)
    assert "could not be downloaded" in done.stderr
    assert not (tmp_path / "new").exists()


def test_like_takes_the_settings_of_a_running_federation_or_says_that_it_is_gone(folder, tmp_path):
    with Servers(tmp_path) as servers:
        address = servers.federator(members=[servers.partition(folder / "store/partitions/2024-Q1")]).address
        index(folder / "rows.jsonl", tmp_path / "branch", like=address)
    assert read_store_settings(tmp_path / "branch") == read_store_settings(folder / "store")
    done = run("index", folder / "rows.jsonl", "--store", tmp_path / "late", "--like", address, status=1)
    assert address in done.stderr and not (tmp_path / "late").exists()
