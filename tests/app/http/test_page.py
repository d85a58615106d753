"""The web page's main paths, in the Chromium that is on PATH."""

import csv
import re
import shutil

import pytest
from playwright.sync_api import expect

from eragraph import remove
from support.model_server import HANG_SECONDS, Response
from support.page import altered, ask, button, region, saved
from support.servers import ANY_PORT, Servers, eventually
from support.web import MARGINS, MARKUP, QUESTION, RANKING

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
    page.goto(re.sub(r"sum=\w+", "sum=0&page=3", link))
    expect(page.get_by_role("dialog")).to_contain_text("has changed since it was quoted")
    page.goto(f"{link}&page=3")
    expect(page.locator("mark")).to_have_attribute("data-page", "Page 3")


def test_the_range_limits_the_answer_and_a_link_never_asks_by_itself(page, web):
    before = web.get("/api/answers").json()
    page.goto(f"/#/ask?question={QUESTION}")
    expect(page.get_by_label("Question")).to_have_value(QUESTION)
    page.get_by_label("Periods: to").select_option("2024-Q1")
    page.get_by_label("Periods: from").select_option("2024-Q2")
    assert web.get("/api/answers").json() == before
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(region(page, "Answer")).to_contain_text(MARGINS["2024-Q2"])
    expect(region(page, "Answer")).not_to_contain_text(MARGINS["2024-Q1"])


def test_a_period_left_in_the_picker_is_said_to_overrule_the_question(page):
    page.goto("/#/ask?period=2024-Q1&question=What was Norvik's operating margin in Q4 2024?")
    button(page.get_by_role("main"), "Ask").click()
    expect(region(page, "Answer").locator(".prose > p, .notice", has_text="2024-Q4")).to_contain_text("2024-Q1")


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


def test_ticked_evidence_alone_makes_a_new_answer_whose_saved_row_says_so(page):
    page.goto(saved(page, period="2024", title="call"))
    page.locator(".evidence li", has_text=MARGINS["2024-Q4"]).get_by_role("checkbox").press("Space")
    button(page, "Answer from 1 ticked quote").press("Enter")
    expect(region(page, "Answer")).to_contain_text("Made from 1 ticked quote alone")
    expect(page.locator("blockquote")).to_contain_text(MARGINS["2024-Q4"])
    page.get_by_role("link", name="Saved").click()
    expect(page.locator(".rows li").first.locator(".limit")).to_have_text(["2024", "“call”", "1 ticked quote"])


@pytest.mark.parametrize(("kept", "words"), [(1, "Made from 1 of 2 ticked quotes"), (0, "no evidence")])
def test_ticked_quotes_that_are_gone_are_counted_and_there_is_a_way_on(page, web, kept, words):
    held = [quote["id"] for quote in web.post("/api/ask", json={"question": QUESTION}).json()["evidence"]]
    page.goto(saved(page, only=[*held[:kept], "gone"]))
    expect(page.locator(".notice").first).to_contain_text(words)
    button(page, "Ask again without ticks").click()
    expect(page.locator("blockquote")).to_have_count(len(held))


def test_an_answer_says_that_removed_text_was_struck_from_it(page, own_store, tmp_path):
    with Servers(tmp_path) as servers:
        server = servers.store(own_store, "--processes", "1").http
        ask(page, server=server)
        expect(region(page, "Answer")).to_contain_text(MARGINS["2024-Q2"])
        assert remove(own_store, period="2024-Q2").struck_answers == 1
        page.reload()
        expect(region(page, "Answer").locator(".notice").first).to_contain_text("is struck from it")
        expect(region(page, "Answer")).to_contain_text("[removed]")
        expect(page.locator("main")).not_to_contain_text(MARGINS["2024-Q2"])
        page.get_by_role("link", name="Saved").click()
        expect(page.locator(".rows li")).to_contain_text("text struck")


def test_documents_lists_the_other_periods_and_names_the_one_that_is_down(page, troubled):
    page.goto(f"{troubled.http}/#/documents")
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(page.locator("main .notice")).to_contain_text("2024-Q2")


def test_a_double_click_deletes_one_answer_and_that_can_be_undone(page, web):
    _, link = saved(page), saved(page)
    before = web.get("/api/answers").json()
    page.goto("/#/answers")
    button(page, "Delete").first.click()
    # The second click of a double click, late enough to meet the changed button.
    expect(button(page, "Undo")).to_be_visible()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert web.get("/api/answers").json() == before[1:]
    button(page, "Undo").click()
    expect(button(page, "Undo")).to_have_count(0)
    assert web.get("/api/answers").json() == before

    button(page, "Delete").first.dblclick()
    expect(button(page, "Undo")).to_have_count(1)
    page.goto(link)
    expect(page.get_by_text("no such saved answer")).to_be_visible()
    assert web.get("/api/answers").json() == before[1:]


