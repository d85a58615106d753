"""Each `format-N` folder is a store as a release wrote it. They are never edited, and never made again."""

import shutil
from pathlib import Path

import httpx
import pytest

import eragraph
from eragraph.building.amendments import read_entries
from eragraph.building.uploads import kept_uploads
from eragraph.partition_server.format.manifest import FORMAT, read_manifest
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.writer import write_generation
from eragraph.partition_server.store import find_store
from support.servers import Servers
from support.stores import contents_of, generation_folder, snapshot


def copy_of(number, folder):
    return shutil.copytree(Path(__file__).with_name(f"format-{number}"), folder / "old")


@pytest.fixture(params=range(1, FORMAT + 1))
def old(request, tmp_path):
    return copy_of(request.param, tmp_path)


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
    periods = sorted(period.name for period in (old / "partitions").iterdir())
    assert [(check.period, check.problem) for check in eragraph.verify(old)] == [(period, None) for period in periods]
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


def test_its_saved_answer_and_briefs_open(old, tmp_path):
    with Servers(tmp_path) as servers, httpx.Client(base_url=servers.store(old).http, trust_env=False) as web:
        (saved,) = old.glob("state/answers/*.json")
        assert "45 days" in web.get(f"/api/answers/{saved.stem}").json()["answer"]["answer"]
        for brief in old.glob("state/briefs/*.json"):
            pins = web.get(f"/api/briefs/{brief.stem}").json()["pins"]
            assert [pin["kind"] for pin in pins] == ["answer", "quote", "table", "note"]
            text = web.get(f"/api/briefs/{brief.stem}/file").text
            assert all(part in text for part in ("45 days", "840", "Check with the desk"))


def test_format_3_keeps_versions_links_tables_and_what_its_user_made(tmp_path):
    old = copy_of(3, tmp_path)
    with eragraph.open_store(old) as client:
        assert [(d.version, d.date) for d in client.documents(period="undated")] == [("1.0", None), ("2.0", None)]
        assert client.grep("greased every 12 days").count == 1
        assert [link.after for link in client.diff("1.0", "2.0").links] == ["https://example.com/parts/2"]
        assert [point.value for point in client.figures("takings").series] == [790e6, 840e6]
    stored = find_store(old)
    ((correction,), (uploaded,)) = read_entries(stored), kept_uploads(stored).values()
    assert (correction.date, [correction.document]) == ("2024-06-21..2024-06-21", uploaded)
    assert len(stored.copies()) == len(list(old.glob("state/briefs/*.json"))) == 1
