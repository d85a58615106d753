"""What is merely missing, or cannot be written, is named and never taken for a removal."""

import ctypes
import json
import os
import pty
import shutil
import subprocess
import sys

import pytest

from eragraph import StoreError, UsageError, index, open_store, publish, remove, verify
from support.commands import TIMEOUT, run
from support.servers import Servers
from support.stores import REPORTS, actions, generations, id_of, snapshot, texts, write_files

LATEST = "What is Norvik's latest operating margin?"
EDITED = REPORTS["norvik-2024-Q2.txt"].replace("12.6%", "12.1%")


def problems(store):
    return {check.period: check.problem for check in verify(store) if check.problem}


def failed(answer):
    return answer.status, [failure.period for failure in answer.coverage.failed]


@pytest.mark.parametrize("left", ["nothing", "an empty folder"])
def test_a_lost_period_fails_by_name_until_it_is_given_up(docs, store, left):
    shutil.rmtree(store / "partitions/2024-Q2")
    if left == "an empty folder":
        (store / "partitions/2024-Q2").mkdir()
    assert list(problems(store)) == ["2024-Q2"] and "2024-Q2 is lost" in problems(store)["2024-Q2"]
    assert "2024-Q2 is lost" in index(docs / "norvik-2024-Q1.txt", store).warnings[0]
    with open_store(store) as client:
        assert failed(client.ask(LATEST)) == ("partial", ["2024-Q2"])
        remove(store, period="2024-Q2")
        assert failed(client.ask(LATEST)) == ("answered", []) and problems(store) == {}


def test_a_period_that_is_lost_under_a_server_fails_too(store, tmp_path):
    with Servers(tmp_path) as servers:
        address = servers.store(store, "--processes", "1").address
        shutil.rmtree(store / "partitions/2024-Q2")
        answer = json.loads(run("ask", LATEST, "--server", address, "--json").stdout)
    assert answer["status"] == "partial" and "is lost" in answer["coverage"]["failed"][0]["reason"]


def test_a_lost_period_is_made_good_by_all_its_files_or_a_copy_but_not_by_fewer(docs, store, tmp_path):
    before = generations(store)
    publish(store, tmp_path / "backup")
    index(docs / "memo-2024-Q2.txt", tmp_path / "fewer")
    for mend in (lambda: index(docs, store, sync=True), lambda: publish(tmp_path / "backup", store)):
        shutil.rmtree(store / "partitions/2024-Q2")
        with pytest.raises(StoreError, match="It held 2 documents, and these files give only 1"):
            index(docs / "memo-2024-Q2.txt", store)
        with pytest.raises(UsageError, match="--replace"):
            publish(tmp_path / "fewer", store)
        mend()
        assert generations(store) == before and problems(store) == {}


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_text("[")])
def test_a_store_without_a_list_of_periods_gets_one_from_the_next_command(docs, store, harm):
    harm(store / "periods.json")
    assert problems(store) == {} and set(actions(index(docs, store)).values()) == {"unchanged"}
    shutil.rmtree(store / "partitions/2024-Q1")
    assert list(problems(store)) == ["2024-Q1"]


def test_lost_settings_are_taken_from_the_periods_and_written_again(docs, tmp_path):
    index(docs, store := tmp_path / "store", by="year", chunk_size=300)
    settings = (store / "store.json").read_bytes()
    (store / "store.json").unlink()
    with open_store(store) as client:
        assert client.ask(LATEST).coverage.searched == ("2024",)
    assert "had lost its store.json" in index(docs, store).warnings[0]
    assert (store / "store.json").read_bytes() == settings


def test_a_read_only_store_is_refused_with_a_store_error(docs, store):
    def without_privilege():
        drop_from_bounding_set, override_permissions = 24, 1
        if os.geteuid() == 0:
            ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions)

    program = """if True:
        import sys, eragraph
        eragraph.index(sys.argv[1] + "/norvik-2024-Q1.txt", sys.argv[2])
        try:
            eragraph.index(*sys.argv[1:])
        except eragraph.StoreError as error:
            print(error)"""
    write_files(docs, {"norvik-2024-Q2.txt": EDITED})
    (store / "periods.json").unlink()
    subprocess.run(["chmod", "-R", "a-w", store], check=True)
    command = [sys.executable, "-P", "-c", program, docs, store]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, preexec_fn=without_privilege)
    subprocess.run(["chmod", "-R", "u+w", store], check=True)
    assert "could not be written" in done.stdout and "Permission denied" in done.stdout, done.stderr


