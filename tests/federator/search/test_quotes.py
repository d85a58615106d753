"""What a written reply shows beside its best quote, and how sure it is, on one made-up archive."""

import shutil

import pytest

import eragraph
from eragraph.federator.search.found import Cell, Pick
from eragraph.federator.search.select import leaders
from support.rows import open_rows

HARBOUR = """# Harbour trust minutes

The meeting was led by Ida Berg.

## Finances

### Reserve fund

EUR 48,200

## Moorings

The trust will replace these pontoons:

- the one by the north quay, which has rotted through at the landward end
- the one at the fuel dock, which a trawler struck during the winter gales
- the one for visitors, which is now too short for most of the boats that call

## Dredging

The old crane is rusting. Its cables were condemned by the inspector in May.

## Buoys

These buoys need paint:

""" + "\n".join(f"- buoy {n} lies off the point, and was last painted {n} years ago" for n in range(2, 14))
CALL = """Norvik Ferries Spring Briefing on Catering
Ola Sand, Mira Holt

OLA SAND: Welcome, everyone. Catering sales on board rose by 12% after we opened the new galley.

MIRA HOLT: Thank you, Ola. Catering costs fell by 3% because we changed our supplier of fish.

OLA SAND: That is all for today.
"""
ROWS = [
    {"date": "2023-03-01", "title": "Harbour trust minutes", "text": HARBOUR},
    {"date": "2023-05-01", "title": "Briefing", "company": "Norvik Ferries", "text": CALL},
    {"date": "2023-08-01", "title": "Briefing", "company": "Norvik Ferries", "text": CALL.replace("%", ".5%")},
    {"date": "2023-11-01", "title": "Aushang", "text": "Die Fähre nach Holm fährt im Winter nur am Montag."},
]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with open_rows(tmp_path_factory.mktemp("quotes"), ROWS) as client:
        yield client


def first_quotes(answer):
    return next(line for line in answer.answer.splitlines() if "[1]" in line)


def test_a_heading_gives_way_to_what_stands_under_it(archive):
    answer = archive.ask("Tell me about the reserve fund.", mode="local")
    assert "Reserve fund: EUR 48,200 [1]" in answer.answer
    assert "Reserve fund [" not in answer.answer


def test_a_lead_in_comes_with_its_whole_list(archive):
    line = first_quotes(archive.ask("Which pontoons will the trust replace?"))
    assert all(place in line for place in ("north quay", "fuel dock", "for visitors"))


def test_a_list_that_is_cut_short_says_so(archive):
    answer = archive.ask("Which buoys need paint?")
    assert "buoy 2 " in first_quotes(answer)
    assert "…" in first_quotes(answer)


def test_a_sentence_comes_with_what_it_leans_on(archive):
    assert "old crane" in first_quotes(archive.ask("What did the inspector condemn?"))


def test_a_title_line_is_no_quote(archive):
    answer = archive.ask("What was said about catering in May 2023?")
    assert "Catering sales" in answer.answer
    assert "Spring Briefing" not in answer.answer


def test_each_speakers_words_stand_under_their_own_name(archive):
    lines = archive.ask(
        "What did Norvik Ferries say about catering in each quarter of 2023?", mode="local"
    ).answer.splitlines()
    spoken = [line for line in lines if "Catering" in line]
    assert len(spoken) == 4
    assert all(("Ola Sand:" if "sales" in line else "Mira Holt:") in line for line in spoken)


def test_neighbours_keep_within_the_size_of_the_evidence(archive):
    answer = archive.ask("Which pontoons will the trust replace?", evidence_words=25)
    assert sum(len(item.text.split()) for item in answer.evidence) <= 25


def test_a_verb_that_the_documents_word_otherwise_is_not_called_missing(archive):
    answer = archive.ask("Who chaired the harbour trust meeting?")
    assert "Ida Berg" in first_quotes(answer)
    assert "chaired" not in f"{answer.answer} {answer.warnings}"


