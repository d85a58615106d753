"""Text is read as a reader sees it: with its structure and formats, and without what is struck out."""

import io
import zipfile

import docx
import openpyxl
import pptx
import pytest
import xlwt
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from eragraph.ingest.text import formatted


def saved(document):
    document.save(out := io.BytesIO())
    return out.getvalue()


def contexts(document):
    return {document.text[block.start : block.end].lstrip("- "): block.context for block in document.blocks}


def word_list():
    document = docx.Document()
    document.add_paragraph("We discussed:")
    for text, style in (("Crane 7", "List Bullet"), ("It was sold", "List Bullet 2"), ("Fees", "List Bullet")):
        document.add_paragraph(text, style)
    document.add_paragraph("The meeting then closed.")
    return saved(document)


TYPED_LIST = "We discussed:\n\n- Crane 7\n    - It was sold\n- Fees\n\nThe meeting then closed."


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("md", TYPED_LIST),
        ("txt", TYPED_LIST),
        ("eml", f"Date: 3 Jan 2024 10:00 +0000\n\n{TYPED_LIST}"),
        ("html", "<p>We discussed:<ul><li>Crane 7<ul><li>It was sold</ul><li>Fees</ul><p>The meeting then closed."),
        ("docx", word_list()),
    ],
    ids=lambda value: value if len(value) < 5 else "",
)
def test_an_item_keeps_its_parent_and_a_list_its_opening(one, suffix, content):
    found = contexts(one(f"2024-Q1.{suffix}", content))
    assert found["It was sold"] == "We discussed > Crane 7"
    assert (found["Fees"], found["The meeting then closed."]) == ("We discussed", "")


def test_typed_clauses_nest_by_their_numbers(one):
    text = "4. Fees\n\n4.1 Fees are due monthly. Late ones double.\n\n(a) by card;\n\n(b) in cash."
    text += "\n\n5. Term\n\nIt runs a year."
    found = contexts(one("2024-Q1.txt", text))
    assert found["4.1 Fees are due monthly. Late ones double."] == "4. Fees > 4.1"
    assert found["(b) in cash."] == "4. Fees > 4.1 Fees are due monthly. Late ones double."
    assert found["It runs a year."] == "5. Term"


def test_automatic_numbers_are_written_out(one):
    document = docx.Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{pattern}"/></w:lvl>'
        for n, (style, pattern) in enumerate((("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)")))
    )
    numbering = document.part.numbering_part.element
    numbering.insert(0, parse_xml(f'<w:abstractNum {nsdecls("w")} w:abstractNumId="77">{levels}</w:abstractNum>'))
    instance = numbering.add_num(77).numId
    for depth in (0, 1, 2, 2, 0, 1):
        mark = document.add_paragraph("Text.")._p.get_or_add_pPr().get_or_add_numPr()
        mark.get_or_add_ilvl().val, mark.get_or_add_numId().val = depth, instance
    assert one("2024-Q1.docx", saved(document)).text.split()[::2] == ["1.", "1.1", "(i)", "(ii)", "2.", "2.1"]
    assert one("2024-Q1.html", '<ol type="a" start="3"><li>Fees<li>Term</ol>').text == "c. Fees\n\nd. Term"


RUNS = [
    ("It takes ", ""),
    ("30", "strike"),
    ("45 days, for $120", ""),
    ("1", "superscript"),
    (" per m", ""),
    ("2", "superscript"),
]


def word_runs():
    document = docx.Document()
    paragraph = document.add_paragraph()
    for text, look in RUNS:
        setattr(paragraph.add_run(text).font, look or "italic", True)
    return saved(document)


def slide_runs():
    deck = pptx.Presentation()
    paragraph = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame.paragraphs[0]
    for text, look in RUNS:
        (run := paragraph.add_run()).text = text
        run.font._element.set(
            *{"strike": ("strike", "sngStrike"), "superscript": ("baseline", "30000")}.get(look, ("i", "1"))
        )
    return saved(deck)


def cell_runs():
    book = openpyxl.Workbook()
    fonts = {"strike": InlineFont(strike=True), "superscript": InlineFont(vertAlign="superscript"), "": InlineFont()}
    book.active["A1"], book.active["A2"] = "text", CellRichText([TextBlock(fonts[look], text) for text, look in RUNS])
    return saved(book)


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("docx", word_runs()),
        ("pptx", slide_runs()),
        ("xlsx", cell_runs()),
        ("md", "It takes ~~30~~45 days, for $120<sup>1</sup> per m<sup>2</sup>"),
        ("html", 'It takes <del>30</del><ins>45</ins> days, for $120<sup><a href="#n">1</a></sup> per m<sup>2</sup>'),
        (
            "html",
            "<style>.x{text-decoration:line-through} .up{vertical-align:super}</style>"
            '<p>It takes <span class="x">30</span>45 days, for $120<span class="up">1</span> per m<sup>2</sup>',
        ),
    ],
    ids=lambda value: value if len(value) < 5 else "",
)
def test_struck_text_and_note_marks_do_not_fuse_with_figures(one, suffix, content):
    assert one(f"2024-Q1.{suffix}", content).text == "It takes 45 days, for $120 per m²"


