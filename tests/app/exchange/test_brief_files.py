"""A brief's files are read back by other libraries than wrote them."""

import io
from dataclasses import replace
from datetime import UTC, datetime

import lxml.html
import mammoth
import pyromark
import pytest

from eragraph.exchange.briefs import as_markdown, as_word, table_of
from eragraph.federator.saved.briefs import Brief, Pin
from eragraph.shared.api.answers import Answer, Evidence, SeriesPoint

HOSTILE = "<img src=x> **bold** [link](http://a.test) | `code` &amp; <w:br/> [^1] #"
FIRST = Evidence(1, "2024-Q1", "a", "Report *one*", "Norvik", "2024-03-05", "r.pdf", 41, 0, 9, "", False, HOSTILE)
SECOND = replace(FIRST, n=2, title="Second", date="2025-03-04", page=7)
SERIES = tuple(
    SeriesPoint("Norvik", "a | b", str(year), f"{year}-12-31", value, "USD", (n,))
    for year, value, n in ((2024, 2.5e9, 2), (2023, 2e9, 1))
)


def pin(kind, note="", **fields):
    answer = Answer(**{"question": "", "status": "answered", "answer": "", "mode": ""} | fields)
    return Pin(kind, kind, datetime.now(UTC), answer, note)


BRIEF = Brief(
    "",
    f"Name {HOSTILE}",
    0,
    (
        pin("quote", f"1. Note {HOSTILE}", evidence=(FIRST,)),
        pin("answer", question="Why?", answer="[2]: a\nUp [2](b) [9]", evidence=(SECOND,), confidence="low"),
        pin("table", evidence=(FIRST, SECOND), series=SERIES),
    ),
)


def from_markdown(brief):
    options = pyromark.Options.ENABLE_FOOTNOTES | pyromark.Options.ENABLE_TABLES
    page = lxml.html.fromstring(pyromark.html(as_markdown(brief).decode(), options=options))
    return page, {note.get("id"): note.find("p").text_content() for note in page.find_class("footnote-definition")}


def from_word(brief):
    page = lxml.html.fromstring(mammoth.convert_to_html(io.BytesIO(as_word(brief))).value)
    return page, {note.get("id"): note.text_content().strip(" ↑") for note in page.xpath("//li[@id]")}


@pytest.mark.parametrize("read_back", [from_markdown, from_word])
def test_text_stays_text_and_each_citation_has_its_footnote(read_back):
    page, notes = read_back(BRIEF)
    text = page.text_content()
    for written in (f"Name {HOSTILE}", f"1. Note {HOSTILE}", ": a", "(b) [9]", "Low confidence"):
        assert written in text
    assert text.count(HOSTILE) == 3 and not page.xpath("//img | //code | //br | //a[not(starts-with(@href, '#'))]")
    first, second = "Norvik, Report *one*, 2024-03-05, page 41 (r.pdf)", "Norvik, Second, 2025-03-04, page 7 (r.pdf)"
    assert [notes[link.get("href")[1:]] for link in page.xpath("//sup/a")] == [first, second, second, first, second]
    cells = [cell.text_content().rstrip("[]0123456789") for cell in page.xpath("//th | //td")]
    assert [cells[1], cells[3], cells[5]] == ["Norvik, a | b", "$2 billion", "$2.5 billion"]


def test_a_row_has_its_headings_and_units():
    row = replace(FIRST, text="Sales: 7; 5", context="Results | (In millions) | columns: 2024; 2023")
    written = as_markdown(replace(BRIEF, pins=(pin("quote", evidence=(row,)),))).decode()
    assert "> Sales: 7 (2024); 5 (2023) — Results, In millions[^1]" in written


def test_sentences_that_changed_are_given_whole():
    sides = replace(FIRST, text="Pay in 30 days."), replace(SECOND, text="Pay in 45 days.")
    edit = pin("answer", answer="  Reworded (Fees): Pay in… [1] → …45 days. [2]", evidence=sides)
    assert (
        "- Reworded (Fees): Pay in 30 days.[^1] → Pay in 45 days.[^2]"
        in as_markdown(replace(BRIEF, pins=(edit,))).decode()
    )


def test_word_takes_characters_that_xml_lacks():
    assert "a b" in from_word(replace(BRIEF, name="a\x0eb"))[0].text_content()


def test_many_measures_run_down_and_times_across():
    series = [replace(SERIES[0], measure="sales"), replace(SERIES[0], measure="costs", value=1_603_451_000)]
    assert table_of(series) == [
        ["", "2024"],
        ["Norvik, sales", "$2.5 billion [2]"],
        ["Norvik, costs", "1,603,451,000 USD [2]"],
    ]
