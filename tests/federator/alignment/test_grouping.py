from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.shared.api.partition import EntityInfo
from support.listings import aligned, entity, groups, phrase, subject

CREW = ("Ida Berg", "Seaspray")


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (entity("Norvik Marine Ltd."), entity("NORVIK MARINE"), "legal form"),
        (entity("Nor-Vik"), entity("NorVik"), "punctuation"),
        (entity("诺维科技有限公司"), entity("诺维科技"), "legal form"),
        (phrase("fuel cells"), phrase("fuel cell"), "number"),
        (entity("Fuel Cells"), phrase("fuel cell"), "case"),
        (entity("Harbour Safety Board", acronym="HSB"), entity("HSB"), "2001 defines the acronym"),
        (entity("net asset value", "concept", acronym="NAV"), entity("NAV"), "defines the acronym"),
        (entity("刘备", "person", alias="玄德"), entity("玄德"), "another name"),
        (subject("Halden"), subject("Norvik", former="Halden Inc"), "former name"),
        (subject("Halden", later="Norvik"), subject("Norvik plc"), "renamed"),
        (subject("Norvik"), subject("Norvik Shipyards, Inc."), "only longer form"),
        (subject("NMS"), subject("Norvik Marine Systems"), "only longer form"),
        (subject("Norvik"), entity("Norvik Marine, Inc."), "only longer form"),
        (entity("Norvik"), entity("Norvik Technologies"), "only longer form"),
        (entity("诺维"), entity("诺维科技集团"), "only longer form"),
        (entity("Norvik"), subject("Norvik Marine"), "only longer form"),
        (entity("Berg", beside=["Norvik"]), entity("Ida Berg", "person", beside=["Norvik"]), "contexts agree"),
        (
            entity("Ida", "person", beside=["Norvik"]),
            entity("Ida Berg", "person", beside=["Norvik"], forms=["Ida"]),
            "agree",
        ),
        (entity("Ida K. Berg", "person"), entity("Ida Berg", "person"), "minor word"),
        (subject("Hale & Dorn Svcs Group"), subject("Hale Dorn Services"), "abbreviation"),
        (subject("Norvik Consol. Shpyds"), subject("Norvik Consolidated Shipyards"), "abbreviation"),
        (subject("Hale (Ida) & Co"), subject("Ida Hale"), "minor word"),
        (subject("Dorn"), subject("J. M. Dorn Corp"), "minor word"),
        (subject("NorvikHoldings"), subject("Norvik"), "minor word"),
        (subject("Norvik Rope & Can"), subject("Norvik Rope & Canvas"), "abbreviation"),
        (entity("Velmark Harbour Safety Board"), entity("VHSB"), "initials"),
        (entity("Harbour Safety Board", "organization", forms=["HSB"]), entity("HSB"), "shorten its name"),
        (entity("Halversen", topic=1, beside=CREW), entity("Halverson", topic=1, beside=CREW), "near names"),
        (entity("Norvik Marine", beside=CREW), entity("Norvik Shipping", beside=CREW), "near names"),
        (entity("ROVs"), entity("ROV"), "number"),
        (entity("Norvik Cargo Planner"), entity("Norvik CP", beside=["Norvik Cargo Planner"]), "initials"),
        (entity("Norvik 360"), entity("N360"), "initials"),
        (subject("Bank of New Velmark Dorn"), subject("BNV Dorn"), "initials"),
        (subject("Dorn J&M"), subject("J&M Dorn"), "minor word"),
        (subject("Norvik Rp & Cnvs"), subject("Norvik Rope & Canvas"), "abbreviation"),
        (entity("Norvik Dorn", "organization", topic=1), entity("Norvik", topic=1), "contexts agree"),
        (entity("Ida Berg", "person", topic=1), entity("IDA BERG", "geo", topic=1), "case"),
    ],
    ids=lambda value: value.name if isinstance(value, EntityInfo) else "",
)
def test_joined_with_a_reason(first: EntityInfo, second: EntityInfo, reason: str) -> None:
    [found] = aligned([first], [second]).entities()
    [join] = found.joins
    assert {join.first, join.second} == {first.name, second.name}
    assert reason in join.reason


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (entity("Jordan", "person"), entity("Jordan", "geo")),
        (entity("Ann Lee", "person", topic=1, beside=["Norvik"]), entity("Ann Lee", "person", topic=2)),
        (subject("Anchor"), phrase("anchor")),
        (entity("N&H"), entity("NAH")),
        (entity("Harbour Safety Board", "organization"), entity("HSB")),
        (entity("Port Of Rest Tours Agency"), entity("Prta")),
        (entity("Ida", "person", beside=["Norvik"]), entity("Ida Berg", "person", beside=["Norvik"])),
        (entity("Norvik", topic=1), entity("Norvik Dorn", "organization", topic=1)),
        (entity("Exhibit 5"), entity("E5")),
        (entity("Norvik 360", topic=1), entity("N360", topic=2)),
        (subject("Edward Halvik"), subject("Thomas Halvik")),
        (entity("Window"), entity("Windows")),
        (subject("Norvik"), entity("Norvik Seaspray")),
        (subject("Norvik"), entity("Norvik International")),
        (entity("Norvik", "geo"), entity("Norvik Energy")),
        (entity("General"), entity("General Shipping")),
        (entity("Norvik", beside=["Norvik Foods"]), entity("Norvik Foods")),
        (entity("Seaspray"), entity("Seaspray 2")),
        (entity("Seaspray 2000", beside=CREW), entity("Seaspray 2001", beside=CREW)),
        (entity("Seaspray X", beside=CREW), entity("Seaspray Y", beside=CREW)),
        (entity("Halversen", topic=1, beside=["valves"]), entity("Halverson", topic=1, beside=["valves"])),
        (entity("Halversen", topic=1, beside=CREW), entity("Halverson", topic=2, beside=CREW)),
        (subject("Norvik Marine"), subject("Norvik Foods")),
        (subject("Norvik North"), subject("Norvik Northwest")),
        (subject("Bank of Austria"), subject("Bank of Australia")),
        (entity("Ida K. Berg", "person"), entity("Ida M. Berg", "person")),
        (entity("Harbour Safety Board", topic=1, acronym="HSB"), entity("HSB", topic=2)),
    ],
    ids=lambda value: value.name,
)
def test_kept_apart(first: EntityInfo, second: EntityInfo) -> None:
    assert len(aligned([first], [second]).entities()) == 2


