"""Builds that are killed, run out of space, or meet one another: all as real processes."""

import errno
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from eragraph.building.build import recover
from eragraph.building.indexing import index
from eragraph.building.upkeep import remove, verify
from eragraph.partition_server.catalog import Catalog
from eragraph.partition_server.store import find_store
from eragraph.partition_server.store.layout import read_store_settings
from support import commands
from support.commands import COMMAND, TIMEOUT, run
from support.model_server import ModelServer, Response
from support.stores import REPORTS, generations, holding, id_of, is_tidy, snapshot, texts, write_files

NEW = {"norvik-2024-Q3.txt": "Norvik hired ninety welders."}


def with_a_fault_at_every_step(fault, store, *arguments):
    """The store as a whole run leaves it; each exit status with the store that it left; and all that was said."""
    out, script = store.parent / "runs", Path(commands.__file__).with_name("faults.py")
    command = [sys.executable, "-P", script, fault, store, out, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr[-3000:]
    runs = [(status, out / str(step)) for step, status in enumerate(json.loads(done.stdout)[:-1])]
    return out / "whole", runs, done.stderr


def is_sound(store):
    return not any(check.problem for check in verify(store))


def test_a_build_killed_at_any_step_is_all_or_nothing_to_readers_and_writers(docs, store):
    (docs / "norvik-2024-Q1.txt").unlink()
    (docs / "memo-2024-Q2.txt").unlink()
    write_files(store / "state", {"alignment.sqlite": REPORTS["memo-2024-Q2.txt"]})
    before = generations(store)
    whole, runs, _ = with_a_fault_at_every_step("kill", store, "index", write_files(docs, NEW), "--sync")
    after, outcomes = generations(whole), []
    for status, left in runs:
        assert status == -signal.SIGKILL
        assert is_sound(left), left
        seen = generations(left)
        served = {label: entry.info for label, entry in Catalog([left]).entries().items()}
        assert {label: info.problem or info.generation for label, info in served.items()} == seen, left
        recover(find_store(left))
        outcomes.append(generations(left))
        assert outcomes[-1] == seen, left
        assert is_tidy(left) and bool(holding(left)) == (outcomes[-1] == before), left
    turn = outcomes.index(after)
    assert turn > 30 and outcomes == [before] * turn + [after] * (len(runs) - turn)
    index(docs, runs[turn - 1][1], sync=True)
    assert generations(runs[turn - 1][1]) == after


def test_a_first_build_killed_at_any_step_is_simply_run_again(docs, tmp_path):
    whole, runs, _ = with_a_fault_at_every_step("kill", tmp_path / "store", "index", docs / "norvik-2024-Q1.txt")
    assert len(runs) > 20
    for _, left in runs:
        index(docs / "norvik-2024-Q1.txt", left)
        assert generations(left) == generations(whole) and is_tidy(left) and is_sound(left), left


@pytest.mark.slow
def test_a_change_of_calendar_killed_at_any_step_ends_in_one_calendar(store):
    whole, runs, _ = with_a_fault_at_every_step("kill", store, "rebuild", "--by", "year")
    for _, left in runs:
        recover(find_store(left))
        assert generations(left) in (generations(store), generations(whole)) and is_sound(left) and is_tidy(left), left


def test_a_disk_that_fills_at_any_step_leaves_the_store_as_it_was(store):
    _, runs, said = with_a_fault_at_every_step("full", store, "remove", "--document", id_of(store, "quiet"), "--yes")
    assert said.count("No space left on device.\nNothing was changed.") == len(runs) > 15
    for status, left in runs:
        assert status == 1 and generations(left) == generations(store) and is_sound(left) and is_tidy(left), left


def test_a_disk_that_fills_during_publish_leaves_the_paid_replies(docs, store, tmp_path):
    index(write_files(docs, {"memo-2024-Q2.txt": "Norvik has no plans."}), tmp_path / "branch")
    write_files(store / "partitions/2024-Q2/cache", {"ours.json": "paid"})
    write_files(tmp_path / "branch/partitions/2024-Q2/cache", {"theirs.json": "paid"})
    whole, runs, _ = with_a_fault_at_every_step("full", store, "publish", tmp_path / "branch")
    assert len(runs) > 15 and [path.name for path in whole.glob("partitions/*/cache/*")] == ["theirs.json"]
    for _, left in runs:
        assert [path.name for path in left.glob("partitions/*/cache/*")] == ["ours.json"], left
        assert generations(left) == generations(store) and is_tidy(left), left


def test_a_period_makes_room_for_its_own_removal(store, monkeypatch):
    def mkdir(path, *arguments, **options):
        if not Path(path).exists() and any(store.glob("partitions/2024-Q2/*/*.faiss")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)
        return real(path, *arguments, **options)

    real = os.mkdir
    monkeypatch.setattr(os, "mkdir", mkdir)
    remove(store, period="2024-Q2")
    assert list(generations(store)) == ["2024-Q1"] and is_sound(store) and is_tidy(store) and not holding(store)


def test_a_file_that_cannot_be_written_whole_is_not_published(docs, store):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    before = snapshot(store)
    done = run("index", write_files(docs, NEW), "--store", store, status=1, preexec_fn=limit)
    assert "could not be written" in done.stderr
    assert snapshot(store) == before


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="mounts a small file system")
def test_a_real_full_disk(docs, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], check=True)
    try:
        run("index", docs, "--store", disk / "store")
        before, room = snapshot(disk / "store"), os.statvfs(disk)
        (disk / "ballast").write_bytes(bytes(room.f_bavail * room.f_bsize - 20_000))
        assert "No space left" in run("index", write_files(docs, NEW), "--store", disk / "store", status=1).stderr
        assert snapshot(disk / "store") == before
        (disk / "ballast").unlink()
        run("index", docs, "--store", disk / "store")
        assert "2024-Q3" in generations(disk / "store")
        room = os.statvfs(disk)
        (disk / "ballast").write_bytes(bytes(room.f_bavail * room.f_bsize))
        run("remove", "--period", "2024-Q2", "--yes", "--store", disk / "store")
        assert list(generations(disk / "store")) == ["2024-Q1", "2024-Q3"] and is_sound(disk / "store")
    finally:
        subprocess.run(["umount", disk], check=True)


