"""Figures through a real store: annual reports with tables, calls, and minutes."""

import csv
import io
from unittest import mock

import docx
import openpyxl
import pytest

import eragraph
from eragraph.partition_server.figures import passages
from eragraph.shared.errors import NotFoundError, UsageError
from support.commands import run
from support.servers import Servers
from support.stores import write_rows


def table(title, years, rows, ended="Year ended December 31,", units="(In millions, except per share data)"):
    lines = [["", *(f"{ended} {year}" for year in years)], ["---"] * (len(years) + 1), *rows]
    return f"## {title}\n\n{units}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def report(subject, day, *parts):
    return f"---\nsubject: {subject}\ndate: {day}\ntitle: {subject} report {day}\n---\n\n" + "\n".join(parts)


REPORTS = [
    report(
        "Norvik",
        "2020-12-31",
        "As of December 31, 2020, we employed 2,150 people, 1,400 at sea and 750 ashore.\n",
        "At the rival yard that is run by Tiller Assocs. royalties were $4 million in the year 2020.\n",
        table("Northern segment", (2020, 2019, 2018), [("Net sales", "$610", "$590", "$555")]),
        table(
            "Consolidated statements of income",
            (2020, 2019),
            [
                ("Net sales", "$1,410", "$1,385"),
                ("Cost of sales", "(902)", "(871)"),
                ("Fleet upkeep", "1,204", "1,117"),
                ("Gross profit", "508", "514"),
                ("Diluted earnings per share", "$1.20", "$1.31"),
                ("Purchases of property and equipment", "(77)", "(64)"),
            ],
        ),
        table("Affiliates", (2020, 2019), [("Gross profit", "$31", "$29")]),
        table(
            "Balance sheet",
            (2020, 2019),
            [("Total current assets", "$420", "$400"), ("Total assets", "$3,300", "$3,150")],
            "December 31,",
        ),
        table("Harbours", (2020, 2019), [("Harbour fees", "$12", "$11")]),
        table("Other harbours", (2020, 2019), [("Harbour fees", "$13", "$12")]),
    ),
    report(
        "Norvik",
        "2021-12-31",
        table(
            "Consolidated statements of income",
            (2021, 2020),
            [
                ("Net sales", "$1,692", "$1,410"),
                ("Vessel maintenance", "1,290", "1,204"),
                ("Gross profit", "600", "512"),
            ],
        ),
        "Advertising costs were $9 million and $7 million in 2021 and 2020, respectively.\n",
        table(
            "Trawler division deliveries",
            (2021, 2020),
            [("Inshore", 9, 8), ("Offshore", 5, 4), ("Total", 14, 12)],
            units="",
        ),
        table("Fleet", (2021, 2020), [("Coastal vessels", 31, 30), ("Ocean vessels", 12, 11)], units=""),
        table("Five years", (2021, 2020), [("Number of depots", 240, 231)], units="### $ in millions"),
        table("Five years ashore", (2021, 2020), [("Number of cranes", 64, 61)]),
        table("Payments due", (2022, 2023), [("Net sales", "$5", "$6")], "Year ending December 31,"),
    ),
    report(
        "Halden",
        "2021-06-30",
        table(
            "Operating results",
            (2021, 2020),
            [("Revenue", "$830", "$790"), ("Net income", 61, 55)],
            "Year ended June 30,",
        ),
    ),
    report(
        "Tindra",
        "2022-01-29",
        "Fiscal 2021 was a good year. In fiscal 2021 we opened shops, as in fiscal 2020. Fiscal 2021 has ended.\n",
        table("Results", (2022, 2021), [("Revenue", "$95", "$80")], "52 weeks ended January 29,"),
    ),
    report(
        "Ulvik",
        "2020-12-31",
        "Capital expenditures included $5 million for software in 2020. "
        "In 2020, the Company repurchased 2 million shares. "
        "We recorded a liability of $6 million at December 31, 2020. Interest expense was $1 million in 2018.\n",
        table(
            "Consolidated statements of income",
            (2020, 2019),
            [
                ("Net earnings", "$120", "$110"),
                ("Net earnings attributable to shareholders", "$101", "$92"),
                ("Royalties", "$50", "$45"),
                ("Mooring royalties", "$4", "$3"),
                ("Interest expense", "$70", "$65"),
                ("Charter income", "$33", "$31"),
                ("Repurchases of common stock", "$(88)", "$(80)"),
            ],
        ),
        *(table(title, (2020, 2019), [("Net earnings", "$101", "$92")]) for title in ("Highlights", "Review")),
        table("Insured liabilities", (2020, 2019), [("Fire", "$3", "$2"), ("Total", "$7", "$4")], "December 31,"),
        table("Charters", (2020, 2019), [("Charter income", "$37", "$35")]),
        table("Fair value measurements", (2020, 2019), [("Total liabilities", "$9", "$8")], "December 31,"),
        table("Equity method investees", (2020, 2019), [("Gross profit", "$19", "$18")]),
    ),
    report(
        "Ulvik",
        "2021-12-31",
        table(
            "Consolidated statements of operations",
            (2021, 2020),
            [("Charter income", "$39", "$37"), ("Rent", "$2", "$2")],
        ),
    ),
    report(
        "Ulvik",
        "2022-12-31",
        table(
            "Consolidated statements of operations",
            (2022, 2021),
            [
                ("Income from leases, net", "$3", "$2"),
                ("Mooring royalties", "$6", "$5"),
                ("Net loss attributable to shareholders", "$40", "$30"),
                ("Diluted loss per share", "$(0.40)", "$(0.30)"),
            ],
        ),
    ),
]
CALL = (
    "Ida Holm: This quarter, revenue was ${} million, up {}% and 40% in constant currency. {}\n\n"
    "Next, the Private Cloud segment. Revenue was $2 million, up 90%. Operating expenses increased 7%.\n\n"
    "Now to Devices. Revenue was $3 million. Operating expenses increased {}%.\n\n"
    "Back to total company results. Cash at the end of the quarter was $8 million. We expect revenue of $99 million."
)
QUARTERS = [
    (10, 1, "The margin was 8.1%. Rent was $2 million.", 1),
    (12, 2, "The margin was 14.9%. In wholesale, revenue was $3 million.", 2),
    (11, 3, "Total deferred revenue was $40 million. Rent was €3 million.", 3),
    (13, 4, "The margin was 12%. The boost to fuel duty was $1 million.", 4),
    *((amount, 5, "", 5) for amount in (14, 15, 16, 17)),
]
MINUTES = {
    "2022-12-07": ("kept the deposit rate at 3", "1,000.50"),
    "2023-02-01": ("lowered the deposit rate to 2", "1,200.00"),
    "2023-05-10": ("raised the deposit rate to 2-1/2", "900.25"),
    "2023-11-08": ("lowered the deposit rate to 2-1/4", "1,500.75"),
}

