"""Questions on the demo's corpus, through the real embedder, partitions and federator."""

import re

import pytest

from eragraph import NotFoundError, UsageError
from support.rows import open_rows

QUARTERS = ("2024-Q1", "2024-Q2", "2024-Q3", "2024-Q4")
MARGIN = "What was Brightwater's operating margin?"


def in_order(text, *parts):
    positions = [text.find(part) for part in parts]
    return -1 not in positions and positions == sorted(positions)


@pytest.mark.parametrize("mode", ["auto", "local", "global", "naive", "relations", "hybrid"])
def test_every_mode_cites_verbatim_text(demo, mode):
    answer = demo.ask("How did fuel costs and electric ferries develop?", mode=mode)
    texts = {document.id: document.text for document in demo.documents()}
    assert answer.status == "answered"
    assert mode in ("auto", answer.mode)
    assert "ferries" in answer.answer
    assert all(texts[item.document][item.start : item.end] == item.text for item in answer.evidence)
    assert [item.n for item in answer.evidence] == list(range(1, len(answer.evidence) + 1))
    cited = set(map(int, re.findall(r"\[(\d+)\]", answer.answer)))
    assert cited
    assert max(cited) <= len(answer.evidence)


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("What was Brightwater's operating margin in Q2 2024?", {}),
        (MARGIN, {"period": "2024-Q2"}),
        ("What was Brightwater's operating margin last quarter?", {"today": "2024-08-01"}),
        ("What was Brightwater's operating margin in 2024?", {"period": "2024-Q2"}),
    ],
)
def test_one_period_answers_alone(demo, question, options):
    answer = demo.ask(question, **options)
    assert (answer.scope, answer.coverage.searched) == ("2024-Q2", ("2024-Q2",))
    assert {item.period for item in answer.evidence} == {"2024-Q2"}
    assert "11.4%" in answer.evidence[0].text


def test_a_day_filters_documents_inside_its_period(demo):
    answer = demo.ask("What was revenue?", period="2024-06-12")
    assert {item.subject for item in answer.evidence} == {"Tamarind Pantry"}


def test_periods_are_laid_out_in_time_order_under_an_old_name(demo):
    answer = demo.ask("What was Kestrel Cells' operating margin in each quarter?")
    assert in_order(answer.answer, "Aldara Energy", "3.2%", "negative 4.5%", "6.8%", "8.9%")
    assert {item.period for item in answer.evidence[:4]} == set(QUARTERS)


def test_each_subject_and_asked_thing_gets_its_share_first(demo):
    answer = demo.ask("Compare revenue and wage costs of tamarind and brightwater in Q3 2024", explain=True)
    assert answer.explanation.asked == ("revenue", "wage costs")
    first = " ".join(item.text for item in answer.evidence[:4])
    assert all(fact in first for fact in ("$561 million", "$331 million", "rose 5%", "rose 4%"))


def test_cells_with_nothing_and_periods_not_indexed_are_named(demo):
    answer = demo.ask("What did Tamarind say about tariffs from Q3 2024 to Q1 2025?")
    assert "imported fruit" in answer.answer
    assert "No close match for Tamarind Pantry in 2024-Q3." in answer.answer
    assert answer.coverage.not_indexed == ("2025-Q1",)


def test_latest_is_the_newest_period_on_the_subject(demo):
    answer = demo.ask("What was Aldara's latest revenue?")
    assert answer.coverage.searched == ("2024-Q4",)
    assert "$134 million" in answer.evidence[0].text


def test_a_question_that_names_nobody_is_answered(demo):
    subjects = {item.subject for item in demo.ask("Who was hurt by tariffs?").evidence[:4]}
    assert subjects == {"Aldara Energy", "Brightwater Ferries", "Tamarind Pantry"}


def test_plans_for_a_time_with_no_documents_are_labelled(demo):
    answer = demo.ask("What revenue does Aldara expect for 2025?")
    assert "$600 million" in answer.evidence[0].text
    assert all(item.forecast for item in answer.evidence)
    assert "not results" in answer.answer
    assert demo.ask("What revenue does Aldara expect for 2031?").status == "no_evidence"


@pytest.mark.parametrize(
    ("options", "current", "superseded"),
    [
        ({"as_of": "2024-08-04"}, "30 days", None),
        ({"as_of": "2024-08-05"}, "45 days", "30 days"),
        ({"today": "2025-06-01"}, "45 days", "30 days"),
    ],
)
def test_the_version_in_force_answers(demo, options, current, superseded):
    answer = demo.ask("Within how many days can goods currently be returned for a refund?", **options)
    assert current in answer.evidence[0].text
    assert not answer.evidence[0].superseded
    if superseded:
        assert all(item.superseded for item in answer.evidence if superseded in item.text)
        assert in_order(answer.answer, current, "superseded", superseded)
    else:
        assert "45 days" not in str(answer)


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("What was Zorblax Inc's revenue?", 'mentions "Zorblax Inc"'),
        ("What was Brightwatter's revenue?", "Near names: Brightwater Ferries"),
        ("What was Brightwater's revenue in 2019?", "Found no value of Brightwater Ferries"),
        ("What did Brightwater say about fuel in 2019?", "No documents are indexed for 2019"),
        ("How do I bake sourdough bread?", "answers this question"),
        ("What did Tamarind say about lithium?", "answers this question"),
    ],
)
def test_no_evidence_gives_its_reason(demo, question, reason):
    answer = demo.ask(question)
    assert (answer.status, answer.evidence) == ("no_evidence", ())
    assert reason in answer.answer


def test_the_nearest_passages_are_marked_and_the_missing_word_is_named(demo):
    answer = demo.ask("What is the population of Eskmouth?")
    assert (answer.status, answer.confidence) == ("answered", "low")
    assert answer.answer.startswith('Only the nearest passages. No document has "population".')
    assert demo.ask(MARGIN).confidence == "high"