def test_markdown_keeps_what_only_looks_like_markup(one):
    text = "It takes 3~5 days, or ~7~ at most, for Vec<Item> and 10^6 rows."
    assert one("2024-Q1.md", text.replace("^6", "<sup>6</sup>")).text == text


def test_equations_are_kept(one):
    document = docx.Document()
    run = "<m:r><m:t>{}</m:t></m:r>".format
    fraction = f"<m:f><m:num>{run('a+1')}</m:num><m:den>{run('2')}</m:den></m:f>"
    document.add_paragraph("It is ")._p.append(parse_xml(f"<m:oMath {nsdecls('m')}>{fraction}</m:oMath>"))
    page = "It is <math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>"
    assert one("2024-Q1.docx", saved(document)).text == one("2024-Q1.html", page).text == "It is (a+1)/2"


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.185, "0.0%", "18.5%"),
        (0.125, "0%", "13%"),
        (-0.05, "0.00%", "-5.00%"),
        (1200, '"$"#,##0', "$1,200"),
        (1200.5, "#,##0.00\\ [$€-407]", "1,200.50 €"),
        (-1200, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$(1,200)"),
        (-3, "[$£-809]#,##0.00;[Red]\\-[$£-809]#,##0.00", "-£3.00"),
        (3_400_000, '0.0,,"m"', "3.4m"),
        (2.5, '0.##" kg"', "2.5 kg"),
        (2024, "#,##0", "2024"),
        (1.25, "General", "1.25"),
        (2, '0.##" kg"', "2.0 kg"),
        (-1200, '"$"#,##0.00;[Red]"$"#,##0.00', "-$1,200.00"),
        (45_000, '[>=1000000]$0.0,,"M";[>=1000]$0.0,"K";$0', "$45.0K"),
        (-45, '[>=1000000]$0.0,,"M";[>=1000]$0.0,"K";$0', "-$45"),
        (1200, '[$-409]#,##0" EUR"', "1,200 EUR"),
        (1_234_567, "#,##0,", "1,235"),
        (45_000, '0.0,,"m"', "45000"),
        (7, "0 mm", "7"),
        (417, "00000", "00417"),
        (0.256, "0.00", "0.256"),
        (3, '0" days"', "3 days"),
        (1.5, "[h]:mm", "36:00"),
        (45_351, "[$-409]mmm\\-yy;@", "2024-02-29"),
        (1e300, "0.00E+00", "1e+300"),
    ],
)
def test_a_number_is_written_as_its_format_shows_it(value, code, shown):
    assert formatted(value, code) == shown


def workbook(suffix):
    if suffix == "xlsx":
        book = openpyxl.Workbook()
        for row in (["date", "margin"], ["2024-01-05", 0.185]):
            book.active.append(row)
        book.active["B2"].number_format = "0.0%"
        return saved(book)
    if suffix == "xls":
        sheet = (book := xlwt.Workbook()).add_sheet("One")
        for y, x, value in ((0, 0, "date"), (0, 1, "margin"), (1, 0, "2024-01-05"), (1, 1, 0.185)):
            sheet.write(y, x, value, xlwt.easyxf(num_format_str="0.0%"))
        return saved(book)
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    share = text("18.5%").replace('"string"', '"percentage" office:value="0.185"')
    rows = "".join(
        f"<table:table-row>{row}</table:table-row>"
        for row in (text("date") + text("margin"), text("2024-01-05") + share)
    )
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="One">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:document-content {spaces}>{table}</office:document-content>")
    return out.getvalue()


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_cell_is_read_as_it_is_shown(one, suffix):
    assert one(f"a.{suffix}", workbook(suffix)).text == "margin: 18.5%"


def test_a_first_row_of_words_is_a_header_only_if_it_looks_like_one(one):
    def rows(*cells):
        return contexts(one("2024-Q1.html", "<table>" + "".join(f"<tr><td>{a}<td>{b}" for a, b in cells)))

    people = [("Chair", "Ida Berg"), ("Secretary", "Tom Hale")]
    assert rows(*people) == {"Chair: Ida Berg": "", "Secretary: Tom Hale": ""}
    assert rows(("Role", "Name"), *people)["Chair: Ida Berg"] == "columns: Role: Name"
    assert rows(("<b>Post</b>", "<b>Held by</b>"), *people)["Chair: Ida Berg"] == "columns: Post: Held by"