QUESTIONS = """Operator: We will now take questions. Who is first?

Ida Holm: Thank you. Freight revenue was $21 million. The yard is busy. We are pleased.

Per Aas: Backlog was $70 million, by my own sums. Is that near the mark?

Ida Holm: We do not give that. It is a good year.

Liv Moe: When does the new dock open?

Ida Holm: It opens in spring. Dock revenue was $4 million.
"""


def write_other_formats(docs):
    """One table as Word, HTML and a sheet. Only its heading gives the unit."""

    def rows(last_year, unit):
        return [[unit, "2021", "2020"], ["Towage revenue", last_year + 5, last_year], ["Pilotage revenue", 31, 29]]

    word = docx.Document()
    word.add_heading("Results", 1)
    for row, cells in zip(rows(4100, "$ in thousands"), word.add_table(3, 3).rows, strict=True):
        for value, cell in zip(row, cells.cells, strict=True):
            cell.text = str(value)
    word.save(docs / "Askvoll annual report 2021-12-31.docx")
    lines = ("".join(f"<td>{value}</td>" for value in row) for row in rows(42, "€m"))
    page = f"<html><h2>Results</h2><table><tr>{'</tr><tr>'.join(lines)}</tr></table></html>"
    (docs / "Brekke annual report 2021-12-31.html").write_text(page)
    book = openpyxl.Workbook()
    for row in rows(4300, "GBP thousand"):
        book.active.append(row)
    book.save(docs / "Dalvik annual report 2021-12-31.xlsx")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figures")
    (docs := folder / "docs").mkdir()
    minutes = (
        report("Board", day, f"The board {rate} percent.\n\n## Balance\n\nUSD ${balance}\n")
        for day, (rate, balance) in MINUTES.items()
    )
    for number, text in enumerate([*REPORTS, *minutes]):
        (docs / f"{'abcdefghijklm'[number]}.md").write_text(text, encoding="utf-8")
    calls = [
        {"subject": "Solberg", "date": f"{2022 + n // 4}-Q{n % 4 + 1}", "text": CALL.format(*quarter)}
        for n, quarter in enumerate(QUARTERS)
    ]
    calls.append({"subject": "Rosvik", "date": "2022-Q1", "text": QUESTIONS})
    write_other_formats(docs)
    eragraph.index(docs, folder / "store")
    eragraph.index(write_rows(folder / "calls.jsonl", calls), folder / "store", subject_column="subject")
    return folder / "store"


