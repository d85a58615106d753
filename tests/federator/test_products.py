"""Grouping and choosing documents by their version numbers, with no store."""

import pytest

from eragraph.federator.query.versions import Catalogue, read_numbers
from eragraph.federator.versions.products import choose, find_products
from eragraph.federator.versions.series import Version, recognise
from eragraph.shared.api.history import Edition
from eragraph.shared.errors import NotFoundError, UsageError
from eragraph.shared.periods import NO_DATE, Calendar

SAME_TEXT = bytes(range(200))


def document(source, title, number="", date=NO_DATE, is_part=False):
    edition = Edition(
        f"{source} {number}", title, "", source, date, "" if is_part else source, not is_part, 0, 1, SAME_TEXT, number
    )
    return Version("undated", edition)


DOCUMENTS = [
    *(
        document(f"d/{part} tillerjs {n}.md", f"Tiller.js: {part}", n)
        for part in ("Ropes", "Sails")
        for n in ("1.10.0", "1.9.0")
    ),
    document("d/Sails tillerjs 2.0.0-rc.1.md", "Tiller.js: Sails", "2.0.0-rc.1"),
    *(document(f"d/Winch release {n}.pdf", f"Winch release {n}", n) for n in ("1.9.0", "3.1", "3.2")),
    *(document("d/anchor/CHANGELOG.md", f"Changelog: {n}", n, is_part=True) for n in ("0.2", "0.1")),
    *(document(f"d/buoy/v{n}/{page}.md", page, n) for page in ("Setup", "Care") for n in ("7", "8")),
]
PRODUCTS = find_products(DOCUMENTS)


def test_products_are_told_apart_wherever_their_numbers_stand():
    described = [product.describe() for product in PRODUCTS]
    assert described == ["Tiller.js 1.9.0, 1.10.0, 2.0.0-rc.1", "Winch 1.9.0, 3.1, 3.2", "anchor 0.1, 0.2", "buoy 7, 8"]


@pytest.mark.parametrize(
    ("choice", "chosen"),
    [
        ("1.9.0", ["Tiller.js 1.9.0", "Winch 1.9.0"]),
        ("tiller v1.9", ["Tiller.js 1.9.0"]),
        ("TillerJS latest", ["Tiller.js 1.10.0"]),
        ("Winch 3.x", ["Winch 3.1, 3.2"]),
        ("winch ..3", ["Winch 1.9.0, 3.1, 3.2"]),
        ("1.9.5..3.1", ["Tiller.js 1.10.0, 2.0.0-rc.1", "Winch 3.1"]),
        ("anchor oldest", ["anchor 0.1"]),
        ("buoy", ["buoy 7, 8"]),
    ],
)
def test_choosing_versions(choice, chosen):
    assert [product.describe() for product in choose(choice, PRODUCTS)] == chosen


def test_a_version_that_is_not_there_is_refused_with_those_that_are():
    with pytest.raises(NotFoundError, match=r"1\.1 is not indexed.*Winch 1\.9\.0, 3\.1, 3\.2"):
        choose("Winch 1.1", PRODUCTS)
    with pytest.raises(UsageError, match="names no version or product"):
        choose("Capstan 1.9.0", PRODUCTS)


def test_manuals_replace_one_another_in_the_order_of_their_numbers_but_release_notes_do_not():
    found = {series.title: [version.number for version in series.versions] for series in recognise(DOCUMENTS)}
    assert found == {
        "Tiller.js: Ropes": ["1.9.0", "1.10.0"],
        "Tiller.js: Sails": ["1.9.0", "1.10.0", "2.0.0-rc.1"],
        "Setup": ["7", "8"],
        "Care": ["7", "8"],
    }


@pytest.mark.parametrize(
    ("name", "count"), [("HALDEN_{}_10K", 0), ("Halden annual report {}", 0), ("Halden terms {}", 1)]
)
def test_reports_of_different_years_are_not_versions(name, count):
    years = [document(f"{name.format(y)}.pdf", name.format(y), date=Calendar().year(y).span) for y in (2021, 2022)]
    assert len(recognise(years)) == count


@pytest.mark.parametrize(
    ("question", "share", "choice"),
    [
        ("What was fixed in Winch 3.1?", 0.1, "3.1"),
        ("What did the advisory say about Winch 3.1?", 0.1, ""),
        ("What was fixed in Winch 9.9?", 0.1, ""),
        ("What was fixed in Winch 9.9?", 1, "9.9"),
        ("Is Python version 3.8 supported?", 1, ""),
        ("What was added after Winch v3.1?", 1, "3.2.."),
        ("Did it start in 3.1 seconds?", 1, ""),
    ],
)
def test_a_number_in_a_question_is_a_version_only_where_the_store_bears_that_out(question, share, choice):
    assert read_numbers(question, Catalogue(PRODUCTS, share)).choice == choice