def test_slides_have_numbers_notes_tables_and_charts(read):
    deck = pptx.Presentation()
    cover, slide, hidden = (deck.slides.add_slide(deck.slide_layouts[n]) for n in (0, 1, 1))
    cover.shapes.title.text, cover.placeholders[1].text = "Harbour review", "20 May 2024"
    slide.shapes.title.text, slide.placeholders[1].text = "Cranes", "Crane 7\nIt was sold"
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    slide.notes_slide.notes_text_frame.text = "The buyer is Danish."
    table = slide.shapes.add_table(2, 2, 0, 5_000_000, 900_000, 900_000).table
    for cell, text in zip(table.iter_cells(), ("Quay", "Lifts", "North", "410"), strict=True):
        cell.text = text
    figures = CategoryChartData(number_format="0%")
    figures.categories = ["April", "May"]
    figures.add_series("In use", (0.5, 0.75))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 6_000_000, 900_000, 900_000, figures)
    hidden.shapes.title.text = "Spare"
    hidden.element.set("show", "0")
    reading = read({"deck.pptx": saved(deck)})
    (document,) = reading.documents
    assert (document.title, str(document.date.start)) == ("Harbour review", "2024-05-20")
    assert {document.text[b.start : b.end]: b.context for b in document.blocks if b.page == 2} == {
        "Cranes": "",
        "Crane 7": "Cranes",
        "It was sold": "Cranes > Crane 7",
        "North: 410": "Cranes | columns: Quay: Lifts",
        "In use: 50%; 75%": "Cranes | columns: April; May",
        "The buyer is Danish.": "Cranes > Notes",
    }
    assert "Spare" not in document.text and "hidden slides are not read (3)" in reading.warnings[0]


def test_a_markdown_footnote_is_kept_without_its_mark(one):
    assert one("2024-Q1.md", "It cost 10[^2] crowns.\n\n[^2]: Unaudited.").text == "It cost 10 crowns.\n\nUnaudited."


def test_a_long_parent_keeps_the_number_that_it_ends_in(one):
    document = one("2024-Q1.md", f"- {'Mend the crane ' * 10}[#812](https://example.com)\n  - Deferred")
    assert contexts(document)["Deferred"].endswith("… #812")


def test_a_bare_title_stands_under_the_underlined_one_and_directives_are_not_searched(one):
    said = "The north pier was mended after the storms of the winter."
    document = one("2024-Q1.rst", f".. _top:\n\nVersion 2\n---------\n\nRepairs\n\n{said}")
    assert contexts(document) == {"Version 2": "", "Repairs": "Version 2", said: "Version 2 > Repairs"}


def test_a_list_of_names_is_one_statement(one):
    document = one(
        "2024-Q1.md", "## Present\n\n- Ida van Berg @ida (chair)\n- Tom Hale\n- Eva\n- Nobody else came\n- Fees"
    )
    assert contexts(document) == {
        "Present": "",
        **dict.fromkeys(("Ida van Berg @ida (chair); Tom Hale; Eva", "Nobody else came", "Fees"), "Present"),
    }


def test_a_speaker_hides_neither_the_section_nor_a_parent(one):
    minutes = (
        "## Fees\n\nIda: I proposed a rise.\n\nProposed: Ten crowns.\n\nTom: Two things.\n\n"
        "- Ferries pay\n  - Not yet\n\nIda: Good."
    )
    assert contexts(one("2024-Q1.md", minutes)) == {
        "Fees": "",
        "I proposed a rise.": "Fees > Ida",
        "Proposed: Ten crowns.": "Fees",
        "Two things.": "Fees > Tom",
        "Ferries pay": "Fees",
        "Not yet": "Fees > Ferries pay",
        "Good.": "Fees > Ida",
    }


def test_comments_in_word_are_named_as_not_read(read):
    document = docx.Document()
    document.add_comment(document.add_paragraph("The fee is 90.").runs, "Too low")
    assert "comments are not read" in read({"2024-Q1.docx": saved(document)}).warnings[0]


def test_the_raised_cents_of_a_price_are_no_note(one):
    page = "<p>A ticket is $19<sup>99</sup>, or $15<sup>12</sup> for members.</p>"
    assert one("2024-Q1.html", page).text == "A ticket is $19.99, or $15 for members."


@pytest.mark.parametrize("units", ["($000)", "(US$m)", "(EUR m)", "(in €m, except per share)"])
def test_short_units_above_a_table_hold_for_its_rows(one, units):
    document = one("2024-Q1.md", f"## Results\n\n{units}\n\n| | 2024 | 2023 |\n|---|---|---|\n| Towage | 47 | 42 |\n")
    assert units in document.blocks[-1].context
