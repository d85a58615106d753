import os
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.ingest.dates import find_dates, read_cell
from eragraph.shared.periods import Calendar

TEXT = "Sales rose, and costs fell."
CALENDAR = Calendar()
FILING = "FORM 10-Q\n\nFor the quarterly period ended December 31, 2022\n\n" + TEXT


@pytest.mark.parametrize(
    ("name", "content", "label", "origin"),
    [
        ("call-2024-Q1.txt", TEXT, "2024-Q1", "file name"),
        ("Q3_2023 call.txt", TEXT, "2023-Q3", "file name"),
        ("notes 25.03.2024.txt", TEXT, "2024-03-25", "file name"),
        ("2024年第二季度.txt", TEXT, "2024-Q2", "file name"),
        ("2024第二季度.txt", TEXT, "2024-Q2", "file name"),
        ("policy2024.txt", TEXT, "2024", "file name"),
        ("AnnualReport2024.txt", TEXT, "2024", "file name"),
        ("Tiller Q7 2024.txt", TEXT, "2024", "file name"),
        ("2024/Q2/call.txt", TEXT, "2024-Q2", "folder name"),
        ("2024/03/15/call.txt", TEXT, "2024-03-15", "folder name"),
        ("call.md", f"# Second quarter 2022 results\n\n{TEXT}", "2022-Q2", "heading"),
        ("call.txt", FILING, "2022-12-31", "heading"),
        ("rules.txt", f"Harbour rules\n\nVersion 1.2 ratified on May 3rd, 2021.\n\n{TEXT}", "2021-05-03", "heading"),
        ("rules.md", f"# Harbour rules\n\nAdopted by the board on 3 May 2021.\n\n{TEXT}", "2021-05-03", "heading"),
        ("2020-Q1.md", f"---\ndate: 2021-05-06\n---\n{TEXT}", "2021-05-06", "front matter"),
        ("2023-Q1.txt", FILING, "2023-Q1", "file name"),
        ("review 2022.txt", TEXT, "2022", "file name"),
        ("a.md", f"# Annual review 2022\n\n{TEXT}", "2022", "heading"),
        ("2022/notes.txt", f"Date: 3 May 2022\n\n{TEXT}", "2022-05-03", "heading"),
        ("HALDEN_2022_10Q.txt", FILING, "2022-12-31", "heading"),
        ("HALDEN_2022_10-K.txt", TEXT, "2022", "file name"),
        ("scan_2022_03_of_12.txt", TEXT, "2022", "file name"),
        ("part 03-2022.txt", TEXT, "2022", "file name"),
        ("annual report 2022.txt", f"Published 3 March 2023\n\n{TEXT}", "2022", "file name"),
        ("annual report 2023.txt", FILING, "2022-12-31", "heading"),
        ("post.md", f"---\npermalink: /blog/2021/05/06/quay/\n---\n{TEXT}", "2021-05-06", "front matter"),
        ("a.txt", f"Member since March 2016\nBill date: 5/26/21\n\n{TEXT}", "2021-05-26", "heading"),
        ("a.txt", f"OSLO, 6 May 2021 (Wire) - {TEXT}", "2021-05-06", "heading"),
    ],
)
def test_a_date_and_its_origin(one, name, content, label, origin):
    document = one(name, content)
    assert (CALENDAR.label(document.date), document.date_origin) == (label, origin)


def test_a_label_is_placed_as_written_unless_the_stated_date_is_asked_for(one):
    assert one("2023-Q1.txt", FILING).stated_date == date(2022, 12, 31)
    assert one("2023-Q1.txt", FILING, stated_dates=True).date.start == date(2022, 12, 31)


def test_a_label_is_read_in_the_calendar_of_the_store(one):
    assert one("FY24Q1.txt", TEXT, calendar=Calendar(fiscal_year_start=7)).date.start == date(2023, 7, 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", TEXT),
        ("notes.txt", "We were founded on 3 May 1999, and have grown since."),
        ("notes.txt", "About us\n\nAlfred retired on 3 May 1999."),
        ("notes.txt", f"The yard opened on 3 May 1999 - a Monday - with one crane. {TEXT}"),
        ("notes.txt", f"Our first boat was sold on 3 May 1999\n\n{TEXT}"),
        ("notes.md", f"# The flood of 1953\n\n{TEXT}"),
        ("BUG-2019-4711.txt", TEXT),
        ("INV2024.txt", TEXT),
        ("scan2019.txt", TEXT),
        ("vision 2090.txt", TEXT),
        ("2024/template.md", f"# Minutes, MONTH 2024\n\n{TEXT}"),
    ],
)
def test_a_date_is_never_made_up(read, name, content):
    reading = read({name: content})
    assert reading.documents[0].date.is_undated and "No date was found for 1 " in reading.warnings[0]


def test_a_report_states_the_last_day_that_it_covers(one):
    cited = "See our Form 10-K for the year ended June 30, 2023.\n\n"
    text = f"9 March 2023\n\n{TEXT * 60}\n\n{cited}Weeks ended January 29, 2022\n\nWeeks ended January 28, 2023"
    assert one("HALDEN_2023Q4_EARNINGS.txt", text).stated_date == date(2023, 1, 28)


def test_a_date_in_doubt_is_settled_by_other_names_or_costs_only_its_own_file(read):
    reading = read({"03-04-2024.txt": TEXT, "a.txt": f"Date: 05/06/2024\n\n{TEXT}"}, folder=True)
    assert "--date-order" in reading.failed[0].reason and "--date-order" in reading.warnings[0]
    assert [document.date.is_undated for document in reading.documents] == [True]
    assert read({"25-04-2024.txt": TEXT}, folder=True).documents[0].date.start == date(2024, 4, 3)