@pytest.mark.parametrize(
    "periods",
    [
        [[subject("Norvik"), subject("Norvik Marine")]],
        [[subject("Norvik Marine")], [subject("Norvik")], [subject("Norvik Foods")]],
        [[entity("Norvik Marine")], [entity("Norvik")], [entity("Norvik Foods")]],
        [[entity("Berg"), entity("Ida Berg", "person"), entity("Tom Berg", "person")]],
        [[entity("Ida Berg", "person"), entity("Ida K. Berg", "person"), entity("Ida M. Berg", "person")]],
        [[entity("Harbour Safety Board", acronym="HSB")], [entity("HSB")], [entity("Hale State Bank", acronym="HSB")]],
        [[subject("Norvik", alias="Halden"), subject("Halden")]],
    ],
)
def test_an_ambiguous_name_joins_nothing(periods: list[list[EntityInfo]]) -> None:
    assert len(aligned(*periods).entities()) == sum(map(len, periods))


@pytest.mark.parametrize(
    ("order", "beside", "count"), [("oon", (), 1), ("onn", (), 1), ("ono", (), 2), ("oon", ("Tom Dorn",), 2)]
)
def test_a_subject_that_takes_over_from_its_only_namesake(order: str, beside: tuple[str, ...], count: int) -> None:
    names = {"o": "Norvik Canning", "n": "Norvik Brands"}
    periods = ([replace(subject(names[letter]), neighbours=beside)] for letter in order)
    assert len(aligned(*periods).entities()) == count


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("Mid-Velmark Apartments", "Mid-Velmark Apartment Communities", 1),
        ("Dorn Automotive", "Dorn Auto Parts", 1),
        ("Norvik Savings Bank of Sweden", "Norvik Savings Bank of Norway", 2),
    ],
)
def test_a_subject_that_keeps_its_opening_words(old: str, new: str, count: int) -> None:
    assert len(aligned([subject(old)], [subject(new)], [subject(old)]).entities()) == count


def test_a_short_name_joins_once_its_longer_forms_are_known_to_be_one() -> None:
    names = ["Norvik Canning", "Norvik Canning", "Norvik", "Norvik Brands"]
    assert len(aligned(*([subject(name)] for name in names)).entities()) == 1


def test_longer_forms_that_are_one_count_as_one_candidate() -> None:
    alignment = aligned([subject("Norvik")], [subject("Norvik Sea")], [subject("Norvik Sea Lines")])
    assert groups(alignment) == [["Norvik", "Norvik Sea", "Norvik Sea Lines"]]


def test_a_twice_renamed_company_has_its_earliest_id_and_latest_name() -> None:
    alignment = aligned(
        [entity("Halden", mentions=90)],
        [entity("Dorn", mentions=50, former="Halden")],
        [entity("Norvik", former="Dorn")],
    )
    [found] = alignment.entities()
    assert (found.id, found.name) == (found.mentions[0].id, "Norvik")
    assert [alignment.get(mention.id) for mention in found.mentions] == [found] * 3
    assert alignment.group_id(found.mentions[-1].id) == found.id
    assert alignment.get("unknown") is None


def test_a_namesake_goes_with_the_context_that_it_shares() -> None:
    alignment = aligned(*([entity("Ann Lee", "person", topic=topic)] for topic in (1, 2, 1, 2)))
    periods = sorted([mention.period for mention in found.mentions] for found in alignment.find("Ann Lee"))
    assert periods == [["2001", "2003"], ["2002", "2004"]]


@given(st.lists(st.text(max_size=12), max_size=5, unique=True))
def test_any_names_can_be_aligned_and_found_again(names: list[str]) -> None:
    alignment = aligned([subject(name) for name in names], [entity(name, "person", alias=name[1:]) for name in names])
    assert all(alignment.find(name) for name in names)


def test_other_spellings_are_listed_but_counted_once() -> None:
    first, second = aligned([entity("Seaspray", mentions=2), entity("Norvik", mentions=5, forms=["NORVIK"])]).entities()
    assert [(mention.name, mention.count) for mention in first.mentions] == [("Norvik", 5), ("NORVIK", 0)]
    assert second.name == "Seaspray"
