import pytest

from eragraph.federator.query.mode import choose_mode, read_overview
from eragraph.federator.search.targets import Target


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("What were the main themes over the decade?", ""),
        ("What happened in   ?", ""),
        ("What were the key risks?", ""),
        ("有哪些主要话题？", ""),
        ("Give me an overview of harbour dredging", "harbour dredging"),
        ("What were the main stories about Bergen?", "Bergen"),
        ("What are the biggest challenges in Chile?", "Chile"),
        ("What kept the parish council busy?", "parish council"),
        ("What did the parish council spend its time on in  ?", "parish council"),
        ("What was the harbour board worried about?", "harbour board"),
        ("What were the main risks the board saw?", "board"),
        ("How did the board's priorities change?", "board"),
        ("What were the main points of the code of conduct?", "code of conduct"),
        ("Was waren die wichtigsten Themen im Jahr  ?", ""),
        ("Are ferry delays discussed?", "Are ferry delays"),
    ],
)
def test_an_overview_is_global_and_its_asking_words_are_no_topic(question, topic):
    assert choose_mode(question, ())[0] == "global"
    assert read_overview(question).topic == topic


@pytest.mark.parametrize(
    "question",
    [
        "gross margin",
        "What are the key terms of the credit facility?",
        "What were the main reasons for the delay?",
        "What is Ines's main focus in local politics?",
        "What challenge did Ines meet in training?",
        "What did Ines discuss with the harbour master?",
        "What was the budget discussed in the meeting?",
        "When were the main risks first listed?",
        "Who gave the summary?",
        "What did the board spend on dredging?",
        "What is the harbour board's address?",
        "What was the board's focus in the talks with Norvik?",
        "Can any trends be seen in ferry revenue?",
        "Is the warranty being extended?",
    ],
)
def test_a_pointed_question_is_local(question):
    assert choose_mode(question, ())[0] == "local"


def test_subjects_are_compared_locally():
    subjects = [Target(name, name, {}, frozenset({"2024"})) for name in ("Norvik", "Aldane")]
    assert [choose_mode("the main themes", subjects[:count])[0] for count in (1, 2)] == ["global", "local"]


@pytest.mark.parametrize(
    ("question", "title", "author"),
    [
        ("What does the travel policy cover, broadly?", True, True),
        ("What were the board's main concerns?", True, True),
        ("What were Ines's main concerns?", False, False),
        ("What were the main stories about the travel policy?", False, False),
    ],
)
def test_a_topic_may_be_a_title_or_the_author(question, title, author):
    asked = read_overview(question)
    assert (asked.may_be_title, asked.may_be_author) == (title, author)
