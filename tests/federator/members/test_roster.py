from dataclasses import replace

import pytest

from eragraph.federator.members.discovery import Holdings, Listed, Seen, parse_member
from eragraph.federator.members.roster import DISPUTE_SECONDS, Claim, Settlement, settle
from eragraph.proto import partition_pb2
from eragraph.shared.api.partition import PROTOCOL, PartitionInfo
from eragraph.shared.periods import Calendar
from eragraph.shared.rpc.services import PARTITION

Q1, Q2, Q3 = "2024-Q1", "2024-Q2", "2024-Q3"


def claim(server, period, generation="g1", replaced=(), **differences):
    return Claim(server, replace(PartitionInfo(period, generation, Calendar(), "mini", 384), **differences), replaced)


def outcome(claims, before=None, now=0.0):
    """For each period, the servers that would be asked, or why none is."""
    settled = settle(claims, None, before or Settlement(), now)
    found = {label: member.info.problem or settled.servers[label] for label, member in settled.roster.by_label.items()}
    return found | {failure.period: failure.reason for failure in settled.roster.unplaced}


@pytest.mark.parametrize(
    ("claims", "expected"),
    [
        ([claim("a", Q1), claim("b", Q1)], {Q1: ("a", "b")}),
        ([claim("a", Q1, problem="down"), claim("b", Q1)], {Q1: ("b",)}),
        ([claim("a", Q1, problem="down"), claim("b", Q2)], {Q1: "down", Q2: ("b",)}),
        ([claim("a", Q1), claim("b", Q1, "g2", replaced=("g1",))], {Q1: ("b",)}),
        ([claim("a", Q1), claim("b", Q1, "g2", replaced=("g1",), problem="down")], {Q1: "replaced"}),
        ([claim("a", Q1), claim("b", Q1, "g2")], {Q1: "different generations"}),
        ([claim("a", Q1, protocol=0), claim("b", Q2)], {Q1: "too old", Q2: ("b",)}),
        ([claim("a", Q1, protocol=0), claim("b", Q1)], {Q1: ("b",)}),
        ([claim("a", Q1, protocol=PROTOCOL + 1)], {Q1: ("a",)}),
        ([Claim.unknown("a", "", "down")], {"a": "down"}),
        (
            [claim("a", Q1, embedder="x"), claim("b", Q2), claim("c", Q3)],
            {Q1: "--embedder mini", Q2: ("b",), Q3: ("c",)},
        ),
        (
            [claim("a", Q1), claim("b", Q2, dimensions=8), claim("c", Q2, dimensions=8)],
            {Q1: ("a",), Q2: "8 dimensions"},
        ),
        ([claim("a", Q1), claim("b", "2025", calendar=Calendar("year"))], {Q1: ("a",), "2025": "--by year"}),
    ],
)
def test_what_becomes_of_each_period(claims, expected):
    for ordered in (claims, claims[::-1]):
        found = outcome(ordered)
        assert found.keys() == expected.keys()
        for period, wanted in expected.items():
            assert wanted in found[period] if isinstance(wanted, str) else sorted(found[period]) == list(wanted)


def test_a_server_that_names_no_protocol_fails_with_the_remedy():
    sent = partition_pb2.PartitionInfo(period=Q1, generation="g1", calendar={"by": "quarter", "fiscal_year_start": 1})
    info = PARTITION.methods["describe"].reply.read(sent.SerializeToString())
    assert "a:1 is too old for this federator. Upgrade eragraph there" in outcome([Claim("a:1", info)])[Q1]


def test_a_rival_is_ignored_for_a_rolling_update_and_then_refused():
    rivals = [claim("a", Q1), claim("b", Q1, "g2")]
    during = settle(rivals, None, settle(rivals[:1], None, Settlement()))
    assert outcome(rivals, during, DISPUTE_SECONDS - 1) == {Q1: ("a",)}
    assert outcome(rivals[1:], during, DISPUTE_SECONDS - 1) == {Q1: ("b",)}
    assert "different generations" in outcome(rivals, during, DISPUTE_SECONDS)[Q1]


def test_a_period_is_missed_after_a_restart_until_its_member_is_taken_off_the_list(tmp_path):
    file, member = tmp_path / "members.json", Listed("a:1")
    Holdings(file).claims([Seen(member, [claim("a:1", Q1)], "")])
    restarted = Holdings(file)
    assert outcome(restarted.claims([Seen(member, restarted.last_held(member), "down")])) == {Q1: "down"}
    restarted.claims([])
    assert not Holdings(file).last_held(member)


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1, "members": {"a:1": [{"period": 1}]}}', "[" * 100_000])
def test_unreadable_known_members_leave_a_lost_server_failing_every_question(tmp_path, content):
    (tmp_path / "members.json").write_text(content)
    holdings, member = Holdings(tmp_path / "members.json"), Listed("a:1")
    assert outcome(holdings.claims([Seen(member, holdings.last_held(member), "down")])) == {"a:1": "down"}


def test_a_label_that_its_server_does_not_hold_fails():
    def found(label):
        return outcome(Holdings(None).claims([Seen(parse_member(f"{label}=a:1"), [claim("a:1", Q1)], "")]))

    assert found("2024-q1") == {Q1: ("a:1",)}
    assert "is listed as holding" in found(Q2)[Q2]


def test_a_server_that_dns_drops_is_missed_but_a_period_that_it_drops_is_not(tmp_path):
    first, second = (Listed(address, dns_name="parts:1") for address in ("a:1", "b:1"))
    both = [Seen(first, [claim("a:1", Q1)], ""), Seen(second, [claim("b:1", Q2)], "")]
    Holdings(tmp_path / "known").claims(both)
    holdings = Holdings(tmp_path / "known")
    assert "No server under dns:parts:1" in outcome(holdings.claims(both[:1]))[Q2]
    unresolved = Seen(Listed("parts:1", dns_name="parts:1", problem="no address"), [], "no address")
    assert outcome(holdings.claims([unresolved])) == {Q1: "no address", Q2: "no address"}
    assert outcome(holdings.claims([both[0], Seen(second, [], "", {Q2})])) == {Q1: ("a:1",)}
