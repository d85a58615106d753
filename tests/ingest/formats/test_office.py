"""Word, PowerPoint and Excel files as other programs write them, and what they hold besides plain text."""

import io
import zipfile
from datetime import date

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
import xlwt
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE


def saved(document):
    document.save(out := io.BytesIO())
    return out.getvalue()


def edited(data, *changes, parts=None):
    """The package with each pair of texts replaced in every part, and with more parts. None deletes one."""
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(out := io.BytesIO(), "w") as target:
        for name, content in ({name: source.read(name) for name in source.namelist()} | (parts or {})).items():
            for old, new in changes if name not in (parts or ()) else ():
                content = content.replace(old.encode(), new.encode())
            if content is not None:
                target.writestr(name, content)
    return out.getvalue()


BLANK = saved(docx.Document())


def word(body, linked=None):
    """`linked` is the name and content of a part, which the body knows as "more"."""
    changes = [("<w:body>", f"<w:body>{body}")]
    if linked:
        link = f'<Relationship Id="more" Type="x/aFChunk" Target="{linked[0]}"/>'
        changes.append(("</Relationships>", f"{link}</Relationships>"))
    return edited(BLANK, *changes, parts={f"word/{linked[0]}": linked[1]} if linked else None)


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text):
    return f"<w:p>{run(text)}</w:p>"


