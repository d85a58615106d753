"""Series of versions in a real store: recognising them, what was in force, and what changed."""

import shutil

import pytest

import eragraph
from eragraph.shared.errors import NotFoundError, UsageError
from support.commands import run
from support.quarters import generation
from support.rows import open_rows

COMMON = """## Scope

This statement applies to every customer of Norvik, wherever the customer lives.
We collect your name, postal address and telephone number when you open an account.
Invoices are sent by post on the first working day of each month.
Complaints are heard by the consumer ombudsman in Bergen.
Our staff are trained in the safe handling of personal data.
"""
PRIVACY = {
    "2019-02-01": ("Privacy Statement", "30 days", "Transfers abroad are certified under the Harbour Shield scheme."),
    "2020-03-01": ("Privacy Statement", "60 days", "Transfers abroad are certified under the Harbour Shield scheme."),
    "2023-04-01": ("General Privacy Statement", "90 days", "Transfers abroad are certified under the Data Bridge."),
}
COOKIES = "## Cookies\n\nOur website stores cookies in your browser. Advertisers may read none of those cookies.\n"
MINUTES = {
    "2022-01-10": "Ingrid proposed building a bicycle shed behind the warehouse. The picnic was put off until spring.",
    "2022-02-10": "Auditors from Oslo praised the bookkeeping. Two apprentices begin work next Monday morning.",
    "2022-03-10": "The bicycle shed was finished at a cost of 4,000 kroner. Lars will order new forklift tyres.",
}
CHANGELOG = """# Changelog

## 2.0.0 (2022-09-01)

- The retry option has been removed from the client.
- Uploads can be resumed.

## 1.5.0 (2022-06-01)

- The retry option is deprecated, and warns when used.

## 1.0.0 (2022-04-01)

- Added a retry option to the client.
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("versions")
    files = {f"minutes-{day}.md": f"# Board minutes\n\n{text}\n" for day, text in MINUTES.items()}
    for day, (title, kept, transfers) in PRIVACY.items():
        own = f"## Retention\n\nWe delete your profile within {kept} of your leaving.\n\n## Abroad\n\n{transfers}\n"
        files[f"privacy-{day}.md"] = f"# {title}\n\n{COMMON}\n{own}\n{COOKIES * (day > '2023')}"
    (folder / "docs").mkdir()
    for name, text in {**files, "CHANGELOG.md": CHANGELOG}.items():
        (folder / "docs" / name).write_text(text)
    eragraph.index(folder / "docs", folder / "store")
    return folder / "store"


@pytest.fixture
def copy(store, tmp_path):
    return shutil.copytree(store, tmp_path / "store")


def dates(series):
    return [[version.date for version in each.versions] for each in series]


def current(answer):
    return " ".join(item.text for item in answer.evidence if not item.superseded)


def test_a_retitled_document_keeps_its_series_and_minutes_have_none(store):
    assert dates(eragraph.versions(store)) == [list(PRIVACY)]


def test_series_are_parted_and_joined_by_hand_with_no_rebuild(copy):
    names = "Privacy Statement", "General Privacy Statement"
    with eragraph.open_store(copy) as client:
        assert dates(eragraph.versions(copy, part=names)) == [list(PRIVACY)[:2]]
        assert "60 days" in current(client.ask("How soon is my profile deleted now?"))
        assert dates(eragraph.versions(copy, join=names)) == [list(PRIVACY)]
        assert "60 days" not in current(client.ask("How soon is my profile deleted now?"))
    with pytest.raises(NotFoundError, match="Cookie Policy"):
        eragraph.versions(copy, join=("Privacy Statement", "Cookie Policy"))


@pytest.mark.parametrize(
    ("question", "kept", "day"),
    [
        ("How soon is my profile deleted?", "90 days", "2023-04-01"),
        ("As of 29 February 2020, how soon was my profile deleted?", "30 days", "2019-02-01"),
        ("As of 1 March 2020, how soon was my profile deleted?", "60 days", "2020-03-01"),
        ("How soon was my profile deleted in June 2021?", "60 days", "2020-03-01"),
        ("How soon was my profile deleted in February 2022?", "60 days", "2020-03-01"),
    ],
)
def test_the_version_in_force_answers(client, question, kept, day):
    answer = client.ask(question)
    assert (kept in answer.evidence[0].text, answer.evidence[0].date) == (True, day)
    assert [days for _, days, _ in PRIVACY.values() if days in current(answer)] == [kept]


def test_a_time_with_no_version_of_its_own_says_so(client):
    answer = client.ask("How soon was my profile deleted in June 2021?")
    assert (answer.scope, answer.query.period) == ("2021-06, with the versions then in force", "2020-03-01,2021-06")
    assert not client.ask("How soon was my profile deleted in June 2015?", period="2015").evidence


def test_a_version_is_said_to_lack_only_what_it_does_lack(client):
    answer = client.ask("Are transfers currently certified under the Harbour Shield?")
    assert 'does not mention "Harbour Shield"' in answer.answer
    assert [(item.date, item.superseded) for item in answer.evidence[:2]] == [
        ("2023-04-01", False),
        ("2020-03-01", True),
    ]
    assert "does not mention" not in client.ask("Who currently hears complaints?").answer


def test_nothing_is_said_of_a_version_that_cannot_be_read(copy):
    (generation(copy, "2023-Q2") / "passages.parquet").write_bytes(b"lost")
    with eragraph.open_store(copy) as client:
        answer = client.ask("Are transfers currently certified under the Harbour Shield?")
    assert (answer.status, "does not mention" in answer.answer) == ("partial", False)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What changed in the privacy statement in 2021?", ["No new version is indexed for 2021", "2020-03-01"]),
        ("What changed in the privacy statement in 2023?", ["2020-03-01 → 2023-04-01", "added: Cookies", "90 days"]),
    ],
)
def test_a_question_of_change_is_answered_oldest_first(client, question, expected):
    answer = client.ask(question).answer
    places = [answer.find(part) for part in expected]
    assert -1 not in places and places == sorted(places), answer


def test_a_diff_sets_the_last_version_of_each_side_against_the_other(client, store):
    diff = client.diff("..2022", "2023", title="privacy")
    assert [(c.change, c.before and c.before.date, c.after.text[-24:]) for c in diff.wording[1:] if c.before] == [
        ("reworded", "2020-03-01", "90 days of your leaving."),
        ("reworded", "2020-03-01", "d under the Data Bridge."),
    ]
    assert any(change.change == "added" and "cookies" in change.after.text for change in diff.wording)
    cut = client.diff("..2022", "2023", limit=1)
    assert (len(cut.wording), cut.totals["wording"]) == (1, len(diff.wording))
    assert "[-60-]{+90+}" in run("diff", "2020", "2023", "--store", store).stdout


def test_a_title_chooses_its_whole_series(client):
    answer = client.ask("What was said of profiles or bicycles?", title="GENERAL privacy")
    assert {item.date for item in answer.evidence} == set(PRIVACY)
    assert 'with "lease" in its title' in " ".join(client.diff("2019", "2023", title="lease").warnings)
    with pytest.raises(UsageError, match="title"):
        client.ask("What is said?", title=" ")


def test_a_shared_title_alone_hides_nothing_unless_the_present_is_asked_about(tmp_path):
    texts = {
        "2021-01-05": "The hotel opened in Leeds with ninety rooms.",
        "2023-01-05": "Its owner sells fishing boats.",
    }
    with open_rows(
        tmp_path, [{"date": day, "title": "Crown Hotel", "text": text} for day, text in texts.items()]
    ) as client:
        assert "ninety" in current(client.ask("How many rooms does the hotel have?"))
        assert "ninety" not in current(client.ask("How many rooms does the hotel have now?"))


def test_chinese_versions(tmp_path):
    rule = "本办法适用于公司全体员工。出差须提前报部门经理批准。住宿费每晚不得超过{}元。"
    rows = [
        {"date": day, "title": "差旅办法", "text": rule.format(n)}
        for day, n in [("2022-01-05", 300), ("2024-01-05", 450)]
    ]
    with open_rows(tmp_path, rows, embedder="sentence-transformers/all-MiniLM-L6-v2") as client:
        assert "1 reworded" in client.ask("差旅办法有哪些变化？").answer
        assert "300" not in current(client.ask("目前住宿费每晚不得超过多少？"))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How have transfers abroad changed?", ["2019-02-01", "Harbour Shield", "2023-04-01", "Data Bridge"]),
        ("Compare transfers abroad in 2020 and in 2023.", ["Harbour Shield", "Data Bridge"]),
        ("Has the hearing of complaints changed in the privacy statement?", ["ombudsman", "is the same"]),
        ("How did the privacy statement on cookies change?", ["2023-04-01", "not in the version of 2020-03-01"]),
        ("What happened to the bicycle shed between January and March 2022?", ["proposed", "finished"]),
        ("What happened to the retry option?", ["Added", "removed"]),
    ],
)
def test_the_earlier_and_the_later_wording_show_at_a_glance(client, question, expected):
    glance = " ".join(client.ask(question).answer.split()[:60])
    places = [glance.index(part) for part in expected]
    assert places == sorted(places)


def test_a_topic_that_no_version_has_is_not_answered_with_confidence(client):
    assert client.ask("How did the privacy statement on cryptocurrency mining change?").confidence == "low"


def test_a_link_that_leads_elsewhere_is_a_change_and_names_count_in_the_last_version(tmp_path):
    (tmp_path / "docs").mkdir()
    for day, host in (("2023-01-05", "old"), ("2023-02-05", "old"), ("2023-03-05", "old"), ("2023-04-05", "new")):
        link = f"Write to [our help desk](https://ida:secret@{host}.example/help?token={day}) with any question."
        (tmp_path / "docs" / f"terms-{day}.md").write_text(f"# Terms\n\n{COMMON}\n{link}\n")
    eragraph.index(tmp_path / "docs", tmp_path / "store")
    with eragraph.open_store(tmp_path / "store") as opened:
        diff = opened.diff("2023-Q1", "2023-Q2")
    [link] = diff.links
    assert (link.text, link.before, link.after) == (
        "our help desk",
        "https://old.example/help",
        "https://new.example/help",
    )
    assert link.evidence.text.startswith("Write to")
    assert (diff.wording, diff.passages_before) == ((), diff.passages_after)
