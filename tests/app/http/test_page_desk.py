"""From a store that does not exist to a downloaded brief, in Chromium at a phone's size."""

import docx
import pytest
from playwright.sync_api import expect

from support.page import ask, button, region
from support.servers import Servers
from support.stores import REPORTS, SECRET, holding, write_files
from support.web import MARKUP, RANKING

pytestmark = pytest.mark.browser


def drop(page, path):
    """As a file manager does it, which no script of the page can imitate for a folder."""
    session, data = page.context.new_cdp_session(page), {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 100, "y": 200, "data": data})


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def begin_brief(page, pin, name):
    pin.press("Enter")
    expect(page.get_by_role("dialog", name="Pin to a brief")).to_be_visible()
    page.get_by_label("New brief").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name=name)).to_be_visible()


def test_documents_are_dropped_corrected_built_and_removed(page, tmp_path):
    store, files = tmp_path / "store", {name: text for name, text in REPORTS.items() if "Q2" in name}
    page.set_viewport_size({"width": 375, "height": 700})
    page.on("dialog", lambda dialog: dialog.accept())
    with Servers(tmp_path) as servers:
        server = servers.store(store, "--processes", "1").http
        page.goto(server)
        with page.expect_file_chooser() as chooser:
            button(page, "Choose a folder").press("Enter")
        chooser.value.set_files(write_files(tmp_path / "docs", files | {"film.mp4": "x"}))
        expect(page.locator(".notice")).to_contain_text("docs/film.mp4: It is not a kind of file that is read.")
        drop(page, write_files(tmp_path / "more", {"staff/<b>hiring.txt": "Norvik hired ninety welders."}))
        expect(page.get_by_label("Date of memo-2024-Q2")).to_have_value("2024-Q2")
        expect(page.locator(".footer")).to_contain_text("3 documents to add")
        page.get_by_label("Date of <b>hiring").fill("2024-05-06")
        page.reload()
        expect(page.get_by_label("Date of <b>hiring")).to_have_value("2024-05-06")
        assert fits(page)
        button(page, "Build").press("Enter")
        expect(region(page, "Progress")).to_contain_text("Building")
        expect(page.get_by_role("link", name="Ask a question")).to_be_focused()

        ask(page, f"What is Project {SECRET}?", server)
        begin_brief(page, button(page, "Pin answer"), "Plans")
        page.goto(f"{server}/#/add?correct=yes")
        expect(page.get_by_label("Date of <b>hiring")).to_have_value("2024-05-06")
        page.get_by_label("Date of <b>hiring").fill("2024-06-07")
        button(page, "Remove memo").press("Enter")
        button(page, "Build").press("Enter")
        expect(region(page, "Progress")).to_contain_text("Building")
        meanwhile = page.request.post(f"{server}/api/ask", data={"question": "How many welders were hired?"}).json()
        assert "ninety" in meanwhile["answer"] and meanwhile["evidence"][0]["source"] == "more/staff/<b>hiring.txt"
        expect(page.locator(".notice")).to_contain_text("Corrected 1 document.")
        dates = [one["date"] for one in page.request.get(f"{server}/api/documents").json()]
        assert dates == ["2024-Q2", "2024-06-07"] and not holding(store, "plan to buy")
        page.goto(f"{server}/#/briefs")
        page.get_by_role("link", name="Plans").press("Enter")
        expect(page.locator(".pins")).to_contain_text("is struck from it")


def test_pins_are_ordered_noted_and_downloaded(page):
    page.set_viewport_size({"width": 375, "height": 700})
    ask(page, RANKING)
    begin_brief(page, button(page, "Pin table"), "Margins <i>")
    ask(page, "What does the newsletter template contain?")
    quote = region(page, "Evidence").get_by_role("listitem").filter(has_text=MARKUP).first
    button(quote, "Pin").press("Enter")
    expect(button(quote, "Pinned")).to_be_focused()
    page.get_by_role("link", name="Margins <i>").press("Enter")

    items = page.locator(".pins > li")
    items.nth(1).get_by_label("Note").fill("See <b>this</b>.")
    button(items.nth(1), "Move up").press("Enter")
    expect(button(items.first, "Move up")).to_be_focused()
    button(items.nth(1), "Remove").press("Enter")
    button(page, "Undo").press("Enter")
    expect(button(items.nth(1), "Remove")).to_be_focused()
    page.reload()
    expect(items.first).to_contain_text(MARKUP)
    expect(items.nth(1).locator("table")).to_contain_text("14.9%")
    assert fits(page)

    with page.expect_download() as word:
        button(page, "Download Word").press("Enter")
    document = docx.Document(word.value.path())
    texts = [paragraph.text for paragraph in document.paragraphs]
    assert texts[0] == "Margins <i>" and MARKUP in texts[1] and "See <b>this</b>." in texts and document.tables
    with page.expect_download() as markdown:
        button(page, "Download Markdown").press("Enter")
    assert "[^1]: Norvik \\<i\\>call" in markdown.value.path().read_text()


def test_a_server_that_cannot_keep_or_write_offers_neither_and_says_how(page, troubled):
    ask(page, RANKING, troubled.http)
    expect(region(page, "Answer")).to_contain_text("--state DIR")
    expect(button(page, "Pin")).to_have_count(0)
    for view, advice in (("briefs", "--state DIR"), ("answers", "--state DIR"), ("add", "A federator alone")):
        page.goto(f"{troubled.http}/#/{view}")
        expect(page.locator(".empty")).to_contain_text(advice)