def test_a_result_leads_and_its_chart_opens_sources_and_downloads(page):
    ask(page, RANKING)
    expect(page.locator(".result strong")).to_contain_text(re.compile(r"2024-Q4.*14\.9%"))
    points = region(page, "Figures").locator(".point")
    expect(points).to_have_count(3)
    boxes = [point.bounding_box() for point in points.all()]
    assert boxes[0]["y"] > boxes[1]["y"] > boxes[2]["y"]
    # The missing quarter keeps its column.
    assert boxes[2]["x"] - boxes[1]["x"] == pytest.approx(2 * (boxes[1]["x"] - boxes[0]["x"]), abs=2)
    expect(page.locator(".point.chosen")).to_have_attribute("data-value", "14.9%")
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert {row["period"]: row["value"] + row["unit"] for row in rows} == MARGINS
    assert all(row["value"] in row["text"] for row in rows)
    points.nth(1).click()
    expect(page.locator("mark")).to_contain_text(MARGINS["2024-Q2"])


def test_subjects_are_ranked_in_bars_and_a_formula_stays_text_in_the_download(page):
    figures = [('=HYPERLINK("x")', -2e9, "USD"), ("Norvik;@a", 19e9, "USD"), ("Okapi", 5, "EUR")]

    def several(body):
        points = zip(body["answer"]["series"], figures, strict=True)
        body["answer"]["series"] = [{**point, "subject": s, "value": v, "unit": u} for point, (s, v, u) in points]

    link = saved(page, RANKING)
    altered(page, "**/api/answers/*", several)
    page.goto(link)
    expect(page.locator(".measured .counts")).to_have_text(["$19B", "-$2B"])
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["subject"], row["value"]) for row in rows] == [
        ('\'=HYPERLINK("x")', "-2000000000"),
        ("Norvik;'@a", "19000000000"),
        ("Okapi", "5"),
    ]


def test_low_confidence_is_marked(page):
    page.goto(saved(page))
    expect(region(page, "Answer").get_by_role("heading").first).to_have_text("Answer")
    page.goto(saved(page, "What uptime does the harbour guarantee to its pensioners?"))
    expect(region(page, "Answer").get_by_role("heading").first).to_contain_text("low confidence")


def test_a_title_limits_a_question_and_a_comparison(page):
    page.goto(f"/#/ask?question={QUESTION}")
    page.get_by_label("Title contains").fill("2024-q4")
    page.keyboard.press("Enter")
    expect(region(page, "Answer")).to_contain_text(MARGINS["2024-Q4"])
    page.goto("/#/compare")
    page.get_by_label("Title contains").fill("minutes")
    page.keyboard.press("Enter")
    expect(page.get_by_text('with "minutes" in its title')).to_be_visible()


def test_a_models_markdown_is_set_out_and_its_links_are_not(page, modelled, model):
    written = (
        "## Margins\n\n- It was **reported *twice*** in `calls` [1].\n  * And _again_, as a * b [1].\n\n"
        "| When | Source |\n|---|:-:|\n| then | [1] |\n\nSee <b>this</b> ![chart](missing.png) in snake_case_name [1]."
    )
    model.script = lambda call: written if call.kind == "answer" else None
    ask(page, server=modelled.http)
    text = region(page, "Answer").locator(".prose")
    expect(text.get_by_role("heading")).to_have_text("Margins")
    expect(text.locator(".item p")).to_have_text(["It was reported twice in calls 1.", "And again, as a * b 1."])
    expect(text.locator("strong, em, code")).to_have_text(["reported twice", "twice", "calls", "again"])
    expect(text.locator("th, td")).to_have_text(["When", "Source", "then", "1"])
    expect(text).to_contain_text("<b>this</b> ![chart](missing.png) in snake_case_name")


def test_advice_that_names_a_flag_says_whose_it_is(page, modelled):
    link = page.request.post(f"{modelled.http}/api/answers", data={"question": QUESTION, "token_budget": 1})
    page.goto(modelled.http + link.headers["location"].replace("/api/", "/#/"))
    expect(page.locator(".notice", has_text="--token-budget")).to_contain_text("for whoever starts eragraph")


