"""Figures on the page: the table, the chart and the download."""

import csv
import re

import pytest
from playwright.sync_api import expect

from support.page import PHONE, altered, ask, button, fits, region, saved
from support.web import MARGINS, RANKING

pytestmark = pytest.mark.browser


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


def test_measures_and_subjects_share_a_table_whose_cells_show_what_they_rest_on(page, library):
    page.set_viewport_size(PHONE)
    page.goto(f"{library.http}/#/figures")
    expect(page.get_by_label("Measure", exact=True)).to_be_focused()
    for key in ("net sales", "Tab", "Enter", "net income", "Enter"):
        page.keyboard.insert_text(key) if " " in key else page.keyboard.press(key)
    table = region(page, "Figures").get_by_role("table")
    expect(table.locator("thead th")).to_have_count(4)
    expect(table.locator("thead th").first).to_contain_text("USD millions")
    values = [sorted(row.get_by_role("link").all_inner_texts()) for row in table.locator("tbody tr").all()]
    assert values == [["1,385.0", "820.0", "87", "87"], ["1,410.5", "910.0", "92", "92"]]
    expect(page.locator(".graph .point")).to_have_count(8)
    page.get_by_role("checkbox", name="Okapi, net sales").press("Space")
    expect(page.locator(".graph .point")).to_have_count(6)

    button(page, "About Norvik, net income, 2023").press("Enter")
    grounds = region(page, "What the value rests on")
    expect(grounds).to_be_focused()
    expect(grounds).to_contain_text("Basis: reported. Printed as “Net income”. From 2023-01-01 to 2023-12-31.")
    expect(grounds.get_by_role("row", name="$99M")).to_contain_text("Adjusted net income adjusted")
    assert fits(page)
    table.get_by_role("link", name="1,410.5").press("Enter")
    expect(page.get_by_role("img", name="Marked: Net sales")).to_be_visible()


def test_a_column_is_evenly_rounded_and_no_value_becomes_zero(page):
    cases = [
        ([19e9, 1.25e9], ["USD billions", "19.00", "1.25"]),
        ([32_765e6, 470e6], ["USD millions", "32,765", "470"]),
        ([11_688_713_000, 54_321_987], ["USD millions", "11,688.7", "54.3"]),
        ([2e9, 1_234], ["USD", "2,000,000,000", "1,234"]),
        ([5.375, 5], ["USD", "5.375", "5.000"]),
        ([100 / 3, 0.00042], ["USD", "33.33333", "0.00042"]),
        ([0, 0], ["USD", "0", "0"]),
    ]
    page.goto("/#/periods")
    column = """async (values) => {
        const series = values.map((value, n) => ({ subject: "", measure: "m", unit: "USD", period: `202${n}`, value }));
        const [column] = (await import("./static/parts/series.js")).pivot(series).columns;
        return [column.unit, ...series.map(column.text)];
    }"""
    assert [(values, page.evaluate(column, values)) for values, _ in cases] == cases
