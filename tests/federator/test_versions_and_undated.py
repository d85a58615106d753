"""Documents with a version number, only a year, or no date at all, in a real store."""

import pytest

import eragraph
from eragraph.shared.errors import NotFoundError
from support.stores import texts, write_files

MANUAL = """# Winch manual

The winch lifts nets and anchors from the sea floor.

The cable is greased every {days} days.

Store the winch under a cover in winter.

Never stand beside a cable under load.
{more}"""
BRAKE = "\n## AUTO_BRAKE\n\nThis setting stops the drum when the load slips.\n"
CHANGELOG = """# Capstan changelog

## Unreleased

- A silent mode is being tried out.

## 2.0.0 (2022-09-01)

- The hand crank has been removed.
- The drum is now painted yellow.

## 1.5.0 (2022-06-01)

- The hand crank is deprecated, and warns when used.

## 1.0.0 (2022-04-01)

- Added a hand crank for power cuts.
"""
FILES = {
    "winch 1.9.0.md": MANUAL.format(days=30, more=""),
    "winch 1.10.0.md": MANUAL.format(days=45, more=BRAKE),
    "winch 2.1.0.md": MANUAL.format(days=60, more=BRAKE),
    "CHANGELOG.md": CHANGELOG,
    "rules.md": "# Standing rules\n\nA quorum is seven members. Halden Marine supplies our ropes.",
    "review 2021.md": "# Review of the year\n\nMembership rose to 812. Halden Marine joined us.",
}


@pytest.mark.parametrize(
    ("question", "opening", "lacks"),
    [
        ("How often is the cable greased?", "2.1.0: The cable is greased every 60 days", ""),
        ("How often is the cable greased in 1.9.0?", "1.9.0: The cable is greased every 30 days", "45"),
        ("How often is the cable greased in Winch 1?", "1.10.0: The cable is greased every 45 days", "60"),
        ("How often is the cable greased in the oldest Winch version?", "1.9.0: The cable is greased every 30", "45"),
        ("Which versions of Winch are there?", "3 versions indexed: Winch 1.9.0, 1.10.0, 2.1.0", "Capstan"),
        ("What is the latest Capstan release?", "Latest indexed: Capstan 2.0.0 (2022-09-01)", "Winch"),
        ("Since which version is AUTO_BRAKE available?", "First: 1.10.0, not yet in 1.9.0", ""),
        ("How often is the cable greased in Winch 7.0?", "Version 7.0 is not indexed", "greased"),
        ("What changed between 1.9.0 and 1.10.0?", "Winch manual, 1.9.0 → 1.10.0", "60"),
        ("What changed in Capstan 2.0?", "Capstan 2.0.0, 2022-09-01:\n  The hand crank has been removed", "deprecated"),
        ("What changed between 1.0 and 2.0?", "Capstan 1.5.0, 2022-06-01:\n  The hand crank is deprecated", "Added a"),
        ("How did AUTO_BRAKE change between 1.9.0 and 2.1.0?", 'Winch manual, 1.9.0 → 2.1.0, on "AUTO', "greased"),
        ("What happened to the hand crank between 1.5 and 2.0?", "1.5.0, 2022-06-01: The hand crank is dep", "Added"),
        ("As of 1.5, is the hand crank deprecated?", "1.5.0", "removed"),
    ],
)
def test_a_question_keeps_to_the_versions_that_it_names(client, question, opening, lacks):
    answer = client.ask(question).answer
    assert answer.startswith(opening) and not (lacks and lacks in answer), answer


def test_nothing_is_said_of_a_version_that_is_out_of_scope(client):
    answer = client.ask("Since which version is AUTO_BRAKE available?", version="Winch 2").answer
    assert answer.startswith("First: 2.1.0, the oldest version in scope")


def test_a_version_that_lacks_the_thing_says_so_and_no_other_answers_for_it(client):
    answer = client.ask("What does AUTO_BRAKE do in Winch 1.9.0?")
    assert answer.confidence == "low" and {item.version for item in answer.evidence} <= {"1.9.0"}
    assert "AUTO_BRAKE" in answer.answer.splitlines()[0] and "other versions: Winch 1.10.0, 2.1.0" in answer.answer


@pytest.mark.parametrize("question", ["Does the cable hold 1.5 tonnes?", "Is the crank made of Grade 2.0 steel?"])
def test_other_numbers_are_not_versions(client, question):
    assert client.ask(question).query.version is None


def test_the_operations_take_version_numbers(client):
    assert [d.version for d in client.grep("cable", version="winch 1.10..").documents] == ["1.10.0", "2.1.0"]
    reworded = [edit for edit in client.diff("1.9.0", "1.10.0").wording if edit.before]
    assert [(edit.before.text[-8:], edit.after.text[-8:]) for edit in reworded] == [("30 days.", "45 days.")]
    assert "in fact older" in client.diff("1.10.0", "1.9.0").warnings[0]
    with pytest.raises(NotFoundError, match=r"1\.11 is not indexed"):
        client.diff("1.9.0", "1.11")


def test_an_undated_document_answers_only_where_no_time_is_named(client):
    for question in ("How many members make a quorum?", "How many members make a quorum now?"):
        quote = client.ask(question).evidence[0]
        assert ("seven" in quote.text, quote.date, quote.period) == (True, None, "undated")
    dated = client.ask("What was the membership in 2021?")
    assert "812" in dated.answer and "5 undated documents were left out" in dated.answer
    assert {item.date for item in dated.evidence} == {"2021"} and dated.coverage.undated == 5


@pytest.mark.parametrize("end", ["first", "last"])
def test_an_undated_document_is_never_the_first_or_the_last(client, end):
    assert client.ask(f"When was Halden Marine {end} mentioned?").result.date == "2021"


def test_the_undated_period_is_listed_exported_copied_and_removed_like_any(client, store, tmp_path):
    assert {document.date for document in client.documents(period="undated")} == {None}
    assert client.timeline("Halden Marine").coverage.not_indexed == ("2022-Q1",)
    eragraph.publish(store, tmp_path / "copy")
    assert texts(tmp_path / "copy") == texts(store)
    eragraph.export(tmp_path / "copy", tmp_path / "out", period="undated")
    assert any((tmp_path / "out").iterdir())
    eragraph.remove(tmp_path / "copy", period="undated")
    assert set(texts(tmp_path / "copy")) == set(texts(store)) - {"undated"}


def test_a_part_that_is_released_leaves_the_undated_period(tmp_path):
    folder = write_files(tmp_path / "docs", {"CHANGELOG.md": CHANGELOG})
    eragraph.index(folder, tmp_path / "store")
    write_files(folder, {"CHANGELOG.md": CHANGELOG.replace("Unreleased", "2.1.0 (2022-09-20)")})
    eragraph.index(folder, tmp_path / "store")
    assert "undated" not in texts(tmp_path / "store")
