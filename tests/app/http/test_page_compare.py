"""Comparing periods and documents on the page."""

import re

import pytest
from playwright.sync_api import expect

from support.page import PHONE, altered, ask, button, fits, region
from support.web import MARGINS, QUESTION

pytestmark = pytest.mark.browser


def test_a_title_limits_a_question_and_a_comparison(page):
    page.goto(f"/#/ask?question={QUESTION}")
    page.get_by_label("Title contains").fill("2024-q4")
    page.keyboard.press("Enter")
    expect(region(page, "Answer")).to_contain_text(MARGINS["2024-Q4"])
    page.goto("/#/compare")
    page.get_by_label("Title contains").fill("minutes")
    page.keyboard.press("Enter")
    expect(page.get_by_text('with "minutes" in its title')).to_be_visible()


def test_changed_words_are_marked_in_a_comparison(page):
    page.goto("/#/compare")
    edit = region(page, "Wording").locator("li", has_text="operating margin")
    expect(edit.locator("del, ins")).to_have_text(["12.6", "14.9"])
    expect(region(page, "Wording").locator("li", has_text="ordered").first.locator("del")).to_have_text("Halden Marine")
    expect(region(page, "Wording").locator("h3")).to_have_text(["Norvik <i>call</i> 2024-Q4"])
    edit.get_by_role("link", name="2024-Q2").click()
    expect(page.locator("mark")).to_contain_text("12.6%")


def test_a_comparison_says_how_long_a_list_is_that_was_cut(page):
    altered(page, "**/api/diff?*", lambda body: body.update(are_versions=True, totals={"wording": 1620}))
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
    page.get_by_label("Subject", exact=True).fill("r")
    expect(page.locator("datalist option")).to_have_count(1)
    expect(page.locator("datalist option")).to_have_attribute("value", "Norvik")
    for typed, refusal in (("Halden Marine", '"Halden Marine".'), ("Norvic", '"Norvic". Near names: Norvik.')):
        page.goto(f"/#/compare?subject={typed}")
        expect(page.locator(".empty p")).to_have_text(f"No document has the subject {refusal}")


def test_an_answer_leads_to_two_versions_whose_rows_name_their_section(page, library):
    page.set_viewport_size(PHONE)
    ask(page, "What changed in the carrier policy?", library.http)
    expect(region(page, "Answer").locator("del, ins")).to_have_text(["45", "60"])
    page.get_by_role("link", name="Compare: see every change").press("Enter")
    expect(region(page, "Wording").locator(".section")).to_have_text(["Deadlines"])
    button(page, "Documents or versions").press("Enter")
    page.get_by_label("Before", exact=True).select_option(label="2024-01-10 · Carrier policy")
    page.get_by_label("After", exact=True).select_option(label="2024-09-10 · Carrier policy")
    page.get_by_role("button", name="Compare").press("Enter")
    expect(region(page, "Wording").locator("del, ins")).to_have_text(["30", "60"])
    assert fits(page)


def test_two_texts_that_are_not_versions_open_on_values_and_names(page, library):
    page.goto(f"{library.http}/#/compare")
    button(page, "Documents or versions").click()
    before, after = (page.get_by_label(side, exact=True) for side in ("Before", "After"))
    page.get_by_label("Narrow the").fill("carrier")
    expect(after.locator("option")).to_have_count(4)
    after.select_option(label="2024-05-10 · Carrier policy")
    expect(before.locator(":checked")).to_have_text("2024-01-10 · Carrier policy")
    page.get_by_label("Narrow the").fill("handbook")
    before.select_option(label="2024-02-01 · Harbour handbook")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("not versions of one text")).to_be_visible()
    expect(region(page, "Wording")).to_be_hidden()
    page.get_by_text("differences in wording").press("Enter")
    expect(region(page, "Wording")).to_be_visible()


def test_an_opened_row_is_kept_in_the_link(page):
    page.goto("/#/compare")
    region(page, "Names new or rising").locator("summary", has_text="Tessaly Freight").press("Enter")
    page.wait_for_url(re.compile("open="))
    link = page.url
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".change[open] summary")).to_contain_text("Tessaly Freight")
    expect(page.locator(".change[open] summary")).to_be_in_viewport()
