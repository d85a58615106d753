"""What listing and counting ask of the periods, on real partitions."""

import asyncio
import shutil
from collections import Counter

import pytest

import eragraph
from eragraph.federator import listing
from eragraph.federator.alignment.aligner import Aligner
from eragraph.federator.members import Membership, fanout
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Frequencies, Snapshots
from eragraph.federator.search import retrieve
from eragraph.partition_server.service import PartitionHost, PartitionService
from eragraph.shared.api.federator import ListDocumentsRequest
from eragraph.shared.errors import StoreError, UnavailableError
from eragraph.shared.rpc.services import PARTITION


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("costs")
    rows = (
        f"2024-{1 + n % 9:02}-{1 + n // 9:02},Norvik sold {n} pumps{' and winches' * (n % 4 == 0)}." for n in range(45)
    )
    (folder / "rows.csv").write_text("\n".join(["date,text", *rows]))
    eragraph.index(folder / "rows.csv", folder / "store")
    return folder / "store"


class Watched:
    def __init__(self, store):
        self.calls, self.failing = [], set()
        self._service = PartitionService(PartitionHost.for_store(store))
        self.membership = Membership.local(PARTITION.implement(lambda m: lambda request: self._call(m.name, request)))

    async def _call(self, name, request):
        if name == "list_entities" and request.partition.period in self.failing:
            raise StoreError("It cannot be listed.")
        reply = await getattr(self._service, name)(request)
        if name != "describe":
            self.calls.append(reply)
        return reply

    async def fan(self):
        return FanOut(await self.membership.roster())


@pytest.mark.parametrize("period", [None, "2024-Q2", "2024-02..2024-07"])
def test_a_page_of_documents_is_that_part_of_the_whole_list(store, period):
    async def scenario():
        watched = Watched(store)
        whole = await listing.documents(ListDocumentsRequest(period), await watched.fan())
        assert len(whole) == {None: 45, "2024-Q2": 15}.get(period, 30)
        assert [document.date for document in whole] == sorted(document.date for document in whole)
        for offset, limit in ((0, 2), (13, 3), (9, 20), (15, 15), (28, 100), (50, 1)):
            watched.calls.clear()
            page = await listing.documents(ListDocumentsRequest(period, None, True, offset, limit), await watched.fan())
            assert page == whole[offset : offset + limit]
            if ".." not in (period or ""):
                assert sum(map(len, watched.calls)) == len(page)

    asyncio.run(scenario())


def test_small_periods_are_soon_not_asked_about_new_words(store):
    async def scenario():
        watched, frequencies = Watched(store), Frequencies()
        members = (await watched.membership.roster()).members
        for term in ("first", "second", "first"):
            assert (await frequencies.summed(members, [term], await watched.fan())).frequencies == (0,)
        assert len(watched.calls) == 6
        terms = ["pump", "winch", "norvik sold", "absent"]
        for scope, expected in ((members, (45, 12, 45, 0)), (members[1:], (30, 8, 30, 0)), ((), (0, 0, 0, 0))):
            counted = await frequencies.summed(scope, terms, await watched.fan())
            assert (counted.passages, counted.frequencies) == (expected[0], expected)
        assert len(watched.calls) == 6

    asyncio.run(scenario())


def test_a_period_that_cannot_be_listed_costs_no_new_snapshot_until_it_can(store):
    async def scenario():
        watched = Watched(store)
        snapshots, watched.failing = Snapshots(watched.membership, Aligner(None, None)), {"2024-Q2"}
        first = await snapshots.snapshot()
        assert first.unlisted == {"2024-Q2": "It cannot be listed."}
        assert [await snapshots.snapshot() is first for _ in range(3)] == [True] * 3
        watched.failing.clear()
        async with asyncio.timeout(60):
            while (mended := await snapshots.snapshot()).unlisted:
                await asyncio.sleep(0.01)
        assert mended.frequencies is first.frequencies

    asyncio.run(scenario())


def test_the_first_entities_are_those_of_the_whole_list(demo):
    for name in (None, "ferr", "Brightwater"):
        whole = demo.entities(name)
        assert len({entity.id for entity in whole}) == len(whole) > bool(name != "Brightwater")
        assert [demo.entities(name, limit=limit) for limit in (1, 2)] == [whole[:1], whole[:2]]
    assert all(any("ferr" in m.name.lower() for m in entity.mentions) for entity in demo.entities("ferr"))


@pytest.mark.parametrize("damaged", ["CURRENT", "*/manifest.json"])
def test_entities_are_not_listed_without_a_period_that_was_never_aligned(store, tmp_path, damaged):
    copy = shutil.copytree(store, tmp_path / "copy", ignore=shutil.ignore_patterns("state"))
    next(copy.glob(f"partitions/2024-Q2/{damaged}")).write_text("?")
    with eragraph.open_store(copy) as client, pytest.raises(UnavailableError, match="entities of 2024-Q2"):
        client.entities()


def test_of_many_periods_only_the_most_promising_are_searched_in_full(store, monkeypatch):
    for name in ("_WORTH_A_GLANCE", "_LEAST_READ", "_LEAST_IN_A_CELL"):
        monkeypatch.setattr(retrieve, name, 1)
    with eragraph.open_store(store) as client:
        for sold, period in ((19, "2024-Q1"), (22, "2024-Q2"), (43, "2024-Q3")):
            answer = client.ask(f"Who sold {sold} pumps?", evidence_words=20, explain=True)
            assert answer.evidence[0].text == f"Norvik sold {sold} pumps."
            assert [work.period for work in answer.explanation.partitions if work.hits] == [period]
            assert len(answer.coverage.searched) == 3


def test_a_survey_spares_calls_and_changes_no_reply(store, monkeypatch):
    for name in ("_WORTH_A_GLANCE", "_LEAST_READ", "_LEAST_IN_A_CELL"):
        monkeypatch.setattr(retrieve, name, 1)
    asked, grep, search = [], PartitionService.grep, PartitionService.search
    monkeypatch.setattr(PartitionService, "grep", lambda self, call: asked.append(call) or grep(self, call))
    monkeypatch.setattr(PartitionService, "search", lambda self, call: asked.append(call) or search(self, call))

    def replies(client):
        asked.clear()
        yield (
            client.grep("sold 19 pumps"),
            client.grep("absent"),
            client.grep("pumps sold"),
            client.grep("SOLD  4\npumps"),
        )
        yield client.ask("Who sold 22 pumps?", evidence_words=20)
        yield Counter("glance" if getattr(call, "glance", False) else type(call).__name__ for call in asked)
        for options in ({"missing": True}, {"period": "2024-02..2024-07"}, {"limit": 1, "offset": 1}, {"forms": True}):
            yield client.grep(["19 pump", "43 pumps", "22 pumps"], **options)

    with eragraph.open_store(store) as client:
        one_by_one = list(replies(client))
        monkeypatch.setattr(fanout, "_WORTH_A_SURVEY", 1)
        surveyed = list(replies(client))
    fewer, calls = surveyed.pop(2), one_by_one.pop(2)
    assert fewer["GrepRequest"] < calls["GrepRequest"] and (fewer["glance"], calls["glance"]) == (0, 3)
    assert surveyed == one_by_one and (surveyed[0][0].count, surveyed[0][0].of) == (1, 45)
