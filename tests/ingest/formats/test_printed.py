import io
import zipfile

import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from eragraph.ingest.formats.pdf import read
from eragraph.ingest.formats.pdf.printed import print_page
from eragraph.ingest.read import load_original
from eragraph.shared.errors import InputError, NotFoundError

LINES = ("Notice must be given within 30 days.", "Fees are due in 45 days.", "Notice must be given within 30 days.")


def pdf(*pages, turn=0):
    canvas = Canvas(out := io.BytesIO(), pagesize=(600, 600))
    for lines in pages:
        canvas.setPageRotation(turn)
        for n, line in enumerate(lines):
            canvas.drawString(60, 500 - 100 * n, line)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


@pytest.mark.parametrize("turn", [0, 90])
def test_the_mark_covers_the_ink_of_the_very_sentence_that_was_quoted(turn):
    [body] = read(data := pdf(LINES, turn=turn), None)
    places = []
    for block in body.blocks:
        drawn = print_page(data, 1, body.text, body.blocks, range(block.start, block.end))
        picture, [mark] = Image.open(io.BytesIO(drawn.png)).convert("L"), drawn.marks
        assert picture.crop([round(edge * picture.width) for edge in mark]).getextrema()[0] < 50
        places.append(round(600 * (1 - mark[0] if turn else mark[3]), -2))
    assert places == [100, 200, 300]


def test_a_sentence_that_runs_over_the_page_is_marked_on_both():
    [body] = read(data := pdf(["The tenant keeps the roof and the walls in"], ["good repair. Rent is monthly."]), None)
    quote = range(body.text.index("repair.") + len("repair."))
    [first], [second] = (print_page(data, page, body.text, body.blocks, quote).marks for page in (1, 2))
    assert second[2] - second[0] < 0.12 < 0.3 < first[2] - first[0]


@pytest.mark.parametrize(
    "pages",
    [
        [(LINES[0], "Fees are due in 54 days.", LINES[2])],
        [(LINES[0], "Fees are not due in 45 days.", LINES[2])],
        [(LINES[0], LINES[2])],
        [(*LINES, "Ada Berg was dismissed.")],
        [("Something else altogether.",), LINES],
    ],
    ids=["changed", "negated", "shorter", "has what the store has not", "moved"],
)
def test_a_page_that_differs_from_the_stored_text_is_not_drawn(pages):
    [body] = read(pdf(LINES), None)
    with pytest.raises(NotFoundError, match="does not say just what"):
        print_page(pdf(*pages), 1, body.text, body.blocks, range(0))


def test_a_page_from_which_nothing_is_stored_is_not_drawn():
    [body] = read(pdf(LINES), None)
    with pytest.raises(NotFoundError, match="no text from page 2"):
        print_page(pdf(LINES, ["Ada Berg was dismissed."]), 2, body.text, body.blocks, range(0))


def test_an_original_is_found_within_an_archive_and_an_address_is_not_fetched(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("2024/lease.pdf", data := pdf(LINES))
    assert load_original(f"{tmp_path}/all.zip/2024/lease.pdf") == data
    for location in (f"{tmp_path}/all.zip/lease.pdf", f"{tmp_path}/gone.pdf", "https://lease.invalid/a.pdf", ""):
        with pytest.raises(InputError):
            load_original(location)
