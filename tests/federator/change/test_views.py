"""The views of a real store: from Python, from the command line, over gRPC, and with a period damaged."""

import json
import shutil

import pytest

from eragraph.client import connect, open_store
from eragraph.shared.errors import NotFoundError, UnavailableError, UsageError
from support.commands import run, run_json
from support.quarters import generation
from support.servers import Servers

TURBINES = (
    "Our wind turbines use gearboxes from Skarn Gears. Skarn Gears doubled its output of gearboxes for wind turbines. "
    "Demand for wind turbines kept the plant in Bergen busy. "
)
FERRIES = (
    "Halden Marine ordered ferry engines for the Oslo Line. "
    "The Oslo Line runs ferry engines that Halden Marine fitted. We service ferry engines for Halden Marine. "
)
BATTERIES = (
    "Voltara supplies battery cells for our Gridbox storage. "
    "Sales of Gridbox grew as Voltara cut the price of battery cells. We signed with Voltara for more battery cells. "
)
DOCUMENTS = [
    ("2024-01-20", "Norvik", f"{TURBINES}{FERRIES}The refund window is 30 days. The warranty lasts two years."),
    ("2024-02-20", "Tessaly", "Our bakeries buy flour from Millbrook Mills. The refund window is 10 days."),
    ("2024-04-20", "Norvik", f"{TURBINES}{FERRIES}The refund window is 30 days."),
    ("2024-10-20", "Norvik", f"{TURBINES}{BATTERIES}The refund window is now 45 days. The warranty lasts two years."),
    ("2025-01-20", "Norvik", f"{TURBINES}{BATTERIES}An old \x1b[31m debt was paid."),
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("change")
    rows = (json.dumps({"date": day, "company": company, "text": text}) + "\n" for day, company, text in DOCUMENTS)
    (folder / "reports.jsonl").write_text("".join(rows))
    run("index", folder / "reports.jsonl", "--store", folder / "store", "--subject-column", "company")
    return folder / "store"


@pytest.fixture(scope="module")
def client(store):
    with open_store(store) as opened:
        yield opened


@pytest.fixture
def damaged(store, tmp_path):
    """2024-Q4 cannot be opened."""
    shutil.copytree(store, tmp_path / "store")
    (generation(tmp_path / "store", "2024-Q4") / "passages.parquet").write_bytes(b"lost")
    return tmp_path / "store"


def names(changes):
    return [change.name for change in changes]


def test_a_timeline_tells_silence_from_no_documents(client):
    periods = client.timeline("halden marine").periods
    assert [(p.period, p.state, p.mentions) for p in periods] == [
        ("2024-Q1", "mentioned", 3),
        ("2024-Q2", "mentioned", 3),
        ("2024-Q3", "no_documents", 0),
        ("2024-Q4", "not_mentioned", 0),
        ("2025-Q1", "not_mentioned", 0),
    ]
    assert "Oslo Line" in names(periods[0].neighbours)
    assert "Halden Marine" in periods[0].evidence[0].text


def test_a_subject_without_a_report_has_no_documents(client):
    assert {period.state for period in client.timeline("Tessaly").periods[1:]} == {"no_documents"}


def test_words_that_are_no_entity_are_looked_for_in_the_text(client):
    found = client.timeline("doubled", period="2024-Q1..2024-Q2")
    assert [period.mentions for period in found.periods] == [1, 1]
    assert client.timeline(found.entity.id).entity == found.entity


def test_a_diff_compares_only_subjects_on_both_sides(client):
    diff = client.diff("2024-Q1", "2024-Q4")
    assert (diff.gained[0].name, diff.gained[0].before, diff.gained[0].after) == ("Voltara", 0, 3)
    assert diff.lost[0].name == "Halden Marine"
    assert {"Skarn Gears", "Millbrook Mills"}.isdisjoint(names(diff.gained + diff.lost))
    assert "Gridbox – Voltara" in names(diff.relations_gained)
    assert "Halden Marine – Oslo Line" in names(diff.relations_lost)
    assert diff.not_covered == ("Tessaly",)


def test_a_changed_value_is_quoted_from_both_sides(client):
    [change] = client.diff("2024-Q1..2024-Q2", "2024-Q3..").changed
    assert (change.subject, change.before, change.after) == ("Norvik", "30 days", "45 days")
    assert (change.evidence_before.period, change.evidence_after.period) == ("2024-Q2", "2024-Q4")
    [document] = client.documents(id=change.evidence_after.document)
    assert "now 45 days" in document.text[change.evidence_after.start : change.evidence_after.end]


@pytest.mark.parametrize(
    ("before", "after", "subject", "not_covered"),
    [("2024-Q1", "2024-Q4", "Tessaly", ("Tessaly",)), ("2024-01", "2024-02", None, ("Norvik", "Tessaly"))],
)
def test_with_nothing_in_common_nothing_is_called_lost(client, before, after, subject, not_covered):
    diff = client.diff(before, after, subject=subject)
    assert (diff.lost, diff.gained, diff.changed, diff.not_covered) == ((), (), (), not_covered)
    assert diff.warnings


def story(themes, member):
    thread = next(thread for thread in themes.threads if member in names(thread.entities))
    return [(step.period, step.event) for step in thread.steps]


def test_themes_begin_continue_and_end(client):
    themes = client.themes()
    assert story(themes, "Oslo Line") == [("2024-Q1", "begins"), ("2024-Q2", "ends")]
    assert story(themes, "Voltara") == [("2024-Q4", "begins"), ("2025-Q1", "continues")]
    assert len(story(themes, "Skarn Gears")) == 4
    assert all(step.evidence for thread in themes.threads for step in thread.steps)


def test_a_neighbourhood_follows_the_period(client):
    def around(period):
        return {edge.target.name for edge in client.neighbourhood("Halden Marine", period=period).edges}

    assert "Oslo Line" in around("2024-Q1")
    assert around("2024-Q4") == set()


def test_a_broad_question_about_change_is_a_diff(client):
    answer = client.ask("What changed between Q2 2024 and Q4 2024?")
    assert "More is said of Voltara" in answer.answer
    assert "Less is said of Halden Marine" in answer.answer


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda client: client.timeline("Zanzibar"), NotFoundError, "Nothing mentions"),
        (lambda client: client.timeline(" "), UsageError, "is empty"),
        (lambda client: client.diff("2019", "2024"), NotFoundError, "2024-Q1 to 2025-Q1"),
        (lambda client: client.diff("soon", "2024"), UsageError, "not a period"),
        (lambda client: client.diff("2024", "2025", subject="Voltara"), NotFoundError, "No document has the subject"),
        (lambda client: client.themes(limit=0), UsageError, "1 to 500"),
        (lambda client: client.neighbourhood("Zanzibar"), NotFoundError, "No entity"),
    ],
)
def test_a_wrong_request_is_explained(client, call, error, message):
    with pytest.raises(error, match=message):
        call(client)