def test_the_header_learns_of_a_period_that_an_answer_found_down(page, servers, modelled_store, model):
    living, dying = (servers.partition(modelled_store / "partitions" / period) for period in ("2024-Q1", "2024-Q2"))
    flags = ("--http", ANY_PORT, "--embedder-url", model.url, *model.flags)
    page.goto(servers.federator(*flags, members=[living, dying]).http)
    expect(page.locator("#health")).to_have_text("2 periods")
    model.script = lambda call: Response("It was reported [1]. And", then="hang") if call.kind == "answer" else None
    page.get_by_label("Question").fill(QUESTION)
    page.keyboard.press("Enter")
    expect(page.locator(".writing")).to_contain_text("It was reported")
    dying.kill()
    server = page.url.partition("/#")[0]
    eventually(lambda: page.request.get(f"{server}/readyz").json()["status"] == "degraded")
    button(page, "Stop").click()
    expect(page.locator("#health")).to_have_text("1 of 2 periods down")


def test_markup_in_a_document_stays_text(page):
    ask(page, "What does the newsletter template contain in its footer?")
    expect(region(page, "Evidence")).to_contain_text("<b>bold</b>")
    page.locator(".citation").first.click()
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    expect(page.locator(":is(main, dialog) :is(img, b, i)")).to_have_count(0)


def test_a_streaming_answer_survives_a_reload_and_can_be_stopped(page, troubled, stalling):
    ask(page, server=troubled.http)
    expect(page.locator(".writing")).to_contain_text("The margin was reported")
    page.reload()
    expect(page.locator(".writing")).to_contain_text("The margin was reported")
    button(page, "Stop").click()
    expect(page.get_by_text("Stopped before the answer was finished")).to_be_visible()
    assert stalling.of_kind("answer")[0].abandoned.wait(HANG_SECONDS)

    stalling.script = None
    button(page, "Ask again").click()
    expect(region(page, "Coverage")).to_contain_text("1 period failed")
    page.get_by_role("link", name="See each period's health").click()
    expect(page.get_by_role("row", name="2024-Q2")).to_contain_text("down")


def test_a_timeline_leads_to_the_graph_and_its_slider(page):
    page.goto("/#/timeline")
    page.get_by_label("Name").fill("Halden Marine")
    page.keyboard.press("Enter")
    button(page, "2024-Q1").press("End")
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


def test_changed_words_are_marked_in_a_comparison(page):
    page.goto("/#/compare")
    edit = region(page, "Wording").locator("li", has_text="operating margin")
    expect(edit.locator("del, ins")).to_have_text(["12.6", "14.9"])
    expect(region(page, "Wording").locator("li", has_text="ordered").first.locator("del")).to_have_text("Halden Marine")
    expect(region(page, "Wording").locator("h3")).to_have_text(["Norvik <i>call</i> 2024-Q4"])
    edit.get_by_role("link", name="2024-Q2").click()
    expect(page.locator("mark")).to_contain_text("12.6%")


def test_changed_words_are_marked_in_an_answer(page, servers, demo_store, tmp_path):
    server = servers.store(shutil.copytree(demo_store, tmp_path / "store"), "--processes", "1")
    ask(page, "What changed in the refund policy?", server.http)
    expect(region(page, "Answer").locator("del, ins")).to_have_text(["30", "45"])


def test_a_comparison_says_how_long_a_list_is_that_was_cut(page):
    altered(page, "**/api/diff?*", lambda body: body["totals"].update(wording=1620))
    page.goto("/#/compare")
    expect(region(page, "Wording")).to_contain_text(re.compile(r"the first \d+ of 1,620"))


def test_back_finds_a_comparison_as_it_was_left(page):
    page.goto("/#/compare")
    button(region(page, "Wording"), "Show more").click()
    rows = region(page, "Wording").locator("li").count()
    region(page, "Names new or rising").locator("summary", has_text="Tessaly Freight").click()
    chip = page.locator(".change[open] .chip")
    chip.click()
    expect(page.get_by_role("heading", name="Tessaly Freight")).to_be_visible()
    page.go_back()
    expect(chip).to_be_in_viewport()
    expect(region(page, "Wording").locator("li")).to_have_count(rows)


def test_a_comparison_suggests_only_subjects(page):
    page.goto("/#/compare")
    page.get_by_label("Subject").fill("r")
    expect(page.locator("datalist option")).to_have_count(1)
    expect(page.locator("datalist option")).to_have_attribute("value", "Norvik")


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


def test_an_answer_fits_a_narrow_screen(page):
    page.set_viewport_size({"width": 300, "height": 700})
    page.goto(saved(page, RANKING))
    expect(page.locator(".point").first).to_be_visible()
    inner, outer = button(page, "Tick quotes").bounding_box(), region(page, "Evidence").bounding_box()
    assert inner["x"] + inner["width"] < outer["x"] + outer["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 300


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