@pytest.mark.parametrize(("when", "figure"), [("", "$134 million"), (" in Q2 2024", "$465 million")])
def test_a_figure_of_the_company_at_the_end_of_a_path_is_not_the_first_one_s(demo, when, figure):
    measure = "order backlog" if when else "revenue"
    answer = demo.ask(f"What was the {measure}{when} of the company that Brightwater Ferries chose as its supplier?")
    assert answer.path == ("Brightwater Ferries", "Aldara Energy")
    assert in_order(answer.answer, "sole supplier", figure)
    assert "$331 million" not in answer.answer


def test_a_flag_that_overrules_the_question_is_said(demo):
    answer = demo.ask("What was Brightwater's operating margin in Q3 2024?", period="2024-Q1")
    assert answer.answer.startswith("The question names 2024-Q3, but only 2024-Q1 was chosen")


def test_the_parts_of_a_score_add_up_to_it(demo):
    answer = demo.ask(MARGIN, explain=True)
    for item, score in zip(answer.evidence[:3], answer.explanation.scores, strict=False):
        assert (score.evidence, sum(score.parts.values())) == (item.n, pytest.approx(item.score, abs=0.01))
    assert answer.explanation.scores[0].parts["cosine"] > 0


def test_every_chosen_quote_is_used_or_counted(demo):
    question = "What was the order backlog in Q2 2024 of the company that Brightwater Ferries chose as its supplier?"
    chosen = [item.id for item in demo.ask(question).evidence[:2]]
    answer = demo.ask(question, only=[*chosen, "2024-Q1:stale:0"])
    assert [item.id for item in answer.evidence] == chosen
    assert in_order(answer.answer, "Not used: 1 of the chosen quotes", "[1]", "[2]")


def test_global_points_are_ranked_merged_and_free_of_greetings(demo):
    answer = demo.ask("What were the main themes?")
    scores = [point.score for point in answer.points]
    assert answer.mode == "global"
    assert len(scores) > 2
    assert scores == sorted(scores, reverse=True)
    assert all(point.communities and point.evidence for point in answer.points)
    assert any(len(point.periods) > 1 for point in answer.points)
    assert "Good morning" not in answer.answer


def test_a_global_question_on_one_subject_keeps_to_its_documents(demo):
    answer = demo.ask("What were the main themes for Tamarind?")
    assert answer.mode == "global"
    assert {item.subject for item in answer.evidence} == {"Tamarind Pantry"}


def test_filters_and_budgets(demo):
    assert {item.subject for item in demo.ask("wage costs", subjects=["tamarind"]).evidence} == {"Tamarind Pantry"}
    assert 0 < sum(len(item.text.split()) for item in demo.ask("revenue", evidence_words=30).evidence) <= 30
    assert demo.ask("revenue", min_score=5).status == "no_evidence"
    with pytest.raises(NotFoundError, match="Near names: Tamarind Pantry"):
        demo.ask("revenue", subjects=["Tamarynd"])


def test_an_answer_can_be_made_from_chosen_evidence_alone(demo):
    chosen = demo.ask(MARGIN).evidence[1]
    answer = demo.ask(MARGIN, only=[chosen.id])
    assert [item.text for item in answer.evidence] == [chosen.text]
    for bad in ("2024-Q1:stale:0", chosen.id + "99999", "../x"):
        with pytest.raises(NotFoundError):
            demo.ask(MARGIN, only=[bad])


@pytest.mark.parametrize(
    ("question", "options", "cause"),
    [
        (" ", {}, "empty"),
        ("x" * 8001, {}, "8,000"),
        ("revenue", {"mode": "psychic"}, "no choice for `mode`"),
        ("revenue", {"period": "2024-Q5"}, "not a period"),
        ("revenue", {"period": "2024..2023"}, "backwards"),
        ("revenue", {"as_of": "yesterday"}, "not a period"),
        ("revenue", {"evidence_words": 0}, "`evidence_words` must be"),
        ("revenue", {"depth": 1000}, "depth"),
        ("revenue", {"min_score": float("nan")}, "score"),
    ],
)
def test_a_wrong_call_names_its_cause(demo, question, options, cause):
    with pytest.raises(UsageError, match=cause):
        demo.ask(question, **options)


@pytest.mark.parametrize(
    "question",
    ["?", "the", "[1] <b>x</b>", "\x00\ud800", "营收" * 2000, "a, " * 2000, "Tamarind", "What was The Who in 2024?"],
)
def test_odd_questions_get_an_answer_or_a_reason(demo, question):
    assert demo.ask(question).answer


def test_the_latest_figure_of_a_long_series_is_of_the_latest_period(tmp_path):
    quarters = [f"{year}-Q{quarter}" for year in (2021, 2022, 2023) for quarter in (1, 2, 3, 4)]
    rows = [{"date": q, "company": "Halden", "text": f"Cargo was {50 + n} tonnes."} for n, q in enumerate(quarters)]
    with open_rows(tmp_path, rows) as client:
        answer = client.ask("What was Halden's cargo in the latest quarter?", today="2024-02-01")
    assert (answer.result.value, answer.coverage.searched) == (61, ("2023-Q4",))


def test_a_subjects_figures_do_not_crowd_out_the_answer_to_who(demo):
    assert "sole supplier" in demo.ask("Who is the supplier of Brightwater Ferries?").evidence[0].text


def test_what_a_link_leads_to_does_not_answer_for_the_subject(demo):
    answer = demo.ask("Which company supplies Brightwater's batteries?")
    assert answer.evidence[0].subject == "Brightwater Ferries"
