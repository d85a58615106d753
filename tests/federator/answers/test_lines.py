import pytest

from eragraph.federator.writing.lines import flat, runs
from support.rows import open_rows


@pytest.mark.parametrize(
    ("periods", "written"), [("abc", "a..c"), ("ab", "a, b"), ("ecab", "a..c, e"), ("az", "a, z"), ("", "")]
)
def test_runs_of_periods(periods, written):
    assert runs(periods, "abcde") == written


def test_a_footnote_mark_cannot_pass_for_a_citation():
    assert flat("Sales [12] rose\n sharply") == "Sales (12) rose sharply"


def test_a_row_is_shown_with_its_headings(tmp_path):
    table = "# Sales\n\n(in millions)\n\n| Product | First half | Second half |\n"
    table += "|---|---|---|\n| Pumps | 410 | 455 |\n| Valves | 92 | 87 |\n"
    with open_rows(tmp_path, [{"date": "2024-01-05", "text": table}]) as client:
        answer = client.ask("What were the sales of pumps?").answer
    assert "First half); 455 (Second half)" in answer
    assert "in millions" in answer
