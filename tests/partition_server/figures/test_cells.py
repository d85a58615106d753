import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.partition_server.figures.cells import read_cells, read_row
from eragraph.shared.api.figures import StatedTime


def cells(*rows, columns, about="Results | (In millions)", scale=1):
    """Those of the last row."""
    table = [read_row(row, f"{about} | columns: {columns}", "Results") for row in rows]
    return list(read_cells(table, len(table) - 1, scale))


@pytest.mark.parametrize(
    ("row", "columns", "times"),
    [
        ("Rent: 5; 4", "Year ended June 30,: 2023; 2022", [StatedTime(12, y, 0, 6, 30) for y in (2023, 2022)]),
        ("Rent: 5; 4", "Six Months Ended July 1, 2023; 2022", [StatedTime(6, y, 0, 7, 1) for y in (2023, 2022)]),
        ("Rent: 5; 4", "2018: First Quarter; Year 2018", [StatedTime(3, 2018, 1), StatedTime(12, 2018)]),
        ("Rent: 5; 4", "Q1 FY24; 31 March 2023", [StatedTime(3, 2024, 1), StatedTime(0, 2023, 0, 3, 31)]),
        ("2021: 5; 4", "Year: Rent; Wages", [StatedTime(12, 2021)] * 2),
        ("Rent: 5; 4", "2023; Thereafter", [StatedTime(None, 2023)]),
        ("收入: 5; 4", "2023年上半年; 2022年", [StatedTime(6, 2023), StatedTime(12, 2022)]),
        ("Rent: 5; 4", "2023; 2023", []),
    ],
)
def test_each_cell_has_its_own_time(row, columns, times):
    assert [figure.time for figure in cells(row, columns=columns)] == times


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["Sales: $1,410; 100.0%", "Profit: 141; 10.0"], [(141e6, "USD"), (10, "%")]),
        (["Sales: $1,410; 100.0%", "Number of shares: 14; 3.0"], [(14e6, ""), (3, "%")]),
        (["Earnings per share: $1.25; 2%"], [(1.25, "USD"), (2, "%")]),
        (["Debt (due after 90 days): $(12); (1)%"], [(-12e6, "USD"), (-1, "%")]),
    ],
)
def test_units_come_from_the_note_and_the_rows_above(rows, expected):
    assert [(figure.value, figure.unit) for figure in cells(*rows, columns="2023; 2023")] == expected


def test_a_table_with_no_note_takes_the_scale_of_the_others_with_some_doubt():
    (figure,) = cells("Rent: $12", columns="2023", about="Results", scale=1e6)
    assert figure.value == 12e6 and figure.doubt > 0


def test_a_change_is_no_level_and_words_in_a_cell_are_part_of_the_label():
    figures = cells("Europe: Germany; 12; 10; 20%", columns="Region: Country; 2023; 2022; % change")
    assert [(figure.label, figure.moved) for figure in figures] == [
        ("Europe, Germany", m) for m in (False, False, True)
    ]


PIECES = st.lists(st.sampled_from([*"019$%.,-() ", "2024", "0000", "June ", "q1", ": ", "; "]), max_size=10).map(
    "".join
)


@given(PIECES, PIECES)
def test_any_row_is_read_or_passed_over(row, columns):
    assert all(figure.written for figure in cells(f"Sales: {row}", columns=columns))


@pytest.mark.parametrize(
    ("context", "value", "unit"),
    [
        ("Results | (€m) | columns: 2024; 2023", 47e6, "EUR"),
        ("Results | (US$m, except per share) | columns: 2024; 2023", 47e6, "USD"),
        ("Results | ($000) | columns: 2024; 2023", 47e3, "USD"),
        ("Results | columns: $bn: 2024; 2023", 47e9, "USD"),
        ("Results | columns: 2024 £'000; 2023 £'000", 47e3, "GBP"),
        ("Results | columns: 2024 €m; 2023 €m", 47e6, "EUR"),
        ("Results | (m) | columns: 2024; 2023", 47, "m"),
    ],
)
def test_a_scale_may_be_joined_to_its_currency(context, value, unit):
    first, _ = read_cells([read_row("Towage: 47; 42", context, "Results")], 0, 1)
    assert (first.value, first.unit, first.time.year, first.counted) == (value, unit, 2024, "")