def values(found):
    return {point.period: point.value for point in found.series}


@pytest.mark.parametrize(
    ("subject", "measure", "time", "value"),
    [
        pytest.param("Norvik", "net sales", "2020", 1410e6, id="the whole beats a segment"),
        pytest.param("Norvik", "revenue", "2019", 1385e6, id="the year before the first report"),
        pytest.param("Norvik", "Northern segment sales", "2018", 555e6, id="a part that is asked for"),
        pytest.param("Norvik", "total assets", "2020", 3300e6, id="not current assets"),
        pytest.param("Norvik", "total assets", "2019-12-31", 3150e6, id="at a day"),
        pytest.param("Norvik", "gross profit", "2019", 514e6, id="not an investee's"),
        pytest.param("Norvik", "capex", "2020", 77e6, id="an everyday name, and no sign for a payment"),
        pytest.param("Norvik", "EPS", "2020", 1.2, id="per share is not in millions"),
        pytest.param("Norvik", "headcount", "2020", 2150, id="a sentence"),
        pytest.param("Norvik", "advertising", "2020", 7e6, id="years in turn"),
        pytest.param("Norvik", "fleet upkeep", "2021", 1290e6, id="a row that was renamed"),
        pytest.param("Norvik", "revenue growth", "2021", 20, id="growth from levels"),
        pytest.param("Halden", "revenue", "FY2021", 830e6, id="a year that ends in June"),
        pytest.param("Tindra", "revenue", "2021", 95e6, id="a year named for its start"),
        pytest.param("Solberg", "revenue", "2022", 46e6, id="a year from its quarters"),
        pytest.param("Solberg", "revenue", "2022-H1", 22e6, id="half a year"),
        pytest.param("Solberg", "cash", "2022", 8e6, id="a balance is not summed"),
        pytest.param("Solberg", "Devices operating expenses growth", "2022-Q2", 2, id="the segment last turned to"),
        pytest.param("Board", "balance", "2023-05", 900.25, id="a value under a heading"),
        pytest.param("Ulvik", "net income", "2022", -40e6, id="a loss is a negative income"),
        pytest.param("Ulvik", "net income", "2020", 120e6, id="the accounts' own row, not the owners' share"),
        pytest.param("Ulvik", "share repurchases", "2020", 88e6, id="what was paid, not how many"),
        pytest.param("Ulvik", "net income attributable to shareholders", "2022", -40e6, id="the owners' loss"),
        pytest.param("Ulvik", "EPS", "2022", -0.4, id="a loss per share"),
        pytest.param("Norvik", "depots", "2020", 231, id="a count is not in millions of dollars"),
    ],
)
def test_one_value(client, subject, measure, time, value):
    found = client.figures(measure, subjects=[subject], time=time, compute="value")
    assert found.result, found.text
    assert (found.result.value, found.confidence, found.result.evidence[0]) == (value, "high", 1)
    assert found.text.startswith(found.result.text) and len(found.result.text.split()) <= 30


