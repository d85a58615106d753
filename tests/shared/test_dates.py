import pytest

from eragraph.shared.dates import NAME, PROSE, find_written, fold, with_years
from eragraph.shared.language import calendar_words, month_names
from eragraph.shared.periods import Calendar

FISCAL = Calendar(fiscal_year_start=7)


def labels(text, style):
    plain = fold(text)
    spans = (when.days(FISCAL) for when in with_years(find_written(plain, style), plain, "of"))
    return " ".join(FISCAL.label(span) for span in spans if span)


@pytest.mark.parametrize("style", [NAME, PROSE])
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2Q23, Q3'23, FY23Q4 and Q1FY24", "FY2023-Q2 FY2023-Q3 FY2023-Q4 FY2024-Q1"),
        ("Q4 2021 Q1 2022", "FY2021-Q4 FY2022-Q1"),
        ("2021 Q4 2022 Q1", "FY2021-Q4 FY2022-Q1"),
        ("2021 Q2 10-Q", "FY2021-Q2"),
        ("budget 2022 March 2021", "FY2022 2021-03"),
        ("March 2021_01", "2021-03"),
        ("October of FY22", "2021-10"),
        ("CY2021", "FY2021-Q3..FY2022-Q2"),
        ("agency 12, and notify 10", ""),
        ("7 May 1961, and May 8,1961", "1961-05-07 1961-05-08"),
        ("２０２１年五月十四号", "2021-05-14"),
        ("2021年3月-2022年5月", "2021-03 2022-05"),
    ],
)
def test_names_and_prose_are_read_alike(text, meant, style):
    assert labels(text, style) == meant


@pytest.mark.parametrize(
    ("text", "in_name", "in_prose"),
    [("mars 2020", "2020-03", "FY2020"), ("2021.05", "2021-05", "FY2021"), ("May-21", "", "2021-05")],
)
def test_where_they_differ(text, in_name, in_prose):
    assert (labels(text, NAME), labels(text, PROSE)) == (in_name, in_prose)


def test_a_month_has_one_number_in_every_language():
    assert [month_names()[name] for name in ("sept", "mrz", "mai", "déc")] == [9, 3, 5, 12]
    assert {"may", "feb", "friday"} < calendar_words() and "jan" not in calendar_words()
