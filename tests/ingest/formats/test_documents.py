import io
from datetime import date
from email.message import EmailMessage

import docx
import pytest

from eragraph.shared.documents import HEADING, ROW

PROSE = "Sales rose in the café trade."
TABLE = [["Product", "2024", "2023"], ["Pumps", "410", "385"], ["Valves", "92", "87"]]
MARKDOWN = f"# Report\n\n## Sales\n\n{PROSE}\n\n(in millions)\n\n" + "\n".join(
    f"| {' | '.join(row)} |" for row in (TABLE[0], ["---"] * 3, *TABLE[1:])
)
HTML = (
    '<html><head><meta charset="windows-1252"><title>Report</title><script>track()</script></head><body>'
    f"<nav>Home</nav><h2>Sales</h2><p>{PROSE}</p><p>(in millions)</p><table>"
    + "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in TABLE)
)


def word():
    document = docx.Document()
    document.add_heading("Report", 0)
    document.add_heading("Sales", 1)
    document.add_paragraph(PROSE)
    document.add_paragraph("(in millions)")
    for row, values in zip(document.add_table(3, 3).rows, TABLE, strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = value
    document.save(out := io.BytesIO())
    return out.getvalue()


def searched(document):
    return {document.text[block.start : block.end]: block for block in document.blocks if block.kind != HEADING}


@pytest.mark.parametrize("suffix", ["md", "html", "docx"])
def test_sections_and_tables_are_kept(one, suffix):
    document = one(f"2024-Q1.{suffix}", {"md": MARKDOWN, "html": HTML.encode("cp1252"), "docx": word()}[suffix])
    blocks = searched(document)
    assert document.title == "Report"
    assert "Sales" in blocks[PROSE].context
    text, row = next((text, block) for text, block in blocks.items() if "Pumps" in text)
    assert row.kind == ROW and "410" in text and "385" in text and "Valves" not in text
    assert all(part in row.context for part in ("2024", "2023", "in millions"))
    assert "track" not in document.text and not any("Home" in text for text in blocks)


def test_a_turn_of_speech_has_its_speaker(one):
    turns = "Ida Berg: Our margin rose.\n\nTom Hale: Why did it?\n\nIda Berg: Prices held.\n\nSo did volumes."
    contexts = {text: block.context for text, block in searched(one("2024-Q1.txt", turns)).items()}
    assert contexts["Why did it?"] == "Tom Hale" and contexts["So did volumes."] == "Ida Berg"


def test_one_turn_is_enough_after_a_host_but_a_label_is_no_speaker(one):
    hosted = one("2024-Q1.txt", "Operator: Please go ahead.\n\nIda Berg: Our margin rose.")
    assert searched(hosted)["Our margin rose."].context == "Ida Berg"
    listed = one("2024-Q1.txt", "Pumps: Sales rose.\n\nValves: Sales fell.")
    assert all(block.context == "" for block in listed.blocks)


def test_a_message_is_dated_by_its_header_and_what_it_quotes_is_not_searched(read):
    message = EmailMessage()
    message["From"], message["Subject"] = "ida@example.com", "Prix révisés"
    message["Date"] = "Sun, 31 Mar 2024 23:30:00 -0800"
    message.set_content(f"{PROSE}\n\n> The old price was 40.\n", charset="iso-8859-1", cte="quoted-printable")
    message.add_attachment(b"%PDF-", maintype="application", subtype="pdf", filename="prices.pdf")
    reading = read({"mail.eml": bytes(message)})
    (document,) = reading.documents
    assert (document.title, document.date.start) == ("Prix révisés", date(2024, 3, 31))
    assert list(searched(document)) == [PROSE]
    assert "prices.pdf" in reading.failed[0].source


def test_a_folder_goes_on_past_what_it_cannot_read_and_says_so(read):
    files = {
        "2024-Q1.txt": PROSE,
        "photo.jpg": b"\xff\xd8",
        "2024-Q2.docx": b"PK\3\4",
        "old.doc": b"x",
        "empty.txt": "",
    }
    reading = read(files, folder=True)
    assert [document.text for document in reading.documents] == [PROSE]
    assert sorted(item.source.rpartition("/")[2] for item in reading.failed) == ["2024-Q2.docx"]
    assert any("old.doc: .doc files are not read" in warning for warning in reading.warnings)
    assert sorted(item.source.rpartition("/")[2] for item in reading.skipped) == ["empty.txt", "old.doc", "photo.jpg"]


@pytest.mark.parametrize("overline", ["", "=============\n"])
def test_a_ruled_heading_is_the_title_and_no_passage(one, overline):
    document = one("2024-Q1.rst", f"{overline}Release notes\n=============\n\n{PROSE}")
    assert document.title == "Release notes"
    assert {text: block.context for text, block in searched(document).items()} == {PROSE: "Release notes"}


@pytest.mark.parametrize(
    ("picture", "is_named"),
    [
        ("![Tonnage by month](tonnage.png)", True),
        ("[![Build](https://ci.example/status.svg)](https://ci.example)", False),
        ("![](logo.png)", False),
        ("Press ![the key](key.png) to go on.", False),
    ],
)
def test_a_picture_that_stands_alone_in_markdown_is_named(read, picture, is_named):
    warnings = read({"2024-Q1.md": f"# Harbour\n\n{picture}\n\nThe quay reopened.\n"}).warnings
    assert [warning.rpartition(": ")[2] for warning in warnings] == ["its pictures are not read."] * is_named