def test_a_thing_that_no_document_has_is_named(archive):
    answer = archive.ask("What is the salary of the lighthouse keeper?")
    assert answer.confidence == "low"
    assert '"salary"' in answer.answer


def test_the_archives_own_words_do_not_make_a_reply_sure(archive):
    assert archive.ask("Why did catering costs fall?").confidence == "high"
    assert archive.ask("How much does the inspector charge for the crane?").confidence == "low"


def test_a_search_finds_the_same_quotes_as_the_question(archive):
    answer = archive.ask("Which pontoons will the trust replace?")
    assert [item.id for item in archive.search(answer.query.text, forecast=True).evidence] == [
        item.id for item in answer.evidence
    ]


def test_a_word_is_not_called_missing_from_a_period_that_is_down(demo_store, tmp_path):
    store = shutil.copytree(demo_store, tmp_path / "store")
    next(store.glob("partitions/2024-Q2/*/manifest.json")).write_text("{")
    with eragraph.open_store(store) as client:
        answer = client.ask("How deep was the flood?")
    assert answer.status == "partial"
    assert 'No document that could be searched has "deep" or "flood"' in answer.answer


def test_what_was_said_of_a_topic_opens_with_a_quote_that_names_it(tmp_path):
    text = (
        "Ola Sand: Our view is that the view from the new deck draws passengers, in my view.\n\n"
        + "Ola Sand: The engines were serviced in the spring, as they are in every year.\n\n" * 3
        + "Mira Holt: Orders from the northern yards for the Tern, among other hulls and spare parts, doubled."
    )
    with open_rows(tmp_path, [{"date": "2023-05-01", "title": "Briefing", "text": text}]) as client:
        assert "Tern" in client.ask("What was Ola Sand's view on the Tern?").evidence[0].text


@pytest.mark.parametrize(("score", "first"), [(0.85, "2023-Q4"), (0.7, "2023-Q1")])
def test_a_subjects_newest_period_leads_unless_another_answers_far_better(score, first):
    ranked = [Pick(period, None, own, Cell("Norvik", period)) for period, own in (("2023-Q1", 0.9), ("2023-Q4", score))]
    assert leaders(ranked)[0].period == first


def test_quotes_in_place_of_a_change_in_an_amount_are_not_sure(tmp_path):
    texts = {"2023-02-01": "We plan to close some shops soon.", "2023-11-01": "We plan to open some shops soon."}
    with open_rows(
        tmp_path, [{"date": day, "company": "Norvik", "text": text} for day, text in texts.items()]
    ) as client:
        answer = client.ask("How did the number of shops change over time?")
    assert answer.confidence == "low"
    assert answer.answer.startswith(("No change was worked out.", "Not worked out"))


@pytest.mark.parametrize(
    ("later", "leads"),
    [("Per Lund succeeds Ida Berg as harbourmaster.", True), ("Our harbourmaster, Per Lund, spoke.", False)],
)
def test_a_later_word_on_what_holds_now_is_shown_however_it_is_worded(tmp_path, later, leads):
    texts = {
        "2021-03-01": "The harbourmaster of Holm Quay is Ida Berg.",
        "2023-09-01": f"The roof was mended.\n\n{later}",
    }
    with open_rows(tmp_path, [{"date": day, "text": text} for day, text in texts.items()]) as client:
        answer = client.ask("Who is the harbourmaster of Holm Quay now?")
    assert "Per Lund" in answer.answer
    assert ("Per Lund" in answer.evidence[0].text) == leads


def test_the_other_rows_of_a_table_are_not_shown_beside_the_one_asked_for(tmp_path):
    table = "| Route | Adult fare | Child fare |\n|---|---|---|\n| East line | $41 | $26 |\n| West line | $38 | $21 |"
    with open_rows(tmp_path, [{"date": "2023-03-01", "text": f"# Fares\n\n{table}"}]) as client:
        answer = client.ask("What is the child fare on the West line?").answer
    assert "$21" in answer
    assert "$26" not in answer