def test_a_failed_period_is_reported_and_never_read_as_zero(damaged):
    with open_store(damaged) as client:
        timeline, themes, diff = client.timeline("Voltara"), client.themes(), client.diff("2024-Q1", "2024-Q4..")
        with pytest.raises(UnavailableError, match="2024-Q4"):
            client.diff("2024-Q1", "2024-Q4")
    assert [(p.state, p.mentions) for p in timeline.periods if p.period == "2024-Q4"] == [("failed", None)]
    assert {failure.period for view in (timeline, themes, diff) for failure in view.coverage.failed} == {"2024-Q4"}
    assert "ends" not in {step.event for thread in themes.threads for step in thread.steps}
    assert "Skarn Gears" not in names(diff.lost)


def test_the_commands_draw_charts_and_warn(store, damaged):
    timeline = run("timeline", "debt", "--store", damaged)
    assert all(part in timeline.stdout for part in ("█", "?", "2024-Q3  no documents", "2024-Q4  failed"))
    assert "\x1b" not in timeline.stdout
    assert "2024-Q4 could not be asked" in timeline.stderr
    assert "30 days → 45 days" in run("diff", "2024-Q1", "2024-Q4", "--store", store, "--quotes").stdout
    assert "ends 2024-Q2" in run("themes", "--store", store).stdout
    assert run_json("diff", "2024-Q1", "2024-Q4", "--store", store, "--limit", 1)["gained"][0]["name"] == "Voltara"


def test_servers_give_what_the_embedded_store_gives(store, client, tmp_path):
    def views(asked):
        return (
            asked.timeline("Voltara"),
            asked.diff("2024-Q1", "2024-Q4"),
            asked.themes(),
            asked.neighbourhood("Norvik"),
        )

    with Servers(tmp_path) as servers, connect(servers.store(store).address) as remote:
        assert views(remote) == views(client)
