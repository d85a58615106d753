"""A citation's document, as printed and as text."""

import re

import pytest
from playwright.sync_api import expect

from support.page import PHONE, ask, button, fits, region
from support.web import MARKUP, SALES, annual_report

pytestmark = pytest.mark.browser


def test_a_citation_opens_its_passage_by_keyboard_and_by_link(page):
    ask(page)
    expect(region(page, "Coverage")).to_contain_text("3 periods searched")
    expect(region(page, "Coverage")).to_contain_text("Not indexed: 2024-Q3")
    citation = page.locator(".dated").get_by_role("link").first
    number = int(citation.inner_text())
    quoted = region(page, "Evidence").locator("blockquote").nth(number - 1).text_content()
    citation.press("Enter")
    assert page.locator("mark").text_content() == quoted

    link = page.url
    page.keyboard.press("Escape")
    expect(citation).to_be_focused()
    page.goto("about:blank")
    page.goto(link)
    assert page.locator("mark").text_content() == quoted
    page.goto(re.sub(r"sum=\w+", "sum=0", link))
    expect(page.get_by_role("dialog")).to_contain_text("has changed since it was quoted")


def test_back_does_not_open_a_closed_document_again(page):
    page.goto("/#/periods")
    page.get_by_role("link", name="2024-Q2").click()
    page.get_by_role("link", name="call").click()
    link = page.url
    button(page, "Close").click()
    page.wait_for_url(re.compile("period=2024-Q2$"))
    page.go_back()
    expect(page.get_by_role("heading", name="Periods")).to_be_visible()

    page.goto(link)
    button(page, "Close").click()
    page.wait_for_url(re.compile("period=2024-Q2$"))
    page.go_back()
    expect(page.get_by_role("heading", name="Periods")).to_be_visible()


def test_markup_in_a_document_stays_text(page):
    ask(page, "What does the newsletter template contain in its footer?")
    expect(region(page, "Evidence")).to_contain_text("<b>bold</b>")
    page.locator(".citation").first.click()
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    expect(page.locator(":is(main, dialog) :is(img, b, i)")).to_have_count(0)


def open_hit(page, library, phrase, title):
    page.goto(f"{library.http}/#/grep?phrase={phrase}&title={title}")
    region(page, "Hits").get_by_role("link").first.press("Enter")
    return page.get_by_role("dialog")


def test_a_row_of_a_pdf_is_marked_on_its_printed_page_and_in_its_table(page, library):
    page.set_viewport_size(PHONE)
    reader = open_hit(page, library, "Net sales", "Norvik")
    expect(page.locator("main .cells dt")).to_have_text(["2023", "2022"])
    expect(page.locator("main .cells dd")).to_have_text(["$1,410.5", "$1,385"])
    printed = reader.get_by_role("img", name="Page 2, as printed. Marked: Net sales")
    sheet, marker = printed.bounding_box(), reader.locator(".marker").bounding_box()
    # The row is drawn 596 points from the foot of a page of 842.
    assert (marker["y"] + marker["height"] / 2 - sheet["y"]) / sheet["height"] == pytest.approx(1 - 599 / 842, abs=0.01)
    expect(reader.locator(".marker")).to_be_in_viewport()
    button(page, "Fit the width").press("Enter")
    assert printed.bounding_box()["width"] < PHONE["width"] < sheet["width"]

    button(page, "Next page").press("Enter")
    expect(reader.get_by_role("img", name="Page 3, as printed", exact=True)).to_be_visible()
    button(page, "Back to the quote").press("Enter")
    reader.get_by_role("button", name="Text", exact=True).press("Enter")
    expect(reader.get_by_role("columnheader")).to_have_text(["", "2023", "2022"])
    expect(reader.get_by_role("row", name="Net sales").locator("mark")).to_have_text(
        ["Net sales", "$1,410.5", "$1,385"]
    )
    assert fits(page)


def test_an_original_that_changed_or_is_gone_gives_way_to_the_text(page, library, library_folder):
    original = library_folder / "Okapi annual report 2023.pdf"
    kept = original.read_bytes()
    try:
        original.write_bytes(annual_report("Okapi", ("$ 911", "$ 820")))
        reader = open_hit(page, library, "Net sales", "Okapi")
        expect(reader).to_contain_text("does not say just what the store holds")
        expect(reader.locator("mark").nth(1)).to_have_text(SALES["Okapi"][0].replace(" ", ""))
        original.unlink()
        button(page, "Next page").click()
        expect(reader).to_contain_text("no longer where it was read from")
        expect(reader.get_by_role("img")).to_have_count(0)
    finally:
        original.write_bytes(kept)


def test_a_long_document_has_an_outline_and_a_search_beyond_what_is_drawn(page, library):
    page.set_viewport_size(PHONE)
    reader = open_hit(page, library, "lifeboat", "handbook")
    expect(reader.locator("mark")).to_have_text("Each crew checks its lifeboat 🚤 daily.")
    expect(reader.get_by_role("heading", name="Mooring")).to_have_count(0)
    page.keyboard.press("/")
    page.keyboard.insert_text("BERTH  (east)")
    for count, section in (("1 of 2", "Arrival"), ("2 of 2", "Mooring")):
        page.keyboard.press("Enter")
        expect(reader.get_by_role("status")).to_have_text(count)
        expect(reader.locator(".sought")).to_have_text("berth (east)")
        expect(reader.get_by_role("heading", name=section)).to_be_in_viewport()
    # A cell that is empty does not shift the next one.
    expect(reader.get_by_role("row", name="Barge").locator("td")).to_have_text(["", "40"])
    page.get_by_label("Outline").select_option(label="Arrival")
    expect(reader.get_by_role("heading", name="Arrival")).to_be_in_viewport()


def test_a_row_is_taken_apart_only_where_its_cells_pair_up_with_its_headings(page):
    cases = {
        ("Debt: long term; net: 5; (7)", "Notes | columns: Year: 2024; 2023"): [["2024", "5"], ["2023", "(7)"]],
        ("16%; 5%", "columns: Share; Growth"): [["Share", "16%"], ["Growth", "5%"]],
        ("16% $ 44,538; 5%; 6%", ""): [["", "16% $ 44,538"], ["", "5%"], ["", "6%"]],
        ("Owner: Ada; or Bo; 2024", "columns: Who; When"): None,
        ("Sales rose 5%; costs fell 6%", ""): None,
    }
    page.goto("/#/periods")
    cells = """async ([text, context]) => {
        const row = (await import("./static/parts/rows.js")).quotedRow({ text, context });
        return row ? row.cells.map((cell) => [cell.heading, text.slice(cell.start, cell.end)]) : null;
    }"""
    assert {case: page.evaluate(cells, list(case)) for case in cases} == cases
