import io
import sys

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from eragraph.ingest.formats.pdf.lines import read_lines
from eragraph.ingest.formats.pdf.words import PlacedWord
from eragraph.shared.documents import ROW
from eragraph.shared.errors import InputError

TOPICS = ("turbines", "gearboxes", "winches", "anchors")
TABLE = [
    ("", "2024", "2023"),
    ("Pumps", "$ 1,410", "$ 1,385"),
    ("Valves", "92", "(87)"),
    ("Total sales", "1,502", "1,298"),
]


def report(scanned=(), password=None):
    canvas = Canvas(out := io.BytesIO(), encrypt=password)
    for number, topic in enumerate(TOPICS, 1):
        if number in scanned:
            canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 0, 0, 595, 842)
        else:
            draw_page(canvas, number, topic)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def draw_page(canvas, number, topic):
    canvas.setFont("Helvetica", 10)
    canvas.drawString(72, 810, "Strictly for shareholders")
    canvas.drawString(280, 30, f"Page {number} of 4")
    canvas.drawString(
        72, 700, f"Demand for {topic} rose through the quarter, and the plant that makes the {topic} added a"
    )
    canvas.drawString(72, 688, f"second shift for {topic}.")
    if number == 3:
        canvas.drawString(72, 640, "Net sales by product were as follows (in millions):")
        for row, (label, *cells) in enumerate(TABLE):
            canvas.drawString(72, 610 - 14 * row, label)
            for column, cell in enumerate(cells):
                canvas.drawRightString(380 + 90 * column, 610 - 14 * row, cell)


def blocks(document):
    return {document.text[block.start : block.end]: block for block in document.blocks}


def test_paragraphs_keep_their_pages_and_lose_headers_and_footers(one):
    document = one("2024-Q1.pdf", report())
    pages = {text.split()[2]: block.page for text, block in blocks(document).items() if "added a second shift" in text}
    assert pages == {topic: number for number, topic in enumerate(TOPICS, 1)}
    assert "shareholders" not in document.text and "Page" not in document.text


def test_a_row_is_whole_and_has_its_headings_and_units(one):
    text, row = next(item for item in blocks(one("2024-Q1.pdf", report())).items() if "Valves" in item[0])
    assert (text, row.kind, row.page) == ("Valves: 92; (87)", ROW, 3)
    assert "in millions" in row.context and row.context.endswith("2024; 2023")


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)


def test_a_scanned_page_among_others_is_named(read, without_ocr):
    reading = read({"2024-Q1.pdf": report(scanned=[2])})
    assert "(2)" in reading.warnings[0] and "winches" in reading.documents[0].text


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: report(scanned=[1, 2, 3, 4]), "scanned PDF"),
        (lambda: report(password="secret"), "password"),
        (lambda: report()[:200], "damaged"),
    ],
)
def test_a_pdf_with_nothing_to_read_says_why(read, without_ocr, make, complaint):
    with pytest.raises(InputError, match=complaint):
        read({"2024-Q1.pdf": make()})


def drawn(*pages):
    """Each page is a function that draws on the canvas."""
    canvas = Canvas(out := io.BytesIO())
    for draw in pages:
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def lines(canvas, x, y, texts):
    for n, text in enumerate(texts):
        canvas.drawString(x, y - 12 * n, text)


@pytest.mark.parametrize(("gutter", "hang", "count"), [(24, 0, 8), (24, 4, 8), (8, 0, 8), (24, 0, 2)])
def test_columns_are_read_down_and_then_across(one, gutter, hang, count):
    left = [f"the ferry left the north quay at {n} and came" for n in range(8)]
    right = [f"the barge stayed at the south quay until {n} or" for n in range(count)]

    def draw(canvas):
        start = 72 + canvas.stringWidth(left[0]) + gutter
        lines(canvas, 72, 700, left)
        for n, text in enumerate(right):
            canvas.drawString(start - hang * (n == 3), 700 - 12 * n, text)

    assert one("2024-Q1.pdf", drawn(draw)).text.split() == " ".join(left + right).split()


def test_right_to_left_lines_keep_their_order():
    # The places at which a page shows them: the first word is the rightmost.
    texts = ["שלום", "New", "York", "עולם", "חדש"]
    words = [
        PlacedWord(t, x, 0, x + 28, 12, order=10 * n)
        for n, (t, x) in enumerate(zip(texts, (120, 60, 90, 30, 0), strict=True))
    ]
    assert [line.text for line in read_lines(words)] == [" ".join(texts)]


@pytest.mark.parametrize(("order", "text"), [(5, "half full"), (4, "halffull")])
def test_words_that_touch_are_one_unless_a_space_was_printed(order, text):
    words = [PlacedWord("half", 0, 0, 20, 12, order=0), PlacedWord("full", 20.3, 0, 40, 12, order=order)]
    assert [line.text for line in read_lines(words)] == [text]


def test_a_form_has_its_values(one):
    def draw(canvas):
        canvas.drawString(72, 700, "Amount claimed:")
        canvas.acroForm.textfield(name="amount", value="73 crowns", x=250, y=694, height=18)
        canvas.drawString(90, 650, "Paid in cash")
        canvas.acroForm.checkbox(name="cash", checked=True, x=72, y=648, size=12)

    assert list(blocks(one("2024-Q1.pdf", drawn(draw)))) == ["Amount claimed: 73 crowns", "☒ Paid in cash"]