def table(*rows):
    cells = ("".join(f"<w:tc>{c if c[0] == '<' else paragraph(c)}</w:tc>" for c in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def field(form="", instruction="", result=""):
    mark = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'.format
    return mark("begin", f"<w:ffData>{form}</w:ffData>") + instruction + mark("separate", "") + result + mark("end", "")


def contexts(document):
    return {document.text[block.start : block.end]: block.context for block in document.blocks}


CHOICES = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="North"/><w:listEntry w:val="South"/></w:ddList>'


@pytest.mark.parametrize(
    ("runs", "shown"),
    [
        ('<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>' + run(" 4"), "≤ 4"),
        (run("4 ") + run("W", '<w:rFonts w:ascii="Symbol"/>'), "4 Ω"),
        (
            field("<w:checkBox><w:checked/></w:checkBox>") + run("Yes") + field("<w:checkBox/>") + run("No"),
            "☒ Yes ☐ No",
        ),
        (run("Quay: ") + field(CHOICES), "Quay: South"),
        (run("Pay ") + field(instruction=field(result=run("7")), result=run("40")), "Pay 40"),
        (run("Name: ") + f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>{run('Click here')}</w:sdt>", "Name:"),
        (f"<w:r><w:ruby><w:rt>{run('みなと')}</w:rt><w:rubyBase>{run('港')}</w:rubyBase></w:ruby></w:r>", "港"),
        (run("10") + "".join(run(sign, '<w:vertAlign w:val="superscript"/>') for sign in "-3"), "10^-3"),
        (run("a &lt;b&gt; &amp;amp; c"), "a <b> &amp; c"),
        (
            f"{run('It is ')}<w:r><w:txbxContent>{paragraph('Aside.')}</w:txbxContent></w:r>{run('so.')}",
            "It is so.\n\nAside.",
        ),
    ],
    ids=["symbol", "font", "ticks", "choice", "field", "prompt", "ruby", "power", "markup", "box"],
)
def test_a_paragraph_is_read_as_word_shows_it(one, runs, shown):
    assert one("2024-Q1.docx", word(f"<w:p>{runs}</w:p>")).text == shown


@pytest.mark.parametrize(
    "linked",
    [
        ("a.html", b"<html><head><title>x</title><body><p>Two cranes failed."),
        ("a.mht", b"Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>Two cra=\nnes failed."),
        ("a.txt", b"Two cranes failed."),
        ("a.docx", word(paragraph("Two cranes failed."))),
    ],
    ids=lambda linked: linked[0],
)
def test_an_embedded_file_is_read_in_its_place(one, linked):
    content = word(paragraph("First.") + '<w:altChunk r:id="more"/>' + paragraph("Last."), linked)
    assert one("2024-Q1.docx", content).text == "First.\n\nTwo cranes failed.\n\nLast."


def test_what_word_shows_and_we_pass_over_is_named(read):
    content = word(paragraph("First.") + '<w:altChunk r:id="more"/><w:p><w:OLEObject/></w:p>', ("a.rtf", b"{\\rtf1 x}"))
    assert "embedded documents and embedded objects are not" in read({"2024-Q1.docx": content}).warnings[0]


def test_a_table_within_a_table_keeps_its_rows(one):
    inner = table(("Crane", "Lifts"), ("Old", "410"))
    found = contexts(one("2024-Q1.docx", word(table(("Name", "Status"), ("North", paragraph("Open") + inner)))))
    assert found == {"North: Open": "columns: Name: Status", "Old: 410": "North | columns: Crane: Lifts"}


def test_a_header_is_read_once_and_a_page_number_never(one):
    document = docx.Document()
    document.add_paragraph("The fee is 90.")
    document.sections[0].header.paragraphs[0].text = "Contract K-17"
    document.sections[0].footer.paragraphs[0].text = "Page 1 of 4"
    assert one("2024-Q1.docx", saved(document)).text == "The fee is 90.\n\nContract K-17"


def deck(kind, figures):
    slides = pptx.Presentation()
    slides.slides.add_slide(slides.slide_layouts[6]).shapes.add_chart(kind, 0, 0, 900_000, 900_000, figures)
    return saved(slides)


def lifts(categories):
    figures = CategoryChartData()
    figures.categories = categories
    figures.add_series("Lifts", (410, 385))
    return deck(XL_CHART_TYPE.PIE, figures)


def scatter():
    series = (figures := XyChartData()).add_series("Lifts")
    series.add_data_point(1.5, 410)
    series.add_data_point(3, 385)
    return deck(XL_CHART_TYPE.XY_SCATTER, figures)


@pytest.mark.parametrize(
    ("make", "columns"),
    [
        (lambda: edited(lifts(["North", "South"]), ("c:pieChart", "c:pie3DChart")), "North; South"),
        (lambda: lifts([date(2024, 1, 31), date(2024, 2, 29)]), "2024-01-31; 2024-02-29"),
        (scatter, "1.5; 3"),
    ],
)
def test_a_chart_of_any_kind_gives_its_figures(one, make, columns):
    assert contexts(one("2024-Q1.pptx", make())) == {"Lifts: 410; 385": f"columns: {columns}"}


def test_a_chart_in_word_gives_its_figures(one):
    with zipfile.ZipFile(io.BytesIO(lifts(["North", "South"]))) as slides:
        chart = next(slides.read(name) for name in slides.namelist() if name.startswith("ppt/charts/chart"))
    assert "Lifts: 410; 385" in one("2024-Q1.docx", word('<w:p><chart r:id="more"/></w:p>', ("c.xml", chart))).text


def test_a_slide_of_two_columns_is_read_down_each(one):
    slides = pptx.Presentation()
    texts = ("Cranes", "for it", "it is cheap", "against it", "it is loud")
    for shape, text in zip(slides.slides.add_slide(slides.slide_layouts[4]).placeholders, texts, strict=True):
        shape.text = text
    assert one("2024-Q1.pptx", saved(slides)).text == "\n\n".join(texts)


STRICT = [
    (f"schemas.openxmlformats.org/{name}/2006/", f"purl.oclc.org/ooxml/{name}/")
    for name in ("wordprocessingml", "presentationml", "drawingml", "officeDocument")
]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("docx", lambda: edited(word(paragraph("Lifts: 410")), *STRICT)),
        ("docx", lambda: edited(word(paragraph("Lifts: 410")), parts={"word/styles.xml": None})),
        ("docm", lambda: edited(word(paragraph("Lifts: 410")), ("wordprocessingml.document.main", "macroEnabled"))),
        ("pptx", lambda: edited(lifts(["North", "South"]), *STRICT)),
        ("docx", lambda: lifts(["North", "South"])),
    ],
)
def test_a_file_that_office_opens_is_not_called_damaged(one, name, make):
    assert "Lifts: 410" in one(f"2024-Q1.{name}", make()).text


PRICES = [("Berth", "Old", "Fee"), ("North", 11, 90), ("Gone", 12, 55), ("South", 13, 70)]


def with_hidden(suffix):
    if suffix == "xls":
        sheet = (book := xlwt.Workbook()).add_sheet("One")
        for y, row in enumerate(PRICES):
            for x, value in enumerate(row):
                sheet.write(y, x, value)
        sheet.row(2).hidden = sheet.col(1).hidden = True
        book.add_sheet("Two").visibility = 1
        return saved(book)
    if suffix == "ods":
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
        shut = ' table:visibility="collapse"'
        columns = f"<table:table-column/><table:table-column{shut}/>"
        rows = "".join(
            f"<table:table-row{shut * (y == 2)}>{''.join(map(cell, row))}</table:table-row>"
            for y, row in enumerate(PRICES)
        )
        spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "table", "text"))
        content = (
            f'<office:document {spaces}><table:table table:name="A">{columns}{rows}</table:table></office:document>'
        )
        with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr("content.xml", content)
        return out.getvalue()
    sheet = (book := openpyxl.Workbook()).active
    for row in PRICES:
        sheet.append(row)
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["B"].hidden = True
    book.create_sheet().sheet_state = "hidden"
    return saved(book)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_hidden_cells_are_left_out_and_named(read, suffix):
    reading = read({f"2024-Q1.{suffix}": with_hidden(suffix)})
    assert list(contexts(reading.documents[0])) == ["North: 90", "South: 70"]
    kinds = ("hidden columns", "hidden or filtered rows", *(["hidden sheets"] if suffix != "ods" else []))
    assert all(kind in reading.warnings[0] for kind in kinds)


@pytest.mark.parametrize(("result", "shown"), [("", ""), (0, ""), (180, "; 180"), ("#DIV/0!", "; #DIV/0!")])
def test_a_formula_without_its_result_is_named_and_never_zero(read, result, shown):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ("Berth", "Fee", "Twice"))
        sheet.write_row(1, 0, ("North", 90))
        sheet.write_formula(1, 2, "=B2*2", None, result)
    reading = read({"2024-Q1.xlsx": out.getvalue()})
    assert list(contexts(reading.documents[0])) == [f"North: 90{shown}"]
    assert any("formulas without a result" in warning for warning in reading.warnings) == (not shown)