@pytest.mark.parametrize(
    ("subject", "measure", "options", "said"),
    [
        (
            "Norvik",
            "revenue",
            {"time": "2022"},
            "Found no value of Norvik's revenue for 2022; those found cover 2019 to 2021",
        ),
        ("Norvik", "net sales", {"time": "2018"}, "Found no value of Norvik's net sales for 2018"),
        ("Norvik", "harbour fees", {"time": "2020"}, "Two figures fit harbour fees for 2020 about equally"),
        ("Halden", "operating income", {"time": "2020"}, "Found no value of Halden's operating income"),
        ("Halden", "total assets", {"time": "2020"}, "Found no value of Halden's total assets"),
        ("Ulvik", "capex", {"time": "2020"}, "Found no value of"),
        ("Ulvik", "total liabilities", {"time": "2020"}, "Found no value of"),
        ("Ulvik", "royalties", {"time": "2022"}, "those found cover 2019 to 2020"),
        ("Ulvik", "interest expense", {"time": "2018"}, "those found cover 2019 to 2020"),
        ("Solberg", "margin", {"time": "2022"}, "give it by quarter"),
        ("Solberg", "fuel duty", {"time": "2022-Q4"}, "Found no value of"),
        ("Solberg", "operating expenses growth", {"time": "2022-Q1"}, "Found no value of"),
        ("Solberg", "margin", {"time": "2022", "compute": "total"}, "rates do not add up"),
        ("Solberg", "cash", {"time": "2022", "compute": "total"}, "amount at a date"),
        ("Solberg", "revenue", {"time": "2021..2022", "compute": "total"}, "a part of the sum is missing"),
        ("Solberg", "rent", {"compute": "lowest"}, "they are in EUR and USD"),
        ("Norvik", "revenue", {"time": "2017..2021", "compute": "change"}, "one of its ends is missing"),
    ],
)
def test_what_is_not_settled_is_withheld(client, subject, measure, options, said):
    found = client.figures(measure, subjects=[subject], **{"compute": "value", **options})
    assert (found.result, found.confidence) == (None, "low")
    assert said in found.text.split("\n")[0]


@pytest.mark.parametrize(
    ("subjects", "measures", "options", "expected"),
    [
        (["Norvik"], "revenue", {"compute": "change", "time": "2020..2021"}, {"value": 282e6}),
        (["Norvik"], "revenue", {"compute": "change", "time": "2021"}, {"value": 282e6}),
        (["Solberg"], "revenue", {"compute": "change", "time": "2022..2023"}, {"value": 16e6}),
        (["Solberg"], "margin", {"compute": "change", "time": "2022"}, {"value": 3.9, "unit": "pp"}),
        (["Board"], "deposit rate", {"compute": "change", "time": "2023"}, {"value": -0.75}),
        (["Board"], "balance", {"compute": "change"}, {"value": 500.25, "unit": "USD"}),
        (["Solberg"], "margin", {"compute": "highest"}, {"period": "2022-Q2", "value": 14.9}),
        (["Solberg"], "revenue growth", {"compute": "lowest"}, {"period": "2022-Q1", "value": 1}),
        (["Norvik", "Halden"], "revenue", {"compute": "lowest", "time": "2021"}, {"subject": "Halden"}),
        (["Solberg"], "revenue", {"compute": "average", "time": "2022"}, {"value": 11.5e6}),
        (["Solberg"], "revenue", {"compute": "first", "above": 12e6}, {"period": "2022-Q4"}),
        (["Board"], "deposit rate", {"compute": "first", "step": "rise"}, {"date": "2023-05-10", "value": 2.5}),
        (["Board"], "deposit rate", {"compute": "last", "step": "fall"}, {"date": "2023-11-08"}),
        (["Norvik"], ["gross profit", "net sales"], {"compute": "ratio", "time": "2021"}, {"value": 0.35461}),
    ],
)
def test_working_out(client, subjects, measures, options, expected):
    found = client.figures(measures, subjects=subjects, **options)
    assert found.result, found.text
    assert {field: getattr(found.result, field) for field in expected} == expected