def test_struck_figures_and_note_marks_are_left_out_and_underlined_words_are_not(one):
    def draw(canvas):
        width = canvas.stringWidth
        canvas.drawString(72, 700, text := "The whole trip takes 3045 days and costs 120")
        canvas.line(72 + width("The whole trip takes "), 703, 72 + width("The whole trip takes 30"), 703)
        canvas.line(72, 698.5, 72 + width("The whole"), 698.5)
        canvas.line(20, 703, 580, 703)
        end = 72 + width(text)
        canvas.drawString(end + 6, 700, "crowns.")
        canvas.setFontSize(6)
        canvas.drawString(end, 704, "1")

    assert one("2024-Q1.pdf", drawn(draw)).text == "The whole trip takes 45 days and costs 120 crowns."


def test_a_date_in_the_margin_is_kept_once_or_wherever_it_changes(read):
    def page(day, topic):
        return lambda canvas: (canvas.drawString(72, 810, day), canvas.drawString(72, 700, f"We sold the {topic}."))

    (same,) = read({"a.pdf": drawn(*(page("3 May 2024", topic) for topic in TOPICS))}).documents
    assert same.text.count("3 May 2024") == 1 and str(same.date.start) == "2024-05-03"
    diary = read({"a.pdf": drawn(*(page(f"{n} May 2024", topic) for n, topic in enumerate(TOPICS, 1)))}).documents
    assert [(d.date.start.day, d.text.split()[-1]) for d in diary] == [(n, f"{t}.") for n, t in enumerate(TOPICS, 1)]


@pytest.mark.parametrize(
    "rows",
    [
        [("Ida Berg", "Chair", "Oslo"), ("Tom Hale", "Clerk", "Hull"), ("Eva Lind", "Member", "Umeå")],
        [("Quay", "Lifts", "Calls"), ("North", "closed", "closed"), ("South", "410", "92"), ("West", "385", "87")],
        [("3 May 2023", "The yard opened"), ("9 June 2023", "A crane came"), ("1 July 2023", "It was sold")],
    ],
)
def test_a_row_of_words_is_not_lost_as_a_header(one, rows):
    def draw(canvas):
        for n, column in enumerate(zip(*rows, strict=True)):
            lines(canvas, 72 + 150 * n, 700, column)

    expected = [f"{label}: {'; '.join(cells)}" for label, *cells in rows if label != "Quay"]
    assert list(blocks(one("2024-Q1.pdf", drawn(draw)))) == expected


@pytest.mark.slow
def test_a_scan_is_read_with_the_ocr_extra(read):
    pytest.importorskip("rapidocr")
    picture = pypdfium2.PdfDocument(report())[0].render(scale=2).to_pil()
    reading = read({"2024-Q1.pdf": drawn(lambda canvas: canvas.drawImage(ImageReader(picture), 0, 0, 595, 842))})
    assert "the turbines added a second shift" in reading.documents[0].text and "OCR" in reading.warnings[0]


def test_a_scan_with_a_stamp_is_named(read, without_ocr):
    def draw(canvas):
        canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 0, 0, 595, 842)
        canvas.drawString(72, 700, "Received at the harbour office by hand")

    assert "scans" in read({"2024-Q1.pdf": drawn(draw)}).warnings[0]


def test_a_strike_within_a_form_object_is_seen(one):
    def draw(canvas):
        canvas.beginForm("part")
        canvas.setFont("Helvetica", 10)
        canvas.drawString(72, 700, "It takes 3045 days.")
        canvas.line(72 + canvas.stringWidth("It takes "), 703, 72 + canvas.stringWidth("It takes 30"), 703)
        canvas.endForm()
        canvas.translate(30, -200)
        canvas.doForm("part")

    assert one("2024-Q1.pdf", drawn(draw)).text == "It takes 45 days."


def test_text_that_nobody_sees_is_left_out_and_comments_are_named(read):
    def draw(canvas):
        canvas.drawString(72, 700, "The fee is 90.")
        canvas.drawString(700, 650, "Off the page.")
        canvas.drawString(72, 600, "Without ink.", mode=3)
        canvas.textAnnotation("Too low", Rect=(10, 10, 30, 30))
        canvas.rect(60, 490, 200, 30, fill=1)
        canvas.setFillColorRGB(1, 1, 1)
        canvas.drawString(72, 550, "White on white.", mode=0)
        canvas.drawString(72, 500, "White on black.")

    reading = read({"2024-Q1.pdf": drawn(draw)})
    assert list(blocks(reading.documents[0])) == ["The fee is 90.", "White on black."]
    assert "invisible words and comments" in reading.warnings[0]


def test_an_attached_file_is_read(read):
    document = pypdfium2.PdfDocument(report())
    document.new_attachment("2024-05-20.txt").set_data(b"The fee is 90.")
    document.save(out := io.BytesIO())
    assert read({"2024-Q1.pdf": out.getvalue()}).documents[1].text == "The fee is 90."


def test_a_level_watermark_does_not_enter_a_line(one):
    def draw(canvas):
        canvas.drawString(72, 700, "The fee for the quay is 90.")
        canvas.setFontSize(60)
        canvas.drawString(100, 680, "DRAFT")

    assert "The fee for the quay is 90." in one("2024-Q1.pdf", drawn(draw)).text


@pytest.mark.parametrize(
    ("place", "is_named"),
    [((72, 200, 450, 300), True), ((72, 200, 120, 60), False), ((0, 450, 595, 392), False)],
    ids=["chart", "logo", "background"],
)
def test_a_large_picture_beside_text_is_named(read, place, is_named):
    def draw(canvas):
        canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), *place)
        draw_page(canvas, 1, "winches")

    warnings = read({"2024-Q1.pdf": drawn(draw)}).warnings
    assert [warning.rpartition(": ")[2] for warning in warnings] == ["its pictures are not read."] * is_named
