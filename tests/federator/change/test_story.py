"""What happened to a topic, told in order."""

import pytest

from eragraph.federator.search.stretches import divide
from support.rows import open_rows

WEATHER = [f"The river stood at mark {n} on the quay, and the ferries kept to their timetable." for n in range(60)]
PLACES = ["north", "south", "east", "west", "upper", "lower", "inner", "outer", "old", "new"]


def said(year):
    """Seaspray is tried, then sold with Norvik's boats, and at last nearly forgotten."""
    if year == 2012:
        return ["A first trial of the Seaspray engine began in the workshop behind the customs house."]
    if year in (2014, 2015, 2017):
        sold = "We fitted Seaspray to the boats of Norvik Lines in the {} harbour during {}, as the crews had asked."
        return [sold.format(place, year) for place in PLACES]
    return ["The last of the Seaspray engines was given to the museum by the old quay."] if year == 2020 else []


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    years = [2011, 2012, 2013, 2014, 2015, 2017, 2018, 2019, 2020]
    rows = [{"date": f"{y}-03-01", "company": "Halden", "text": "\n\n".join([*said(y), *WEATHER])} for y in years]
    for company, rises in (("Brill", (3, 4)), ("Tessel", (9, 8))):
        text = "The rent of our warehouse rose by {}% under the lease with the port."
        rows += [
            {"date": f"{year}-05-01", "company": company, "text": text.format(rise)}
            for year, rise in zip((2018, 2020), rises, strict=True)
        ]
    with open_rows(tmp_path_factory.mktemp("story"), rows, subject_column="company", by="year") as opened:
        yield opened


def test_a_name_is_told_from_its_first_mention_to_the_latest(client):
    answer = client.ask("What happened to Seaspray?")
    expected = [
        "32 passages, from 2012 to 2020",
        "First: 2012-03-01, Halden: A first trial",
        "2014..2017: rose to",
        "with Norvik Lines",
        "We fitted Seaspray",
        "2018..2020: fell to",
        "Latest: 2020-03-01, Halden: The last of",
        "Not indexed: 2016.",
    ]
    places = [answer.answer.index(part) for part in expected]
    assert places == sorted(places)
    assert answer.query.command == "eragraph timeline Seaspray"


def test_two_subjects_are_not_told_as_one_trend(client):
    lines = client.ask("How did the rent of the warehouse change over time?").answer.splitlines()[:5]
    assert lines.pop(2) == "Also:"
    labels = [line.strip().partition(":")[0].split(", ") for line in lines]
    assert [day[:4] for day, _ in labels] == ["2018", "2020"] * 2
    assert sorted(subject for _, subject in labels[::2]) == sorted(subject for _, subject in labels[1::2])
    assert labels[0][1] == labels[1][1] != labels[2][1]


@pytest.mark.parametrize(
    ("mentions", "cuts"),
    [([1, 1, 30, 30, 2, 2], [2, 4]), ([9, 9, 9, 9], [1, 2]), ([5], [])],
    ids=["a burst", "an even rate is cut all the same", "one period"],
)
def test_periods_are_cut_where_the_rate_changes(mentions, cuts):
    assert divide([(count, 300) for count in mentions]) == cuts
