"""The page's other views, and its frame."""

import os
import re
import signal

import pytest
from playwright.sync_api import expect

from support.page import PHONE, altered, button, fits, region
from support.servers import ANY_PORT, eventually
from support.web import MARGINS

pytestmark = pytest.mark.browser


def test_documents_lists_the_other_periods_and_names_the_one_that_is_down(page, troubled):
    page.goto(f"{troubled.http}/#/documents")
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(page.locator("main .notice")).to_contain_text("2024-Q2")


def test_a_timeline_leads_to_the_graph_and_its_slider(page):
    page.goto("/#/timeline")
    page.get_by_label("Name").fill("Halden Marine")
    page.keyboard.press("Enter")
    expect(page.locator(".key")).to_contain_text("Passages that mention it")
    button(page, "2024-Q1: 12 passages").press("End")
    expect(button(page, "2024-Q4: Not mentioned")).to_be_focused()
    page.reload()
    expect(button(page, "2024-Q4")).to_have_attribute("aria-pressed", "true")

    page.get_by_role("link", name="Bergen Harbour").first.click()
    expect(page.get_by_role("heading", name="Bergen Harbour")).to_be_visible()
    page.get_by_role("navigation").get_by_role("link", name="Graph").click()
    page.get_by_role("slider").press("ArrowLeft")
    expect(button(page, "Halden Marine")).to_have_count(0)
    button(page, "Tessaly Freight (new)").click()
    page.reload()
    expect(page.get_by_role("heading", name="Bergen Harbour and Tessaly Freight")).to_be_visible()
    expect(page.locator("output")).to_have_text("2024-Q4")


def test_the_graph_keeps_a_linked_year_and_its_period_for_another_name(page):
    page.goto("/#/graph?name=Bergen Harbour&period=2024-H1")
    expect(button(page, "Halden Marine")).to_be_visible()
    expect(button(page, "Tessaly Freight")).to_have_count(0)
    expect(page.locator("output")).to_have_text("2024-H1")
    expect(page.locator(".key")).to_contain_text("Two neighbours that are related too")
    page.get_by_role("slider").press("Home")
    page.get_by_label("Name").fill("Halden Marine")
    page.keyboard.press("Enter")
    expect(page.locator(".hub")).to_have_text("Halden Marine")
    expect(page.locator("output")).to_have_text("2024-Q1")


@pytest.mark.parametrize("built", ["plain", "modelled"])
def test_the_four_views_of_change_lead_to_their_sources(page, built, request):
    server = request.getfixturevalue(built).http

    def opens(quotes, words):
        quotes.locator("figcaption a").first.click()
        expect(page.locator("mark")).to_contain_text(words)
        button(page, "Close").click()
        page.wait_for_url(lambda url: "doc=" not in url)

    page.goto(f"{server}/#/timeline?name=Halden Marine")
    expect(button(page, "2024-Q4: Not mentioned")).to_be_visible()
    opens(page.locator(".detail"), "Halden Marine")
    page.goto(f"{server}/#/graph?name=Bergen Harbour&period=2024-Q4")
    button(page, "Tessaly Freight (new)").click()
    opens(page.locator(".relation"), "Tessaly Freight")
    page.goto(f"{server}/#/themes")
    page.locator(".lane summary").first.press("Enter")
    opens(page.locator(".lane[open]"), re.compile("Halden|Tessaly|Bergen|Norvik"))
    page.goto(f"{server}/#/compare")
    page.wait_for_url(re.compile("before=2024-Q2&after=2024-Q4"))
    expect(region(page, "Names gone or falling")).to_contain_text("Halden Marine")
    region(page, "Names new or rising").locator("summary", has_text="Tessaly Freight").click()
    opens(page.locator(".change[open]"), "Tessaly Freight")


def test_a_linked_theme_opens_in_sight(page):
    page.set_viewport_size({"width": 600, "height": 250})
    page.goto("/#/themes")
    page.locator(".lane summary").last.press("Enter")
    page.wait_for_url(re.compile("thread="))
    link = page.url
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".lane[open] summary")).to_be_in_viewport()


def test_choosing_a_period_lists_its_documents_at_once(page):
    page.goto("/#/documents")
    expect(page.get_by_role("status").filter(has_text="3 documents")).to_be_visible()
    page.get_by_label("Period").select_option("2024-Q2")
    expect(page.locator("tbody a")).to_have_text(["Norvik <i>call</i> 2024-Q2"])


def test_the_api_can_be_tried_from_its_docs(page):
    page.goto("/docs")
    route = page.locator(".route", has_text="/api/partitions")
    route.locator("summary").first.click()
    route.get_by_role("button", name="Send").click()
    expect(route.locator("pre")).to_contain_text('"period": "2024-Q1"')