@pytest.mark.parametrize(
    "files",
    [REPORTS, {name: REPORTS[name] for name in REPORTS if "memo" not in name}, {"norvik-2024-Q2.txt": ""}],
    ids=["beside an unchanged file", "with one in another period", "alone"],
)
@pytest.mark.parametrize("sync", [False, True])
def test_a_file_that_was_edited_while_its_folder_moved_replaces_its_old_text(tmp_path, files, sync):
    docs = write_files(tmp_path / "docs", {**files, "norvik-2024-Q2.txt": REPORTS["norvik-2024-Q2.txt"]})
    index(docs, store := tmp_path / "store")
    moved = write_files(docs.rename(tmp_path / "moved"), {"norvik-2024-Q2.txt": EDITED})
    (warning,) = index(moved, store, sync=sync).warnings
    assert f"is taken for {docs / 'norvik-2024-Q2.txt'}, moved and edited" in warning
    index(moved, tmp_path / "afresh")
    assert generations(store) == generations(tmp_path / "afresh")


def test_what_a_moved_folder_no_longer_gives_stays_and_is_named(docs, store, tmp_path):
    memo = id_of(store, "quiet")
    moved = write_files(docs.rename(tmp_path / "moved"), {"norvik-2024-Q2.txt": EDITED})
    (moved / "memo-2024-Q2.txt").unlink()
    warnings = " ".join(index(moved, store).warnings)
    assert f"remove --document {memo}" in warnings
    assert len(texts(store)["2024-Q2"]) == 2


def test_a_namesake_of_a_vanished_file_does_not_replace_it(docs, store, tmp_path):
    shutil.rmtree(docs)
    other = write_files(tmp_path / "other", {"memo-2024-Q2.txt": "Norvik will repaint the canteen in June."})
    assert index(other, store, sync=True).warnings == () and len(texts(store)["2024-Q2"]) == 3


def test_sync_of_an_empty_folder_asks_at_a_terminal_and_refuses_a_script(docs, store):
    before, command = snapshot(store), ("index", docs, "--store", store, "--sync")
    shutil.rmtree(docs)
    docs.mkdir()
    ours, theirs = pty.openpty()
    os.write(ours, b"n\n")
    said = run(*command, stdin=theirs, status=1).stderr
    os.close(ours)
    os.close(theirs)
    assert "is empty" in said and "Go on?" in said
    said = run(*command, status=2).stderr
    assert f"{docs} is empty" in said and "3 documents" in said and "--yes" in said
    with pytest.raises(UsageError, match="is empty"):
        index(docs, store, sync=True)
    assert snapshot(store) == before
    index(docs, store, sync=True, yes=True)
    assert texts(store) == {}


@pytest.mark.parametrize("left", ["a link to nothing", "a link to an empty folder", "an empty folder"])
def test_sync_keeps_and_names_an_unmounted_share_and_goes_on(docs, store, tmp_path, left):
    mounted = docs / "share" if left == "an empty folder" else tmp_path / "mount"
    write_files(mounted, {"2024/audit-2024-Q3.txt": "The audit found nothing."})
    if "link" in left:
        (docs / "share").symlink_to(mounted)
    index(docs, store)
    shutil.rmtree(mounted)
    if "empty" in left:
        mounted.mkdir()
    (docs / "memo-2024-Q2.txt").unlink()
    (failure,) = index(docs, store, sync=True).failed
    assert failure.source == str(docs / "share") and "mount" in failure.reason
    assert [len(held) for held in texts(store).values()] == [1, 1, 1]


def test_a_folder_that_was_emptied_by_moving_its_files_is_no_loss(docs, store):
    index(write_files(docs, {"inbox/audit-2024-Q3.txt": "The audit found nothing."}), store)
    (docs / "inbox/audit-2024-Q3.txt").rename(docs / "checked-2024-Q3.txt")
    summary = index(docs, store, sync=True)
    assert not summary.failed and summary.periods[-1].moved == 1
