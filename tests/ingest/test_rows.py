"""The same two rows, as many programs and people would save them."""

import csv
import gzip
import html
import io
import json
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from eragraph.shared.errors import InputError

HEADER = ["date", "company", "text"]
ROWS = [
    ["2024-03-25", "Norvik", 'Our margin rose to 12.6%, as the "Café" range sold well; costs fell.'],
    ["2024-06-02", "Lumière SA", "We opened a plant in Málaga.\n\nIt employs 300 people, and runs all night."],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows=(HEADER, *ROWS), **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


def dated(first, second):
    return delimited([HEADER, [first, *ROWS[0][1:]], [second, *ROWS[1][1:]]])


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def parquet(records):
    pq.write_table(pa.Table.from_pylist(records), out := io.BytesIO())
    return out.getvalue()


def marked_up(row, cell):
    return "".join(row.format("".join(cell.format(html.escape(text)) for text in cells)) for cells in (HEADER, *ROWS))


TYPED = [[date.fromisoformat(day), *rest] for day, *rest in ROWS]
SAVED = {
    "clean.csv": delimited(),
    "tabs.tsv": delimited(delimiter="\t"),
    "semicolons.csv": delimited(delimiter=";"),
    "declared.csv": "sep=|\n" + delimited(delimiter="|"),
    "marked.csv": delimited().encode("utf-8-sig"),
    "utf-16.csv": delimited().encode("utf-16"),
    "unmarked.csv": delimited().encode("utf-16-le"),
    "windows.csv": delimited().encode("cp1252"),
    "titled.csv": delimited([["Calls export"], [], HEADER, *ROWS]),
    "gaps.csv": delimited([HEADER, ["", "", ""], ROWS[0], [], ROWS[1], ["", "", ""]]),
    "UPPER.CSV": delimited([[f" {name.upper()} " for name in HEADER], *ROWS]),
    "day-first.csv": dated("25/03/2024", "02/06/2024"),
    "month-first.csv": dated("3/25/24", "6/2/24"),
    "spelled.csv": dated("March 25th, 2024", "2 Jun 2024"),
    "timed.csv": dated("2024-03-25T23:30:00-08:00", "2024-06-02 00:10"),
    "serial.csv": dated("45376", "45445"),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 2, "results": RECORDS}),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "book.xlsx": workbook([["Calls"], [], HEADER, *TYPED]),
    "sheets.xlsx": workbook([HEADER, TYPED[0]], [HEADER, TYPED[1]], []),
    "table.parquet": parquet([dict(zip(HEADER, row, strict=True)) for row in TYPED]),
    "columns.json": json.dumps({name: [record[name] for record in RECORDS] for name in HEADER}),
    "split.json": json.dumps({"columns": HEADER, "data": ROWS}),
    "cells.json": json.dumps([HEADER, *ROWS]),
    "fenced.csv": f"```csv\n{delimited()}```\n",
    "tagged.csv": delimited().replace("rose", "<b>rose</b>"),
    "really-xml.xls": f"<Workbook><Worksheet>{marked_up('<Row>{}</Row>', '<Cell><Data>{}</Data></Cell>')}",
    "nested.json": json.dumps({"status": "ok", "data": {"calls": RECORDS[:1], "pages": [{"items": RECORDS[1:]}]}}),
    "really-tabs.xls": delimited(delimiter="\t"),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_documents(read, name):
    documents = read({name: SAVED[name]}).documents
    assert [[str(d.date.start), d.subject, d.text] for d in documents] == ROWS


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_chinese_in_its_usual_encodings(one, encoding):
    text = "诺维公司第一季度的营业收入增长了百分之十二。主要来自海外市场。"
    assert one("通话.csv", f"日期,内容\n2024年3月5日,{text}\n".encode(encoding)).text == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Tržby společnosti v prvním čtvrtletí vzrostly, přestože ceny surovin zůstaly vysoké."),
        ("cp1252", "Les ventes ont progressé de 12 % au troisième trimestre, grâce à la hausse des prix."),
        ("cp1251", "Выручка компании в первом квартале выросла на двенадцать процентов, а расходы снизились."),
    ],
)
def test_other_old_encodings(one, encoding, text):
    assert one("2024-Q1.txt", text.encode(encoding)).text == text


def test_a_huge_cell_of_many_lines_is_whole(one):
    text = "\n\n".join(f'Line {n} says "yes", and goes on.' for n in range(8000))
    assert len(text) > 200_000
    assert one("big.csv", delimited([["date", "text"], ["2024-01-05", text]])).text == text


