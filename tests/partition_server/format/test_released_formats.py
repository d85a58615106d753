"""Each `format-N` folder is a store as a release wrote it. They are never edited, and never made again."""

import shutil
from pathlib import Path

import httpx
import pytest

import eragraph
from eragraph.partition_server.format.manifest import FORMAT, read_manifest
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.writer import write_generation
from support.servers import Servers
from support.stores import contents_of, generation_folder, snapshot


@pytest.fixture(params=[1, 2])
def old(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(f"format-{request.param}"), tmp_path / "old")


def check_answers(store):
    with eragraph.open_store(store) as client:
        now = client.ask("What is the refund window now?", metadata={"desk": "retail"}, today="2024-12-31")
        assert "45 days" in now.evidence[0].text
        assert [item.superseded for item in now.evidence if "30 days" in item.text] == [True]
        assert "Pumps: 410" in client.ask("How many pumps were there in Q1 2024?").answer
        assert client.ask("What were the main themes?").points
        names = {mention.name for mention in client.entities("Orrin")[0].mentions}
        assert names == {"Halden Marine", "HM", "Orrin Freight"}


def test_it_is_sound_and_answers(old):
    assert [(check.period, bool(check.problem)) for check in eragraph.verify(old)] == [
        ("2024-Q1", False),
        ("2024-Q2", False),
    ]
    check_answers(old)


def test_it_can_be_added_to_and_rebuilt(old, tmp_path):
    (new := tmp_path / "2023-Q4.txt").write_text("Norvik opened a shop in Bergen.")
    before = [snapshot(period) for period in sorted((old / "partitions").iterdir())]
    eragraph.index(new, old)
    assert [snapshot(period) for period in sorted((old / "partitions").iterdir())[1:]] == before
    assert read_manifest(generation_folder(old, "2023-Q4")).format == FORMAT
    with eragraph.open_store(old) as client:
        assert {item.period for item in client.ask("Bergen", mode="naive").evidence} >= {"2023-Q4", "2024-Q1"}
    check_answers(old)
    eragraph.rebuild(old, reporter="fast", chunk_hints=False)
    check_answers(old)


@pytest.mark.parametrize("period", ["2024-Q1", "2024-Q2"])
def test_its_words_still_give_the_terms_that_it_stored(old, tmp_path, period):
    stored = Partition(folder := generation_folder(old, period))
    write_generation(tmp_path / "again", stored.manifest.period, stored.manifest.settings, contents_of(folder))
    assert Partition(tmp_path / "again").terms.rows() == stored.terms.rows()


def test_its_saved_answer_opens(old, tmp_path):
    with Servers(tmp_path) as servers:
        (saved,) = (old / "state" / "answers").iterdir()
        reply = httpx.get(f"{servers.store(old).http}/api/answers/{saved.stem}", trust_env=False)
    assert "45 days" in reply.json()["answer"]["answer"]
