from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.listings import aligned, entity, phrase, subject

ALIGNMENT = aligned(
    [
        subject("Norvik Technologies, Inc.", acronym="NVKT", former="Halden Marine"),
        replace(subject("Western Ferry Corporation"), forms=("Western",)),
        *map(subject, ("Anchor Corp", "Key plc", "Onto Inc", "Hale & Dorn LLP", "Quill.com", "O'Dell's", "Lumière SA")),
        *map(subject, ("Brill Foods", "Brill Optics", "Pacific Rail Freight", "诺维科技有限公司")),
        subject("Fenwick Bank", acronym="NOW"),
        entity("Seaspray"),
        entity("SeasprayTestRig"),
        entity("Surface"),
        entity("Norvik Seaspray"),
        entity("Ida Berg", "person"),
        entity("Tom Fenwick", "person"),
        entity("Calder Systems", "organization"),
        entity("刘备", "person", alias="玄德"),
        *map(phrase, ("gross margin", "norvik brand sales", "fuel cell", "ferry", "营业收入")),
    ]
)
NORVIK = "Norvik Technologies, Inc."


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Norvik Technologies, Inc.’s gross margin", {"Norvik Technologies, Inc.’s": NORVIK, "gross margin": None}),
        ("norvik technologies inc sales", {"norvik technologies inc": NORVIK}),
        ("what was norvik's profit", {"norvik's": NORVIK}),
        ("norviks profit", {"norviks": NORVIK}),
        ("WHAT DID NORVIK EARN", {"NORVIK": NORVIK}),
        ("How did Halden Marine do?", {"Halden Marine": NORVIK}),
        ("nvkt profit", {"nvkt": NORVIK}),
        ("norvik brand sales", {"norvik": NORVIK}),
        ("How did Norvik Seaspray sell?", {"Norvik": NORVIK, "Seaspray": None}),
        ("How big is the Seaspray test rig?", {"Seaspray": None}),
        ("How big is the Seaspray Test Rig?", {"Seaspray Test Rig": "SeasprayTestRig"}),
        ("Who is Norvik co-founder?", {"Norvik": NORVIK}),
        ("What did Norvik Foods earn?", {}),
        ("What did Anchor Hale Inc earn?", {}),
        ("What did Tom Fenwick say?", {"Tom Fenwick": None}),
        ("hale and dorn, quill.com", {"hale and dorn": "Hale & Dorn LLP", "quill.com": "Quill.com"}),
        ("quill.com and odells", {"quill.com": "Quill.com", "odells": "O'Dell's"}),
        ("lumiere profit", {"lumiere": "Lumière SA"}),
        ("What did PRF earn?", {"PRF": "Pacific Rail Freight"}),
        ("诺维的营业收入是多少", {"诺维的": "诺维科技有限公司", "营业收入": None}),
        ("请问诺维科技有限公司和玄德", {"诺维科技有限公司": "诺维科技有限公司", "玄德": "刘备"}),
        ("what did Berg say of calder", {"Berg": "Ida Berg", "calder": "Calder Systems"}),
        ("calder and fuel cells", {"calder": "Calder Systems", "fuel cells": "fuel cell"}),
        ("What are the key risks?", {}),
        ("Key risks in brief", {}),
        ("How did Key do?", {"Key": "Key plc"}),
        ("how did key do", {"key": "Key plc"}),
        ("who is the anchor company", {}),
        ("what is the anchor's weight", {}),
        ("anchor's profit", {"anchor's": "Anchor Corp"}),
        ("anchor corp profit", {"anchor corp": "Anchor Corp"}),
        ("anchor profit", {"anchor": "Anchor Corp"}),
        ("total profit anchor", {"anchor": "Anchor Corp"}),
        ("Is anchor rust a risk for Norvik?", {"Norvik": NORVIK}),
        ("compare norvik and anchor", {"norvik": NORVIK, "anchor": "Anchor Corp"}),
        ("western ferry profit", {"western ferry": "Western Ferry Corporation"}),
        ("How are western markets?", {}),
        ("Who moved on to it, or onto it?", {}),
        ("What is selling now?", {}),
        ("What did NOW earn?", {"NOW": "Fenwick Bank"}),
        ("what is on the surface", {}),
        ("How did Surface sell?", {"Surface": None}),
    ],
)  # fmt: skip
def test_link(question: str, expected: dict[str, str | None]) -> None:
    """None stands for an entity that is named just as it was typed."""
    found = {question[link.start : link.end]: [e.name for e in link.entities] for link in ALIGNMENT.link(question)}
    assert found == {typed: [name or typed] for typed, name in expected.items()}


def test_a_shared_short_name_means_each_subject() -> None:
    [link] = ALIGNMENT.link("What did Brill earn?")
    assert sorted(found.name for found in link.entities) == ["Brill Foods", "Brill Optics"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("norvik", [NORVIK]),
        ("Halden Marine Ltd", [NORVIK]),
        ("Anchor Holdings", ["Anchor Corp"]),
        ("fuel cells", ["fuel cell"]),
        ("Norvik Foods", []),
        ("", []),
        ("\udcff", []),
    ],
)
def test_find(name: str, expected: list[str]) -> None:
    assert [found.name for found in ALIGNMENT.find(name)] == expected


def test_suggest() -> None:
    assert ALIGNMENT.suggest("Norvick")[0] == NORVIK
    assert ALIGNMENT.suggest("Seespray") == ["Seaspray"]
    assert ALIGNMENT.suggest("Zzyzx") == ALIGNMENT.suggest("") == []


def test_subjects() -> None:
    names = {found.name for found in ALIGNMENT.subjects()}
    assert NORVIK in names
    assert "Seaspray" not in names


PIECES = st.sampled_from(
    ["Norvik", "key", "Anchor", "Inc.", "'s", " ", " ", ", ", "&", "诺维", "的", "gross margin", "S"]
)


@given(st.lists(PIECES | st.text(max_size=3), max_size=12).map("".join))
def test_links_are_in_order_and_within_the_text(text: str) -> None:
    bounds = [0, *(bound for link in ALIGNMENT.link(text) for bound in (link.start, link.end)), len(text)]
    assert bounds == sorted(bounds)