@pytest.mark.parametrize("measure", ["deliveries", "vessels", "cranes"])
@pytest.mark.parametrize("compute", [None, "value"])
def test_a_count_that_is_not_plainly_the_whole_is_not_sure(client, measure, compute):
    found = client.figures(measure, subjects=["Norvik"], time="2021", compute=compute)
    assert found.confidence == "low"
    assert not found.series or "It may not be the whole count." in found.text.split("\n")[0]


@pytest.mark.parametrize(
    ("subject", "value", "unit"), [("Askvoll", 4100e3, "USD"), ("Brekke", 42e6, "EUR"), ("Dalvik", 4300e3, "GBP")]
)
def test_a_prior_years_cell_in_word_html_and_a_sheet(client, subject, value, unit):
    found = client.figures("towage revenue", subjects=[subject], time="2020", compute="value")
    assert (found.result.value, found.result.unit, found.confidence) == (value, unit, "high")


@pytest.mark.parametrize(
    ("measure", "caveat"), [("gross profit", "It may be another figure"), ("charter income", "not all of one row")]
)
def test_a_doubtful_series_says_so(client, measure, caveat):
    found = client.figures(measure, subjects=["Ulvik"])
    assert found.confidence == "low" and caveat in found.text.split("\n")[0]


def test_a_sentence_that_was_cut_at_an_abbreviation_gives_no_figure(client):
    assert not values(client.figures("royalties", subjects=["Norvik"]))


def test_an_analysts_aside_is_not_the_companys_figure(client):
    assert values(client.figures("dock revenue", subjects=["Rosvik"])) == {"2022-Q1": 4e6}
    assert not client.figures("backlog", subjects=["Rosvik"]).series


def test_a_later_report_restates_and_both_are_shown(client):
    found = client.figures("gross profit", subjects=["Norvik"])
    assert values(found) == {"2019": 514e6, "2020": 512e6, "2021": 600e6}
    assert "2020 was restated: an earlier document gave $508 million" in found.text


def test_a_point_has_its_label_and_its_own_time(client):
    (point,) = client.figures("sales", subjects=["Halden"], time="2020").series
    assert (point.label, point.period, point.start, point.end) == ("Revenue", "FY2020", "2019-07-01", "2020-06-30")


def test_bases_are_kept_apart(client):
    def first(**options):
        return client.figures(subjects=["Solberg"], **options).series[0]

    assert first(measures="revenue growth").value == 1
    assert first(measures="revenue growth", basis="constant-currency").value == 40
    assert (first(measures="revenue").value, first(measures="revenue", basis="forecast").value) == (10e6, 99e6)


def test_totals_by_year_and_gaps(client):
    assert values(client.figures("revenue", subjects=["Solberg"], by="year")) == {"2022": 46e6, "2023": 62e6}
    assert "No value was found for 2022-Q3" in client.figures("margin", subjects=["Solberg"]).text


def test_candidates_are_the_values_that_lost(client):
    found = client.figures("net sales", subjects=["Norvik"], time="2020", candidates=True)
    assert 610e6 in [point.value for point in found.candidates]


