import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.partition_server.figures.sentences import read_sentence
from eragraph.shared.api.figures import StatedTime


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("The rate stays at 4-1/4 percent.", [(4.25, "%")]),
        ("The range is 0 to 1/4 percent.", [(0.125, "%")]),
        ("Cash flow was negative $75 million.", [(-75e6, "USD")]),
        ("The net loss was €1,2 million.", [(-1.2e6, "EUR")]),
        ("The margin fell two points.", [(-2, "pp")]),
        ("The margin rose 50 basis points.", [(0.5, "pp")]),
        ("Records are kept for seven years.", [(7, "year")]),
        ("Refunds are accepted within 30 days.", [(30, "day")]),
        ("The window was extended from 30 to 45 days.", [(45, "day")]),
        ("Sales were $5 million, compared with $4 million last year.", [(5e6, "USD")]),
        ("On March 3, 2024, the Falcon 9 carried 22 satellites.", [(22, "")]),
        ("营业收入为12.5亿元，同比下降3%。", [(1.25e9, "CNY"), (-3, "%")]),
        ("The charge hurt earnings per share by $0.12.", []),
        ("One of our plants opened in 2021.", []),
        ("The H100 shipped in FY24 with version 2.1.3.", []),
        ("3. Scope of this policy", []),
    ],
)
def test_values_are_read_as_people_write_them(text, values):
    assert [(figure.value, figure.unit) for figure in read_sentence(text)] == values


@pytest.mark.parametrize(
    ("text", "field", "expected"),
    [
        ("Sales rose 7% to $9 million.", "moved", [True, False]),
        ("Tea made up 12% of sales.", "moved", [False]),
        ("Sales were $3 million, and we expect $4 million.", "basis", ["reported", "forecast"]),
        ("The board decided to lower the rate to 2 percent.", "step", [-1]),
        ("Cash flow suffered from a $2 billion tax payment.", "label", []),
        ("We had $5 million and $9 million of debt in 2023 and 2022.", "counted", ["of debt", "of debt"]),
        ("Cash flow reflects a $2 billion tax payment.", "label", [""]),
    ],
)
def test_kinds_of_figure_are_kept_apart(text, field, expected):
    assert [getattr(figure, field) for figure in read_sentence(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sales were $3 million for the quarter and $11 million for the full year.", [StatedTime(3), StatedTime(12)]),
        ("Last 12 months cash flow at the end of Q2 was $5 billion.", [None]),
        ("As of June 30, 2023, we had 410 employees.", [StatedTime(0, 2023, 0, 6, 30)]),
        ("At the end of the fourth quarter of fiscal 2022, we ran 12 shops.", [StatedTime(0, 2022, 4)]),
        (
            "Rent was $3 and $2 in 2022 and 2021, respectively.",
            [StatedTime(12, y) for y in (2022, 2021)],
        ),
        ("Rent was $3 million in 2022, compared with $2 million in 2021.", [StatedTime(12, y) for y in (2022, 2021)]),
        ("Against a strong prior year comparable, orders increased 19%.", [StatedTime()]),
        ("2023年上半年营业收入为3亿元。", [StatedTime(6, 2023)]),
    ],
)
def test_each_figure_has_its_own_time(text, expected):
    assert [figure.time for figure in read_sentence(text)] == expected


def test_a_basis_is_no_label():
    figures = read_sentence("The backlog increased 20% and 21% in constant currency to $9 billion.")
    assert [(figure.label, figure.value, figure.basis) for figure in figures] == [
        ("The backlog increased", 20, "reported"),
        ("The backlog increased", 21, "constant-currency"),
        ("The backlog increased", 9e9, "reported"),
    ]


PIECES = [*"014/$%.,-()三亿月 ", "29", "2024", "0000", "q1", " to ", "up ", " and ", " June ", " ended "]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_read_or_passed_over(text):
    assert all(figure.written and figure.low <= figure.high for figure in read_sentence(f"Sales {text}"))