def test_columns_are_chosen_by_flag(one):
    content = delimited(
        [["Yr", "Qtr", "Who", "Says", "Head", "Key", "Desk"], [2024, "Q2", "Norvik", "Up.", "T", 7, "EU"]]
    )
    flags = {"text_column": "says", "title_column": "head", "subject_column": "who", "id_column": "key"}
    found = one("a.csv", content, date_column=("yr", "qtr"), metadata=("desk",), **flags)
    assert (found.text, found.title, found.subject, found.identity) == ("Up.", "T", "Norvik", "id:7")
    assert (found.date.start, found.date.last) == (date(2024, 4, 1), date(2024, 6, 30))
    assert found.metadata == {"Desk": "EU"}


@pytest.mark.parametrize(("cell", "warning"), [("2024-13-40", "is not a date"), ("", "No date was found")])
def test_a_row_without_a_date_is_kept_undated(read, cell, warning):
    reading = read({"2020-Q1.csv": dated("2024-03-25", cell)})
    assert [document.date.is_undated for document in reading.documents] == [False, True]
    assert warning in reading.warnings[0] and "row 3" in reading.warnings[0]


@pytest.mark.parametrize("cells", [("03/04/2024", "02/06/2024"), ("Mon. 03/04/2024", "Tue. 02/06/2024")])
def test_an_ambiguous_date_is_refused_until_its_order_is_given(read, cells):
    files = {"a.csv": dated(*cells)}
    with pytest.raises(InputError, match=r"(?s)a\.csv: row 2.*3 April or 4 March.*--date-order"):
        read(files)
    assert read(files, date_order="month-first").documents[0].date.start == date(2024, 3, 4)


