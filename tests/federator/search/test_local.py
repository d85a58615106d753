"""Local search on small archives of trades other than finance."""

import numpy as np
import pytest

from eragraph.partition_server.search import scoring
from support.rows import open_rows

STATEMENT = "The Committee set the target for the federal funds rate at {} percent."
ROWS = [
    {"date": "2008-03-18", "text": STATEMENT.format("2-1/4") + " Voting for the FOMC action were all members."},
    {"date": "2008-10-29", "text": STATEMENT.format("1") + " Credit has tightened."},
    {"date": "2021-02-01", "text": "Employees will receive 25 days of leave. The notice period is four weeks."},
    {"date": "2021-05-01", "text": "The water level stood at 3.2 metres. The water was brown and cold."},
    {"date": "2021-08-01", "text": "Harbour Lights, the 1995 film, was shot in Cork. The 2004 film was shot in Leeds."},
    {"date": "2021-11-01", "text": "Die Kündigungsfrist beträgt drei Monate. Der Urlaub wird im Januar geplant."},
    {"date": "2022-02-01", "text": "The old footbridge was inspected in the rain. It must be closed at once."},
    {"date": "2022-05-01", "text": "Falcon 1.3 supports these versions of Linux: 4.9 and 4.14."},
    {"date": "2022-08-01", "text": "Falcon 4.25 supports these versions of Linux: 5.4 and 5.10."},
]
QUESTIONS = {
    "Where did the Fed set its policy rate in March 2008?": "2-1/4",
    "What is the notice period?": "four weeks",
    "What is the water level?": "3.2 metres",
    "How many days of leave do employees get?": "25 days",
    "Where was the 1995 film shot?": "Cork",
    "Wie lang ist die Kündigungsfrist für Angestellte?": "drei Monate",
    "Which versions of Linux does Falcon 4.25 support?": "5.10",
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with open_rows(tmp_path_factory.mktemp("archive"), ROWS) as client:
        yield client


@pytest.mark.parametrize(("question", "expected"), QUESTIONS.items())
def test_the_answer_comes_first(archive, question, expected):
    best = archive.ask(question).evidence[0]
    assert expected in best.text
    assert not best.forecast


def test_a_date_that_no_document_covers_or_states_is_refused(archive):
    assert archive.ask("What was the water level in 1987?").status == "no_evidence"


def test_a_clause_after_a_comma_is_no_question_of_its_own(archive):
    question = "What is the water level, and is it safe?"
    assert archive.ask(question, explain=True).explanation.asked == (question,)


def test_many_periods_rank_as_one_index_would(archive, tmp_path):
    with open_rows(tmp_path, [row | {"date": "2021-01-01"} for row in ROWS]) as one:
        for question in ("What is the notice period?", "What is the water level?", "Was the footbridge inspected?"):
            apart, together = (client.ask(question, mode="naive").evidence[:3] for client in (archive, one))
            assert [item.text for item in apart] == [item.text for item in together]
            assert np.allclose([item.score for item in apart], [item.score for item in together], atol=0.02)


def test_the_shortlist_of_a_large_period_keeps_matches_by_word_and_by_meaning(tmp_path, monkeypatch):
    rows = [{"date": "2021-01-01", "text": f"Invoice {n} was paid on time."} for n in range(60)]
    rows += [{"date": "2021-01-01", "text": text} for text in ("A goat ate the roses.", "Invoice ZX99 was paid.")]
    shortlists = []
    score = scoring.Scorer.score
    monkeypatch.setattr(scoring, "EXACT_ROWS", 20)
    monkeypatch.setattr(scoring, "_SHORTLIST", 5)
    monkeypatch.setattr(scoring.Scorer, "score", lambda *args: shortlists.append(score(*args)) or shortlists[-1])
    with open_rows(tmp_path, rows) as client:
        assert "goat" in client.ask("Which animal damaged flowers?").evidence[0].text
        assert "ZX99" in client.ask("Was zx99 settled?").evidence[0].text
    assert 0 < max(len(scored.rows) for scored in shortlists) <= 10


def test_the_multilingual_embedder_answers_across_languages(tmp_path):
    texts = (
        "Die Miete steigt im März um vier Prozent.",
        "Der Aufzug wird am Montag repariert.",
        "花园里种了三棵苹果树。",
    )
    with open_rows(tmp_path, [{"date": "2024-01-05", "text": text} for text in texts]) as client:
        for question, text in zip(
            ("Will the rent go up?", "Is the lift being fixed?", "Any apples?"), texts, strict=True
        ):
            assert client.ask(question, mode="local").evidence[0].text == text


def test_an_author_s_name_and_a_stated_year_do_not_outrank_the_topic(tmp_path):
    votes = "Voting for the FOMC action were all the members of the FOMC."
    rows = [
        {"date": f"2007-{month:02}-10", "text": f"Growth was steady in month {month}. {votes}"} for month in range(1, 8)
    ]
    rows += [
        {"date": "2007-08-07", "text": "The correction in housing is ongoing."},
        {"date": "2008-01-05", "text": "Since December 2007, the FOMC has worked with other banks."},
    ]
    with open_rows(tmp_path, rows) as client:
        answer = client.ask("What did the FOMC say about housing in 2007?")
    assert answer.scope == "2007"
    assert "housing" in answer.evidence[0].text


def test_a_formula_is_left_out_however_it_was_touched_up_but_new_figures_are_kept(tmp_path):
    formula = "Notices about the reservoir are pinned to the board outside the parish hall for residents to read {}."
    level = "The gauge by the old stone wall at the north end of the reservoir showed a depth of {} metres."
    endings = ("weekly", "freely", "again", "there")
    rows = [
        {"date": f"202{n}-03-01", "text": f"{formula.format(ending)} {level.format(n + 11)}"}
        for n, ending in enumerate(endings)
    ]
    rows.append({"date": "2024-03-01", "text": "The reservoir was drained because its dam was leaking."})
    with open_rows(tmp_path, rows) as client:
        quoted = [item.text for item in client.ask("What is wrong with the reservoir?", mode="local").evidence]
    assert "leaking" in quoted[0]
    assert sum("gauge" in text for text in quoted) == 4
    assert not any("Notices" in text for text in quoted)
