"""Stores in SeaweedFS."""

import io
import secrets
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from eragraph.building import jobs
from eragraph.building.build import silent
from eragraph.building.indexing import index
from eragraph.building.upkeep import publish, rebuild, remove, verify
from eragraph.building.uploads import Waiting
from eragraph.client import connect, open_store
from eragraph.partition_server.store import Publication, UnfinishedError, find_store
from eragraph.purging import purge_copy
from eragraph.shared.errors import StoreError, UnavailableError, UsageError
from support.commands import run
from support.model_server import ModelServer
from support.saved import ask, save
from support.seaweed import BUCKET, Seaweed
from support.servers import Servers, eventually
from support.stores import SECRET, actions, generation_folder, generations, holding, id_of, snapshot, write_files

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (shutil.which("weed") and find_spec("boto3")), reason="needs SeaweedFS and the s3 extra"),
]
MARGIN = "What was Norvik's operating margin?"


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    server = Seaweed(tmp_path_factory.mktemp("seaweed"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment().items():
            patch.setenv(name, value)
        with server.running():
            yield server


@pytest.fixture
def address(seaweed):
    return f"s3://{BUCKET}/{secrets.token_hex(4)}/my store"


@pytest.fixture
def filled(store, address):
    publish(store, address)
    return address


def test_a_bucket_keeps_what_the_user_made_until_its_text_is_removed(store, address, tmp_path):
    Waiting(store).add("trip-2024-Q3.txt", io.BytesIO(b"Norvik sent a crew to Quito."))
    list(jobs.read(store, None, silent))
    list(jobs.build(store, [Waiting(store).uploads()[0].key], (), (), None, None, silent))
    saved = save(store, store / "state", ask(store, "Where did Norvik send a crew?"))
    write_files(store, {"overrides.txt": 'merge "Norvik" "Bergen"\n'})
    publish(store, address)
    publish(address, whole := tmp_path / "whole")
    assert {path.parent.name for path in holding(whole / "state", "Quito")} == {"uploads", "answers"}
    assert "Bergen" in (whole / "overrides.txt").read_text()

    assert remove(address, documents=id_of(store, "Quito")).struck_answers == 1
    publish(address, less := tmp_path / "less")
    assert not holding(less, "Quito") and (less / f"state/answers/{saved}.json").exists()
    assert not find_store(address).list_own("state/uploads")


def keys(address, folder="partitions"):
    return find_store(address).bucket.keys(folder)


def downloaded(address, folder):
    bucket = find_store(address).bucket
    for key in bucket.keys("partitions"):
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        bucket.download(key, folder / key)
    return folder


def damage(address, label, name):
    (key,) = (key for key in keys(address, f"partitions/{label}") if key.endswith(name))
    find_store(address).bucket.put(key, b"rubbish")


def mirrored(*arguments):
    from eragraph.partition_server.store.mirror import mirrored

    return mirrored(*arguments, changed=purge_copy)


def test_a_build_into_a_bucket_equals_one_into_a_folder(docs, store, address):
    run("index", docs, "--store", address)
    assert generations(address) == generations(store)
    before = keys(address)
    assert set(actions(index(docs, address)).values()) == {"unchanged"} and keys(address) == before
    write_files(docs, {"norvik-2024-Q2.txt": "Norvik had an operating margin of 12.1%."})
    assert index(docs, address).periods[1].reused
    index(docs, store)
    assert generations(address) == generations(store) and len(keys(address)) == len(before)
    assert "12.1%" in run("ask", MARGIN, "--store", address).stdout
    assert keys(address, "copies") == []


def test_a_bucket_can_be_rebuilt_and_copied_back(filled, store, tmp_path):
    for place in (filled, store):
        rebuild(place, by="year")
    publish(filled, tmp_path / "back")
    assert generations(tmp_path / "back") == generations(store)
    assert {key.split("/")[1] for key in keys(filled)} == {"2024"}


def test_removed_text_leaves_the_bucket_its_cache_and_a_servers_copy(docs, address, tmp_path):
    with ModelServer() as server:
        index(docs, address, extractor="llm", model=server.model())
        assert holding(downloaded(address, tmp_path / "before") / "partitions/2024-Q2/cache")
        assert rebuild(address, model=server.model()).usage.calls == 0
        with mirrored(address) as copy:
            write_files(copy, {"state/alignment.sqlite": SECRET})
            assert remove(address, documents=id_of(address, SECRET), model=server.model()).warnings == ()
            assert holding(copy) == [] and generations(copy) == generations(address)
            assert remove(address, period="2024-Q2").warnings == ()
            assert list(generations(copy)) == ["2024-Q1"] and keys(address, "partitions/2024-Q2") == []
    assert holding(downloaded(address, tmp_path / "after")) == []


def test_the_copy_of_a_stopped_server_is_named_and_is_purged_when_it_starts_again(filled, tmp_path):
    with mirrored(filled, tmp_path / "copy"), mirrored(filled, tmp_path / "unaffected", ["2024-Q1"]):
        pass
    (warning,) = remove(filled, documents=id_of(filled, SECRET)).warnings
    assert warning.startswith(f"{tmp_path / 'copy'} on {socket.gethostname()} still holds an earlier copy of 2024-Q2")
    with mirrored(filled, tmp_path / "copy") as copy:
        assert holding(copy) == []


def test_a_bucket_remembers_copies_and_gives_up_the_replies_of_a_failed_build(docs, address, tmp_path):
    with find_store(address).cache("2023-Q4") as cache:
        (cache / "reply.json").write_text(SECRET)
    remove(address, period="2023-Q4")
    assert find_store(address).cached() == []
    index(docs, address)
    (tmp_path / "copy-2024-Q2.txt").write_bytes((docs / "memo-2024-Q2.txt").read_bytes())
    index(tmp_path / "copy-2024-Q2.txt", address)
    (docs / "memo-2024-Q2.txt").unlink()
    assert index(docs, address, sync=True).periods[1].moved == 1


def test_a_bucket_that_keeps_versions_is_named(seaweed, store):
    seaweed.client.create_bucket(Bucket="versioned")
    seaweed.client.put_bucket_versioning(Bucket="versioned", VersioningConfiguration={"Status": "Enabled"})
    publish(store, "s3://versioned")
    assert "keeps versions" in remove("s3://versioned", period="2024-Q2").warnings[0]


def test_servers_with_read_only_keys_follow_the_bucket(seaweed, filled, tmp_path):
    reader = seaweed.environment("reader")
    with Servers(tmp_path) as servers:
        whole = servers.store(filled, env=reader)
        one = servers.partition(f"{filled}/partitions/2024-Q2", env=reader)
        with connect(whole.address) as first, connect(servers.federator(members=[one]).address) as second:
            assert "11.2%" in first.ask(MARGIN).answer and list(second.ask(MARGIN).coverage.searched) == ["2024-Q2"]
            late = {f"late-2024-Q{n}.txt": f"Norvik hired {n}0 welders." for n in (2, 3)}
            index(write_files(tmp_path / "late", late), filled)
            eventually(lambda: "30 welders" in first.ask("How many welders?", period="2024-Q1..").answer)
            eventually(lambda: "20 welders" in second.ask("How many welders?").answer)


def test_a_period_damaged_in_the_bucket_is_named_and_fails_until_it_is_mended(filled):
    damage(filled, "2024-Q2", "passages.faiss")
    assert [bool(check.problem) for check in verify(filled)] == [False, True]
    with open_store(filled) as client:
        assert [failed.period for failed in client.ask(MARGIN).coverage.failed] == ["2024-Q2"]
        rebuild(filled, period="2024-Q2")
        eventually(lambda: client.ask(MARGIN).status == "answered")


def test_a_damaged_copy_is_fetched_again(filled, tmp_path):
    with mirrored(filled, tmp_path / "copy") as copy:
        (generation_folder(copy, "2024-Q1") / "terms.parquet").write_bytes(b"rubbish")
        eventually(lambda: not any(check.problem for check in verify(copy)))


def test_a_copy_is_neither_written_to_nor_made_over_a_real_store(docs, store, filled):
    before = snapshot(store)
    with pytest.raises(UsageError, match="a store of its own"), mirrored(filled, store):
        pytest.fail("it was mirrored")
    assert snapshot(store) == before
    with mirrored(filled) as copy, pytest.raises(StoreError, match="server's copy"):
        remove(copy, period="2024-Q1")


def test_writers_of_different_periods_all_succeed(tmp_path, address):
    days = {f"note-2024-01-{day:02}.txt": f"Norvik sold {day} turbines." for day in range(1, 13)}
    index(write_files(tmp_path / "days", days), tmp_path / "daily", by="day")
    with ThreadPoolExecutor(len(days)) as threads:
        list(threads.map(lambda day: publish(tmp_path / "daily", address, period=day), generations(tmp_path / "daily")))
    assert generations(address) == generations(tmp_path / "daily")
    assert not any(check.problem for check in verify(address))


def test_the_later_of_two_writers_of_one_period_is_told_and_leaves_nothing(store, filled):
    remote = find_store(filled)
    with remote.writing(["2024-Q2"], remote.settings(), print) as writer:
        remove(filled, documents=id_of(filled, SECRET))
        before = keys(filled)
        staged = shutil.copytree(generation_folder(store, "2024-Q2"), writer.staging / "2024-Q2")
        with pytest.raises(StoreError, match="Another command changed period 2024-Q2"):
            writer.publish(Publication({"2024-Q2": staged}))
    assert keys(filled) == before


def test_a_removal_cut_off_after_its_swap_is_finished_by_the_next_command(docs, filled, monkeypatch, tmp_path):
    def cut_off(*arguments):
        raise UnavailableError("The connection dropped.")

    with monkeypatch.context() as patch, pytest.raises(UnfinishedError, match="old generations remain"):
        patch.setattr(type(find_store(filled)), "discard", cut_off)
        remove(filled, period="2024-Q2")
    assert list(generations(filled)) == ["2024-Q1"] and keys(filled, "partitions/2024-Q2")
    index(docs / "norvik-2024-Q1.txt", filled)
    assert keys(filled, "partitions/2024-Q2") == []


def test_wrong_keys_a_missing_bucket_and_a_dead_server_each_get_a_short_error(seaweed, docs, filled):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = {"AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{unused.getsockname()[1]}"}
        for place, env in (
            (filled, {"AWS_SECRET_ACCESS_KEY": "wrong"}),
            (f"{filled}-2", seaweed.environment("reader")),
            ("s3://no-such-bucket/store", {}),
            (filled, dead),
        ):
            said = run("index", docs, "--store", place, status=1, env=env).stderr
            assert f"{place} cannot be used" in said and said.endswith("Nothing was changed.\n")