@pytest.mark.parametrize(
    ("name", "content", "options", "complaint"),
    [
        ("a.csv", delimited(), {"text_column": "body"}, 'no column "body".*date, company, text'),
        ("a.csv", "date,text\n2024-01-02,Up, and away\n", {}, "row 2 has 3 cells"),
        ("a.csv", "opened,closed,text\n2024-01-02,2024-05-06,Fine.\n", {}, "several columns hold dates"),
        ("a.jsonl", json.dumps(RECORDS[0]) + '\n{"date": \n', {}, "not valid JSON"),
        ("a.json", "[" * 100_000, {}, "nested"),
        ("a.xlsx", SAVED["book.xlsx"][:500], {}, "damaged"),
        ("a.parquet", SAVED["table.parquet"][:-20], {}, "Parquet"),
        ("a.csv.gz", SAVED["packed.csv.gz"][:-9], {}, "cannot be unpacked"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_what_cannot_be_read_is_named(read, name, content, options, complaint):
    with pytest.raises(InputError, match=complaint) as refusal:
        read({name: content}, **options)
    assert name in str(refusal.value)


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded(read):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "text", "stray"
    book.save(out := io.BytesIO())
    with pytest.raises(InputError, match="cells"):
        read({"a.xlsx": out.getvalue()})


def test_a_small_file_cannot_unpack_past_the_limit(read, monkeypatch):
    monkeypatch.setattr("eragraph.ingest.formats.MOST_BYTES", 1 << 20)
    with pytest.raises(InputError, match="more than 1 MB"):
        read({"2024-Q1.txt.gz": gzip.compress(b"a " * (1 << 20))})


def test_a_corrected_row_keeps_its_id(read):
    before = read({"a.csv": delimited()}).documents
    after = read({"a.csv": delimited().replace("12.6", "12.1")}).documents
    assert [d.id for d in before] == [d.id for d in after]
    assert before[0].text != after[0].text


def test_a_page_exported_as_a_workbook_gives_rows(read):
    documents = read({"a.xls": f"<div><p>Calls</p><table>{marked_up('<tr>{}</tr>', '<td>{}</td>')}"}).documents
    assert [(str(d.date.start), d.text.split()) for d in documents] == [(day, text.split()) for day, _, text in ROWS]


def test_a_stray_byte_spoils_only_itself(read):
    reading = read({"2024-Q1.txt": "Zoë took €40".encode() + b"\x92" + " in Málaga.".encode()})
    assert reading.documents[0].text == "Zoë took €40\ufffd in Málaga." and "not valid utf-8" in reading.warnings[0]


@pytest.mark.parametrize(
    "rows", [[["Who pays?", "The owner pays it."], ["When?", "It is due in May."]], [["North", 90], ["South", 70]]]
)
def test_a_first_row_of_data_is_no_header(read, rows):
    documents = read({"2024-Q1.csv": delimited(rows)}).documents
    searched = " ".join(d.text[block.start : block.end] for d in documents for block in d.blocks)
    assert all(str(cell) in searched for row in rows for cell in row)


IN, OUT = [["Date", "Ship", "Fee"], ["2024-01-05", "Tern", 90]], [["Date", "Yard", "Cost"], ["2024-05-06", "Holm", 70]]


@pytest.mark.parametrize("save", [workbook, delimited])
@pytest.mark.parametrize(
    "rows",
    [
        [*IN, [], *OUT],
        [*IN, *OUT],
        [["Income"], *IN, [], ["Spending"], *OUT],
        [[*left, "", *right] for left, right in zip(IN, OUT, strict=True)],
    ],
    ids=["apart", "close", "titled", "beside"],
)
def test_each_table_of_a_sheet_has_its_own_header(read, save, rows):
    documents = read({"a.xls": save(rows)}).documents
    assert [(d.date.start.month, d.text) for d in documents] == [
        (1, "Ship: Tern; Fee: 90"),
        (5, "Yard: Holm; Cost: 70"),
    ]


@pytest.mark.parametrize("first", [("Date", ""), ("", "Date")])
def test_a_header_of_two_rows_names_each_column_by_both(one, first):
    rows = [[first[0], "North", "", "South", ""], [first[1], "In", "Out", "In", "Out"], ["2024-01-05", 1, 2, 3, 4]]
    assert one("a.csv", delimited(rows)).text == "North In: 1; North Out: 2; South In: 3; South Out: 4"


def test_no_column_is_passed_over_in_silence(read, one):
    note = "The north quay was mended after the storms of the winter."
    assert "900" in one("a.csv", delimited([["date", "description", "cost"], ["2024-01-05", note, 900]])).text
    assert (
        "not clerk" in read({"a.csv": delimited([["date", "text", "clerk"], ["2024-01-05", note, "Ida"]])}).warnings[0]
    )


def test_a_row_of_units_is_part_of_the_header(one):
    assert one("a.csv", "date,fee,depth\n,€,m\n2024-01-05,90,7").text == "fee €: 90; depth m: 7"


def test_groups_of_columns_need_no_merged_cells(one):
    document = one("2024-Q1.csv", "Ship,North,,South,\n,In,Out,In,Out\nTern,1,2,3,4")
    assert document.blocks[-1].context == "columns: Ship: North In; North Out; South In; South Out"


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        ([["Ship", "Fee", "", "Yard", "Cost"], ["Tern", 5, "", "Holm", 70]], ("Holm: 70", "columns: Yard: Cost")),
        (
            [["Name", "Role"], ["Ida", "Chair"], [], ["Item", "Status"], ["Rope", "Sold"]],
            ("Rope: Sold", "columns: Item: Status"),
        ),
        (
            [
                ["Date:", "2024-01-05"],
                ["Buyer:", "Holm"],
                [],
                ["Item", "Count", "Price"],
                ["Tar", 1, 15],
                ["Rope", 2, 40],
            ],
            ("Rope: 2; 40", "columns: Item: Count; Price"),
        ),
    ],
    ids=["beside", "words", "form"],
)
def test_a_sheet_that_is_one_document_may_hold_several_tables(one, rows, last):
    document = one("2024-Q1.xlsx", workbook(rows))
    block = document.blocks[-1]
    assert (document.text[block.start : block.end], block.context) == last


def test_what_stands_above_and_below_dated_rows_is_kept(read):
    rows = [["Account", "417"], [], ["Date", "Text", "Amount"], ["2024-01-05", "Rent", "-90"], [], ["Unaudited"]]
    row, note = read({"a.csv": delimited(rows)}).documents
    assert (row.text, row.blocks[0].context, note.text) == ("Text: Rent; Amount: -90", "Account 417", "Unaudited")


def test_no_list_or_field_of_a_json_object_is_lost(read, one):
    lists = {"paid": [{"date": "2024-01-05", "fee": 5}] * 2, "owed": [{"date": "2024-05-06", "debt": 7}]}
    assert read({"a.json": json.dumps(lists)}).documents[-1].text == "debt: 7"
    minutes = {"date": "2024-01-05", "decision": "Closed", "present": [{"name": "Ida"}]}
    assert one("a.json", json.dumps(minutes)).text == "decision: Closed; present: name: Ida"
