from contextlib import suppress
from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.shared.errors import UsageError
from eragraph.shared.periods import DAY, NO_DATE, UNITS, Calendar, DateRange

CALENDARS = st.builds(Calendar, st.sampled_from(UNITS), st.integers(1, 12))
DAYS = st.dates(date(1900, 1, 1), date(2200, 1, 1))


@pytest.mark.parametrize(
    ("first_month", "label", "start", "end"),
    [
        (1, "2024", "2024-01-01", "2025-01-01"),
        (1, "2024-q1", "2024-01-01", "2024-04-01"),
        (1, "2024-02", "2024-02-01", "2024-03-01"),
        (1, "2025-W01", "2024-12-30", "2025-01-06"),
        (1, "2024-02-29", "2024-02-29", "2024-03-01"),
        (1, "2023-Q4..2024-02", "2023-10-01", "2024-03-01"),
        (7, "FY2024", "2023-07-01", "2024-07-01"),
        (7, "2024-Q3", "2024-01-01", "2024-04-01"),
        (7, "2024-03", "2024-03-01", "2024-04-01"),
        (2, "FY2025-Q4", "2024-11-01", "2025-02-01"),
    ],
)
def test_labels(first_month, label, start, end):
    span = Calendar(fiscal_year_start=first_month).parse_range(label)
    assert (str(span.start), str(span.end)) == (start, end)


@pytest.mark.parametrize("label", ["", "Q1", "2024-Q5", "2023-02-29", "2023-W53", "FY2024-03", "0000", "2025..2024"])
def test_a_bad_label_is_refused(label):
    with pytest.raises(UsageError):
        Calendar().parse_range(label)


@given(CALENDARS, DAYS)
def test_no_date_has_a_period_of_its_own_and_lies_within_no_named_time(calendar, day):
    assert calendar.place(NO_DATE) == calendar.parse("undated") and calendar.label(NO_DATE) == "undated"
    assert DateRange().covers(NO_DATE) and DateRange().overlaps(NO_DATE)
    assert not any(span.overlaps(NO_DATE) or span.covers(NO_DATE) for span in (DateRange(end=day), DateRange(day)))


def test_a_long_date_lies_in_the_period_in_which_it_ends():
    assert Calendar().place(Calendar().year(2022).span).label == "2022-Q4"


@given(CALENDARS, DAYS)
def test_periods_tile_time_and_their_labels_sort_with_it(calendar, day):
    periods = list(calendar.periods_in(DateRange(day, day + 400 * DAY)))
    assert periods[0].span.start <= day < periods[0].span.end
    assert all(a.span.end == b.span.start and a.label < b.label for a, b in pairwise(periods))
    assert all(calendar.parse(period.label) == period for period in periods)


@given(CALENDARS, DAYS, st.integers(1, 800))
def test_the_label_of_a_range_reads_back(calendar, day, length):
    span = DateRange(day, day + length * DAY)
    assert calendar.parse_range(calendar.label(span)) == span


@given(
    CALENDARS, st.lists(st.sampled_from(["FY", "0001", "2024", "9999", "..", *"-QWH0139 "]), max_size=7).map("".join)
)
def test_any_text_is_a_range_or_a_clear_error(calendar, text):
    with suppress(UsageError):
        span = calendar.parse_range(text)
        assert span.start < span.end