@pytest.mark.parametrize(
    ("name", "content", "version"),
    [
        ("winch 1.10.0.md", TEXT, "1.10.0"),
        ("a.md", f"# Winch 2.0-rc.1 release notes\n\n{TEXT}", "2.0-rc.1"),
        ("v3/a.md", f"# Winch\n\nVersion 3.1.4\n\n{TEXT}", "3.1.4"),
        ("a.md", f"---\nversion: 4\n---\n{TEXT}", "4"),
        ("1.2 Setting up.md", TEXT, ""),
        ("notes 25.03.2024.txt", TEXT, ""),
        ("call 2024-03-25 10.30.txt", TEXT, ""),
        ("a.md", f"# Sales of 1.4 million\n\n{TEXT}", ""),
    ],
)
def test_a_version_number(one, name, content, version):
    assert one(name, content).version == version


def test_each_flag_settles_an_undated_file(read, tmp_path):
    reading = read({"notes.txt": TEXT, "2024-Q1.txt": TEXT}, folder=True, skip_undated=True)
    assert len(reading.documents) == 1 and reading.skipped[0].source.endswith("notes.txt")
    os.utime(tmp_path / "in" / "notes.txt", (0, datetime(2019, 8, 7, 12).timestamp()))
    by_time = read({}, folder=True, file_time=True).documents[1]
    assert (by_time.date.start, by_time.date_origin) == (date(2019, 8, 7), "file time")
    named = read({}, folder=True, period="2022-Q3")
    assert {CALENDAR.label(document.date) for document in named.documents} == {"2022-Q3"}
    assert "overruled" in named.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "subject"),
    [
        ("2024-Q1.txt", f"Norvik Marine Inc.\n(Exact name of registrant as specified)\n\n{TEXT}", "Norvik Marine Inc."),
        ("2024-Q1.md", f"# Halden Ferries Q1 2024 Earnings Call\n\n{TEXT}", "Halden Ferries"),
        ("norvik-2024-q1.txt", "Sales at Norvik rose.", "Norvik"),
        ("NORTHQUAY_2023_10K.txt", "NQ Holdings Inc.\n\n" + "Sales at North Quay rose. " * 3, "North Quay"),
        ("BUG-2019-4711.md", "We fixed BUG-2019-4711, and a BUG like it.", ""),
        ("2024-03-05-winch-1.0.0.md", "# Winch 1.0.0\n\nWe are proud of Winch 1.0.0 and its makers.", ""),
        ("2024-03-05-fair-use-policy.md", "This is our Fair Use Policy for all.", ""),
        ("budget-2024-q1.txt", "The budget rose.", ""),
        ("2024-Q1.md", f"# Weekly market notes\n\n{TEXT}", ""),
    ],
)
def test_a_subject_is_inferred_only_where_it_is_plain(one, name, content, subject):
    assert one(name, content).subject == subject


PIECES = ("2024", "0000", "9999", "99", "31", "13", "02", "0", "Q", "FY", "W", "H", "年", "月", "may", "first quarter")
GARBLED = st.lists(st.sampled_from([*PIECES, *"-/. ,'1５٣İ"]), max_size=9).map("".join)


@given(GARBLED | st.text(max_size=30), st.integers(1, 12))
def test_any_text_gives_sound_dates_or_none(text, first_month):
    calendar = Calendar(fiscal_year_start=first_month)
    for found in (*find_dates(text, calendar), *filter(None, [read_cell(text, calendar)])):
        assert 0 <= found.start < found.end
        assert all(span.start < span.end for span in found.readings)


@given(
    st.dates(date(1970, 1, 1), date(2068, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y", "%d-%b-%y"]),
)
def test_a_written_day_is_read_back(day, spelling):
    assert read_cell(day.strftime(spelling), CALENDAR, "day-first").readings == (CALENDAR.day(day).span,)


@pytest.mark.parametrize(
    "opening",
    [
        "Date of birth: 14 June 1961\nDate: 15 March 2024",
        "Quay Clinic\nIda Berg, born 14 June 1961\n15 March 2024",
        "Invoice\nPayment due by 15 April 2024\nInvoice date: 15 March 2024",
        "Order date: 2 December 2023\nDelivered: 4 January 2024\nDate: 15 March 2024",
        "Harbour board\nFounded on 3 May 1999.\nDate: 15 March 2024",
        "Invoice 2024-07\nDate: 15 March 2024",
        "Invoice no. 2024-07\nIssued on 15 March 2024",
    ],
)
def test_a_labelled_date_beats_other_dates_above_it(one, opening):
    assert one("a.txt", f"{opening}\n\n{TEXT}").date.start == date(2024, 3, 15)


def test_a_column_of_births_does_not_date_rows(one):
    assert one("a.csv", "date_of_birth,visit_date,text\n1961-06-14,2024-03-15,Fine.").date.start == date(2024, 3, 15)


def test_a_name_that_disagrees_with_the_text_is_pointed_out(read):
    (warning,) = read({"Invoice 2024-07.txt": f"Date: 15 March 2024\n\n{TEXT}"}).warnings
    assert all(part in warning for part in ("Invoice 2024-07.txt", "dates it 2024-07", "2024-03-15"))
    assert not read({"results-2024-Q1.txt": f"Date: 25 April 2024\n\n{TEXT}"}).warnings


@pytest.mark.parametrize(("name", "opening"), [("Ma\u0308rz 2024.txt", ""), ("a.txt", "Ma\u0308rz 2024\n\n")])
def test_accents_may_be_stored_apart_as_on_macos(one, name, opening):
    document = one(name, f"{opening}Das Cafe\u0301 ist zu.")
    assert str(document.date.start) == "2024-03-01" and "Café" in document.text
