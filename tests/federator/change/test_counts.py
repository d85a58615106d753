"""Counts in timelines and differences, held against what a reader finds in the text."""

import pytest

import eragraph
from support.rows import open_rows
from support.stores import write_files

EARLIER = """Jon Vik: We moved to the edge of our cloud, and the C-suite likes it.

Ada Lind: Orders for norvik business services doubled in the spring.

Mira Solberg: Our ASPs rose, and PCs sold well. ASPs will rise again, as will sales of PCs.

Jon Vik: Does anyone here have a further question for us?

Ada Lind: There is nothing more that I would like to add.

Jon Vik: Then we shall meet again in three months."""
LATER = """The ASP fell as each PC got cheaper. We watch the ASP of every PC.
We thank Mira Solberg for her years here. The board will miss Mira Solberg a great deal.
We rewrote Edge in C++ for Tessaly Foods. Most of our users say that they like Edge.
Sales of Norvik Business Services grew in the summer. We hired ten people for Norvik Business Services.
We began to sell Guaranteed Universal Life in May. Brokers in the north like Guaranteed Universal Life."""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    rows = [
        {"date": day, "company": "Halden", "text": text} for day, text in [("2024-01", EARLIER), ("2024-04", LATER)]
    ]
    with open_rows(tmp_path_factory.mktemp("counts"), rows, subject_column="company") as opened:
        yield opened


@pytest.mark.parametrize(
    ("name", "counts"), [("Edge", [0, 2]), ("C++", [0, 1]), ("Mira Solberg", [1, 2]), ("Halden", [1, 1])]
)
def test_a_timeline_counts_the_name_as_it_is_written(client, name, counts):
    assert [period.mentions for period in client.timeline(name).periods] == counts


def test_a_timeline_is_never_zero_where_grep_finds_the_words(tmp_path):
    texts = {
        "2023-01": "Sales of the Vega rose in March. Buyers say that the Vega is quiet. We make each Vega by hand.",
        "2023-04": "We met S. Vega at the fair in Oslo. The board thanked S. Vega for her work. We like S. Vega.",
        "2023-07": "| Model | Vega |\n|---|---|\n| Units | 12 |\n| Returns | 3 |",
        "2023-10": "Nothing of the kind was sold at any time in the autumn.",
    }
    files = write_files(tmp_path / "docs", {f"{day}.md": text for day, text in texts.items()})
    eragraph.index(files, tmp_path / "store")
    with eragraph.open_store(tmp_path / "store") as opened:
        for name in ("Vega", "vega", "of the"):
            shown = {step.period: step for step in opened.timeline(name).periods if step.mentions}
            assert shown.keys() == {document.period for document in opened.grep(name).documents}
            quotes = [step.evidence[0] for step in shown.values()]
            assert all(name.lower() in f"{quote.text} {quote.context}".lower() for quote in quotes)


def test_a_timeline_keeps_to_a_speaker(client):
    assert [step.mentions for step in client.timeline("PC", speaker="Mira Solberg").periods] == [2, 0]
    assert [step.mentions for step in client.timeline("PC", speaker="Ada Lind").periods] == [0, 0]


def test_a_diff_keeps_to_a_speaker(client):
    found = client.diff("2024-Q1", "2024-Q1", speaker="Ada Lind")
    assert (found.passages_before, found.wording) == (2, ())


def test_the_graph_takes_words_that_are_no_entity(client):
    assert "Edge" in {edge.target.name for edge in client.neighbourhood("rewrote").edges}


def test_another_case_or_number_is_no_zero(client):
    diff = client.diff("2024-Q1", "2024-Q2")
    zeros = {change.name for change in diff.gained + diff.lost if 0 in (change.before, change.after)}
    assert "Guaranteed Universal Life" in zeros
    assert zeros.isdisjoint({"ASP", "ASPs", "PC", "PCs", "Norvik Business Services", "Mira Solberg", "Universal Life"})


def test_a_zero_holds_for_other_punctuation_and_for_subjects_left_out(tmp_path):
    later = "We opened Norvik Comfort and Dorn Yards near Tessel Quay. Norvik Comfort, Dorn Yards and Tessel Quay grew."
    rows = [
        {"date": "2024-01", "company": "Halden", "text": "Buyers like Norvik's comfort on long trips."},
        {"date": "2024-01", "company": "Brill", "text": "We sold our stake in Dorn Yards."},
        {"date": "2024-04", "company": "Halden", "text": later},
    ]
    with open_rows(tmp_path, rows, subject_column="company") as opened:
        assert [change.name for change in opened.diff("2024-Q1", "2024-Q2").gained] == ["Tessel Quay"]


def test_what_shares_a_sentence_is_a_neighbour(client):
    assert "Edge" in [entity.name for entity in client.timeline("Tessaly Foods").periods[1].neighbours]
