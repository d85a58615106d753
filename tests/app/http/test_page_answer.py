"""Asking on the page, and what can be done with an answer."""

import pytest
from playwright.sync_api import expect

from eragraph import remove
from eragraph.shared.api import queries
from support.model_server import HANG_SECONDS, Response, researching
from support.page import PHONE, altered, ask, button, fits, region, saved
from support.servers import ANY_PORT, Servers, eventually
from support.web import MARGINS, QUESTION, RANKING

pytestmark = pytest.mark.browser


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


def test_ticked_evidence_alone_makes_a_new_answer_whose_saved_row_says_so(page):
    page.goto(saved(page, period="2024", title="call"))
    page.locator(".evidence li", has_text=MARGINS["2024-Q4"]).get_by_role("checkbox").press("Space")
    button(page, "Answer from 1 ticked quote").press("Enter")
    expect(region(page, "Answer")).to_contain_text("Made from 1 ticked quote alone")
    expect(page.locator("blockquote")).to_contain_text(MARGINS["2024-Q4"])
    page.go_back()
    expect(page.locator(".evidence li:has(:checked)")).to_contain_text(MARGINS["2024-Q4"])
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


def test_low_confidence_is_marked_and_mere_passages_are_headed_so(page):
    page.goto(saved(page, "What was Norvik's operating margin in Q2 2024?"))
    expect(region(page, "Answer").get_by_role("heading").first).to_have_text("Answer")
    page.goto(saved(page, "What uptime does the harbour guarantee to its pensioners?"))
    expect(region(page, "Answer").get_by_role("heading").first).to_have_text("Passages low confidence")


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


def test_an_answer_fits_a_narrow_screen(page):
    page.set_viewport_size({"width": 300, "height": 700})
    page.goto(saved(page, RANKING))
    expect(page.locator(".point").first).to_be_visible()
    inner, outer = button(page, "Tick quotes").bounding_box(), region(page, "Evidence").bounding_box()
    assert inner["x"] + inner["width"] < outer["x"] + outer["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 300


def test_the_reading_can_be_changed_and_run_again(page):
    page.set_viewport_size(PHONE)
    page.goto(saved(page, RANKING))
    page.locator("summary", has_text="Figures · “operating margin” · Time: 2024").press("Enter")
    assert fits(page)
    page.get_by_label("Work out").select_option("lowest")
    page.get_by_label("Time", exact=True).press("Enter")
    expect(page.locator(".result strong")).to_contain_text(MARGINS["2024-Q1"])
    page.go_back()
    page.locator("summary", has_text="Understood as").click()
    page.get_by_label("Operation").select_option("grep")
    button(page, "Run").press("Enter")
    expect(region(page, "Counts")).to_contain_text("3 places in 3 of 3 documents")


def test_the_controls_carry_every_field_of_a_query(page):
    """One that they dropped would change the result in silence."""
    page.goto("/#/periods")
    carried = """async (query) => {
        const { valuesOf } = await import("./static/parts/query.js");
        return Object.entries(valuesOf(query)).filter(([, value]) => value).map(([name]) => name).sort();
    }"""
    # The views page through the lists, and have a way of their own to the values that lost.
    theirs = {"limit", "offset", "missing", "candidates"}
    for kind in (
        queries.SearchQuery,
        queries.GrepQuery,
        queries.FiguresQuery,
        queries.TimelineQuery,
        queries.DiffQuery,
    ):
        fields = [own for own in queries.parameters(kind) if own.name not in theirs]
        query = {"operation": kind.operation, **{own.name: "set" for own in fields}}
        assert page.evaluate(carried, query) == sorted(own.public_name for own in fields)


def test_a_models_steps_show_as_they_happen_and_a_follow_up_has_the_earlier_turn(page, modelled, model):
    page.set_viewport_size(PHONE)
    looking = [("grep", {"phrase": "<b>bold</b>"})]
    model.script = researching(looking, Response("", then="hang"))
    ask(page, server=modelled.http)
    expect(page.get_by_role("list", name="Steps")).to_contain_text('eragraph grep "<b>bold</b>"')
    button(page, "Stop").click()
    model.script = researching(looking, "The template has a footer [1].")
    button(page, "Ask again").click()
    expect(region(page, "Answer").locator("summary")).to_have_text("1 step")

    model.script = None
    page.get_by_label("Follow-up").fill("And in its header?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name=QUESTION)).to_be_visible()
    expect(page.get_by_label("Follow-up")).to_be_empty()
    assert QUESTION in model.of_kind("refine")[-1].data and "has a footer" in model.of_kind("refine")[-1].data
    assert fits(page)


def test_a_brief_has_its_footnotes_as_citations(page):
    page.goto(saved(page, "Norvik newsletter template", brief=True))
    text = region(page, "Answer").locator(".prose")
    expect(text.locator(".citation").first).to_be_visible()
    expect(text).to_contain_text("<b>bold</b>")
    expect(text).not_to_contain_text("[^")


def test_signing_in_again_sends_the_question_that_was_typed(page):
    page.route("**/api/answers", lambda route: route.fulfill(status=401), times=1)
    ask(page)
    expect(page.get_by_label("Token")).to_be_focused()
    page.keyboard.insert_text("sesame")
    page.keyboard.press("Enter")
    expect(region(page, "Answer")).to_contain_text(MARGINS["2024-Q2"])
    expect(page.get_by_label("Question")).to_have_value(QUESTION)


def test_a_period_that_came_after_a_saved_answer_is_not_called_out_of_scope(page):
    link = saved(page, period="2024-Q1..2024-Q2")
    altered(page, "**/api/partitions", lambda body: body.append({**body[-1], "period": "2025-Q1"}))
    page.goto(link)
    expect(region(page, "Coverage")).to_contain_text("1 period out of scope")
    expect(region(page, "Coverage")).to_contain_text("Indexed since it was asked: 2025-Q1")