def test_the_user_may_add_names(client, store):
    assert not client.figures("takings", subjects=["Halden"]).series
    (store / "glossary.txt").write_text("takings = revenue\n")
    assert client.figures("takings", subjects=["Halden"]).series
    (store / "glossary.txt").write_text("takings\n")
    with pytest.raises(UsageError, match="line 1"):
        client.figures("takings")
    (store / "glossary.txt").unlink()


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"measures": "growth"}, UsageError),
        ({"time": "last year"}, UsageError),
        ({"compute": "ratio"}, UsageError),
        ({"above": 3}, UsageError),
        ({"subjects": ["Zenith"]}, NotFoundError),
    ],
)
def test_a_bad_query_is_refused(client, options, error):
    with pytest.raises(error):
        client.figures(**{"measures": "revenue", **options})


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("norvik total assets 2020", 3300e6),
        ("How many people did Norvik employ at the end of 2020?", 2150),
        ("What was Halden's revenue for the year ended June 30, 2020?", 790e6),
        ("How much did Solberg's revenue grow between 2022 and 2023?", 16e6),
        ("Halden total assets 2021", None),
    ],
)
def test_questions_reach_figures(client, question, value):
    answer = client.ask(question)
    assert "eragraph figures" in (answer.query.command if value else answer.answer)
    assert (answer.result and answer.result.value, answer.confidence) == (value, "high" if value else "low")


def test_a_long_series_runs_no_search_unless_a_time_is_named(client, monkeypatch):
    monkeypatch.setattr("eragraph.federator.query.run._FEW_PERIODS", 2)
    whole = client.ask("What was Solberg's revenue in each quarter?")
    assert len(whole.series) == len(whole.evidence) == 8
    assert client.ask("What was Solberg's revenue in the most recent report?").coverage.searched == ("2023-Q4",)


def test_diff_pairs_each_part_with_itself(client):
    changed = client.diff("2022-Q1", "2022-Q2", subjects=["Solberg"]).changed
    expenses = [(change.measure, change.before, change.after) for change in changed if "expenses" in change.measure]
    assert expenses == [("Devices: Operating expenses", "up 1%", "up 2%")]


def test_the_command_gives_a_table_or_csv(store):
    asked = ("figures", "revenue", "--subject", "Norvik", "--subject", "Halden", "--store", store)
    rows = [line.split() for line in run(*asked).stdout.split("\n")[2:6]]
    assert rows[0] == ["Norvik", "Halden"] and rows[2][:2] == ["2020", "$1.41"] and "$790" in rows[2]
    first = next(csv.DictReader(io.StringIO(run(*asked, "--csv").stdout.removeprefix("\ufeff"))))
    assert (first["subject"], first["period"], float(first["value"])) == ("Norvik", "2019", 1385e6)


def test_over_grpc_a_failed_period_is_said_in_the_first_line(store, tmp_path):
    with Servers(tmp_path) as servers:
        first, second = (servers.partition(store / "partitions" / label) for label in ("2020-Q4", "2021-Q4"))
        federator = servers.federator(members=[f"2020-Q4={first.address}", f"2021-Q4={second.address}"])
        with eragraph.connect(federator.address) as remote:
            assert remote.figures("revenue", subjects=["Norvik"], compute="highest").result.value == 1692e6
            second.kill()
            found = remote.figures("revenue", compute="highest")
    assert found.result.value == 1410e6 and found.result.text.endswith("It may be incomplete.")


def test_diff_leads_with_the_values_that_the_reports_repeat(tmp_path):
    def text(year, sales, fees):
        rows = [("Sales", sales), ("Deferred harbour dredging fee rebates", fees)]
        tables = table("Accounts", [year], rows), table("Highlights", [year], rows[:1])
        return report("Norvik", f"{year}-12-31", *tables)

    (docs := tmp_path / "docs").mkdir()
    (docs / "a.md").write_text(text(2020, "$100", "$1"))
    (docs / "b.md").write_text(text(2021, "$101", "$9"))
    eragraph.index(docs, tmp_path / "store")
    with eragraph.open_store(tmp_path / "store") as client:
        assert [change.after for change in client.diff("2020", "2021").changed] == ["$101 million", "$9 million"]


def test_a_question_reads_only_the_documents_of_its_subject(store):
    with (
        mock.patch.object(passages, "DocumentFigures", wraps=passages.DocumentFigures) as reader,
        eragraph.open_store(store) as fresh,
    ):
        assert fresh.figures("net sales", subjects=["Norvik"]).series
        assert {call.args[0].document_infos[call.args[1]].subject for call in reader.call_args_list} == {"Norvik"}