def start(*arguments):
    return subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def test_a_build_waits_only_for_its_own_periods_and_loses_nothing(store, tmp_path):
    late = {f"{name}-2024-Q2.txt": f"The {name} came late." for name in ("audit", "letter")}
    more = write_files(tmp_path / "more", {**late, **NEW})
    with find_store(store).writing(["2024-Q2"], read_store_settings(store), print):
        builds = [start("index", more / name, "--store", store) for name in late]
        for build in builds:
            assert build.stderr.readline() == "Waiting for another command that is changing 2024-Q2\n"
        index(more / "norvik-2024-Q3.txt", store)
    assert [(build.communicate(timeout=TIMEOUT), build.returncode)[1] for build in builds] == [0, 0]
    assert set(texts(store)["2024-Q2"]) > set(late.values()) and "2024-Q3" in texts(store) and is_tidy(store)


def test_first_builds_of_one_store_may_run_at_once(docs, store, tmp_path):
    builds = [start("index", docs / name, "--store", tmp_path / "together") for name in REPORTS]
    said = [build.communicate(timeout=TIMEOUT)[1] for build in builds]
    assert [build.returncode for build in builds] == [0, 0, 0], said
    assert generations(tmp_path / "together") == generations(store) and is_tidy(tmp_path / "together")


def test_ctrl_c_leaves_nothing_behind(docs, tmp_path):
    with ModelServer(lambda call: Response(then="hang")) as server:
        build = start("index", docs, "--store", tmp_path / "new", "--extractor", "llm", *server.flags)
        server.wait_for(1)
        build.send_signal(signal.SIGINT)
        said = build.communicate(timeout=TIMEOUT)[1]
    assert build.returncode == 1 and "Interrupted" in said and "Traceback" not in said
    assert not (tmp_path / "new").exists()
