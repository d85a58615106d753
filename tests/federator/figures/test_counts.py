"""Sentences with several numbers of one thing, of which only one is what was asked."""

import pytest

import eragraph
from support.stores import write_rows

SAID = {
    "Alder": "We opened three new shops, bringing our total shop count to 240.",
    "Birch": "We opened 12 depots, bringing us to 347.",
    "Cedar": "We added 30 trucks to reach 700.",
    "Hazel": "We hired 25 nurses.",
    "Larch": "The average fare was $14. The top fare was $90.",
    "Maple": "The top fare was $90.",
    "Olive": "We have 200 advertisers. We made two acquisitions. The operating loss was $4 million.",
}
OPENED = (30, 34, 41, 150)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts")
    rows = [{"subject": subject, "date": "2024-Q2", "text": text} for subject, text in SAID.items()]
    rows += (
        {"subject": "Rowan", "date": f"2024-Q{n}", "text": f"We opened {count} kiosks."}
        for n, count in enumerate(OPENED, 1)
    )
    eragraph.index(write_rows(folder / "calls.jsonl", rows), folder / "store", subject_column="subject")
    with eragraph.open_store(folder / "store") as opened:
        yield opened


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How many shops did Alder open", 3),
        ("How many shops did Alder have", 240),
        ("How many depots did Birch open", 12),
        ("How many trucks did Cedar add", 30),
        ("How many nurses did Hazel hire", 25),
        ("How many nurses did Hazel have", None),
        ("What was Larch's average fare", 14),
        ("What was Maple's average fare", None),
        ("What was Olive's advertising spend", None),
        ("What was Olive's biggest acquisition", None),
    ],
)
def test_only_the_number_that_was_asked_for_is_the_result(client, question, value):
    result = client.ask(f"{question} in Q2 2024?").result
    assert (result and result.value) == value


def test_a_leap_in_the_last_quarter_may_be_the_years_count(client):
    assert [point.value for point in client.figures("kiosks opened").series] == list(OPENED[:3])


def test_the_only_subject_with_values_is_named(client):
    assert "Rowan" in client.ask("Which company opened the most kiosks?").result.text


def test_a_quote_with_part_of_a_measures_name_is_not_sure(client):
    answer = client.ask("What was Olive's currency loss in Q2 2024?")
    assert "$4 million" in answer.answer and answer.confidence == "low"