@pytest.mark.parametrize(
    ("view", "drawn"),
    [
        ("ask", ".example"),
        ("timeline?name=Norvik", ".column"),
        ("graph?name=Bergen Harbour", ".node"),
        ("themes", ".lane"),
        ("compare", ".change"),
        ("documents", "td"),
        ("periods", "td"),
        ("api", ".route"),
    ],
)
def test_every_view_fits_a_narrow_screen(page, view, drawn):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"/#/{view}")
    expect(page.locator(drawn).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    cut = "names => names.filter((name) => name.scrollWidth > name.clientWidth).map((name) => name.textContent)"
    assert page.locator(".name, .node").evaluate_all(cut) == []


def test_a_long_timeline_scrolls_on_a_narrow_screen_and_its_bars_can_be_touched(page):
    page.set_viewport_size({"width": 340, "height": 1200})
    altered(page, "**/api/timeline?*", lambda body: body.update(periods=body["periods"] * 14))
    page.goto("/#/timeline?name=Tessaly Freight")
    chosen = page.locator(".column[aria-pressed=true]")
    expect(chosen).to_be_in_viewport()
    assert chosen.bounding_box()["width"] >= 24


@pytest.mark.parametrize(
    ("view", "words"),
    [
        ("nowhere", "There is no such view"),
        ("timeline?name=Nobody", "Not found"),
        ("themes?period=spring", "is not a period"),
        ("documents?filter=nothing", "No documents match"),
        ("documents?doc=none", "Not found"),
        ("answers/0612ab", "The link may have been cut off"),
        ("compare?before=2024-Q4&after=2024-Q1", "2024-Q4 is later than 2024-Q1"),
        ("compare?before=2024-Q1..2024-Q2&after=2024-Q2..2024-Q4", "overlap"),
    ],
)
def test_a_bad_link_explains_itself(page, view, words):
    page.goto(f"/#/{view}")
    expect(page.get_by_text(words)).to_be_visible()


def test_a_lost_connection_can_be_tried_again(page):
    page.route("**/api/partitions", lambda route: route.abort(), times=1)
    page.goto("/#/periods")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    button(page, "Try again").click()
    expect(page.get_by_text("3 of 3")).to_be_visible()


def test_signing_in_to_a_server_with_nothing_indexed(page, servers, tmp_path):
    (tmp_path / "members").touch()
    server = servers.federator("--http", ANY_PORT, "--members", tmp_path / "members", env={"ERAGRAPH_TOKEN": "sesame"})
    page.goto(server.http)
    for token, words in (("wrong", "That token was refused"), ("sesame", "Nothing is indexed yet")):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text(words)).to_be_visible()


def test_exact_search_counts_by_period_and_lists_every_hit_in_order(page):
    page.set_viewport_size(PHONE)
    page.goto("/#/grep")
    expect(page.get_by_label("Phrase", exact=True)).to_be_focused()
    for key in ("bergen harbour", "Tab", "Enter", "operating margin", "Tab", "Enter", "halden marine", "Enter"):
        page.keyboard.insert_text(key) if " " in key else page.keyboard.press(key)
    expect(region(page, "Counts")).to_contain_text("63 places in 3 of 3 documents")
    periods = region(page, "Hits").locator(".period")
    expect(periods).to_have_text([period for period in MARGINS for _ in range(13)])
    expect(page.locator(".hit").first).to_have_text("operating margin")
    assert fits(page)
    button(page, "2024-Q1: 25 places in 1 document").press("End")
    expect(periods).to_have_text(["2024-Q4"] * 13)
    page.reload()
    expect(periods).to_have_text(["2024-Q4"] * 13)

    page.get_by_label("Operation").select_option("search")
    button(page, "Search").press("Enter")
    expect(region(page, "Passages")).to_contain_text("Bergen Harbour")


def test_exact_search_goes_on_to_the_last_hit(page, library):
    page.goto(f"{library.http}/#/grep?phrase=inspected")
    hits = region(page, "Hits").locator("li")
    expect(hits).to_have_count(50)
    button(page, "Show more").press("Enter")
    expect(hits).to_have_count(100)
    expect(hits.nth(50).get_by_role("link")).to_be_focused()
    expect(hits.nth(50)).to_contain_text("Bollard 50 ")


def test_an_edge_that_rests_on_we_says_so(page, library):
    page.goto(f"{library.http}/#/graph?name=Norvik")
    button(page, "Skarvik Shipping").click()
    expect(page.locator(".relation")).to_contain_text("This rests on “We”, which is taken to mean Norvik")


def test_the_period_picker_has_room_for_its_words(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto("/#/ask")
    cut = """(list) => {
        const whole = list.parentElement.appendChild(list.cloneNode(true));
        whole.style.cssText = "position: absolute; width: auto; min-width: 0";
        return whole.offsetWidth - list.offsetWidth;
    }"""
    assert page.get_by_label("Periods: from").evaluate(cut) <= 0


def test_under_serve_a_dead_period_is_said_to_be_restarting(page, library):
    def status():
        return page.request.get(f"{library.http}/readyz").status

    # The supervisor is held still, so that the federator is the first to notice.
    child = next(pid for name, pid in library.children().items() if name != "federator")
    library.freeze()
    try:
        os.kill(child, signal.SIGKILL)
        eventually(lambda: status() == 503)
        page.goto(f"{library.http}/#/periods")
        expect(page.get_by_role("row", name="2024-Q1")).to_contain_text("It is being started again.")
    finally:
        library.thaw()
    eventually(lambda: page.request.get(f"{library.http}/readyz").json().get("status") == "ok")
