import json

import pytest

from eragraph.shared.api.answers import Answer, Coverage, Evidence, Failure
from eragraph.shared.api.federator import EntityRef, Timeline, TimelinePeriod
from eragraph.shared.api.queries import GrepQuery, ReadQuery
from eragraph.shared.errors import UsageError
from eragraph.shared.tools import MOST_CHARACTERS, TOOLS, tool_called
from eragraph.shared.tools.lines import any_of, clipped, place_of, text_of


@pytest.mark.parametrize(
    ("tool", "arguments", "query"),
    [
        (
            "grep",
            {"phrase": "quay", "period": "", "subject": [], "title": "null", "where": {}, "speaker": None},
            GrepQuery(phrases=("quay",), limit=7),
        ),
        (
            "grep",
            {"phrase": '["a", "b"]', "all": "true", "not": "c", "limit": "3", "period": 2024, "where": "desk=retail"},
            GrepQuery(
                phrases=("a", "b"),
                all_phrases=True,
                without=("c",),
                limit=3,
                period="2024",
                metadata={"desk": "retail"},
            ),
        ),
        ("read", {"id": "x", "page": 0, "characters": 0, "start": 0}, ReadQuery(id="x", start=0, characters=2_000)),
    ],
)
def test_arguments_are_read_as_models_write_them(tool, arguments, query):
    assert TOOLS[tool].query(arguments) == query


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("find", {}, "Call one of: ask, search"),
        ("grep", {"phrase": ""}, "needs `phrase`"),
        ("grep", {"pattern": "quay"}, "It takes: phrase, forms"),
        ("read", {"id": "x", "page": "last"}, "`page`: .*integer"),
    ],
)
def test_a_wrong_call_is_told_what_to_do(tool, arguments, message):
    with pytest.raises(UsageError, match=message):
        tool_called(tool).query(arguments)


def test_the_tools_take_little_of_a_models_context():
    assert len(json.dumps([[tool.description, tool.schema] for tool in TOOLS.values()])) < 14_000


def test_a_timeline_of_thousands_of_days_stays_short():
    days = [f"{year}-{month:02}-{day:02}" for year in range(1950, 2020) for month in range(1, 13) for day in (1, 15)]
    timeline = Timeline(EntityRef("a", "Norvik"), tuple(TimelinePeriod(day, "mentioned", 1) for day in days))
    text = TOOLS["timeline"].text(TOOLS["timeline"].query({"name": "Norvik"}), timeline)
    assert "1950s: 240" in text
    assert len(text) < 2_000


@pytest.mark.parametrize(("line", "note"), [("A line.\n", "more lines"), ("A line. ", "Cut short")])
def test_a_reply_that_is_cut_still_names_what_failed(line, note):
    answer = Answer("?", "partial", line * 5_000, "local", coverage=Coverage(failed=(Failure("2024", "Down."),)))
    text = TOOLS["ask"].text(TOOLS["ask"].query({"question": "?"}), answer)
    assert len(text) <= MOST_CHARACTERS
    assert note in text
    assert "INCOMPLETE: 2024" in text


def test_a_row_has_its_years_and_unit():
    context = "Current | Accounts > Balance Sheet | (in millions) | columns: Year to May 2024; Year to May 2023"
    row = Evidence(1, "2024", "d", "Report", "", "2024", "r.pdf", 4, 0, 9, context, False, "Cash: 12; 9")
    assert (place_of(row), text_of(row)) == (
        "p.4 Current | Balance Sheet (in millions)",
        "Cash: 12 (2024); 9 (2023) — Year to May …",
    )


def test_a_day_keeps_its_month():
    context = "columns: Year to May 28, 2024; Year to May 29, 2023"
    row = Evidence(1, "2024", "d", "Report", "", "2024", "r.pdf", 4, 0, 9, context, False, "Cash: 12; 9")
    assert text_of(row) == "Cash: 12 (May 28, 2024); 9 (May 29, 2023) — Year to …"


def test_a_long_quote_is_cut_around_its_match():
    assert " quay " in clipped("word " * 200 + "quay " + "word " * 200, 80, any_of(["Quay"]))
