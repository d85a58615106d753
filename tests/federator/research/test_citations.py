import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.federator.research.calculator import calculate
from eragraph.federator.research.citations import Sluice, Sources, check_answer
from eragraph.shared.api.answers import Evidence


def quote(n, text, context=""):
    return Evidence(n, "2024-Q1", "d", "Call", "Norvik", "2024-Q1", "a.txt", None, 0, len(text), context, False, text)


EVIDENCE = [
    quote(1, "Our margin was 12.6%."),
    quote(2, "We hired 1,200 people."),
    quote(3, "Costs fell."),
    quote(4, "Hulls: 1,577; 1,373", "(Millions) | columns: 2024; 2023"),
    quote(5, "We paid $38 million. It’s a well-earned sum, and we paid it gladly."),
    quote(6, "We expect 25 to 26% growth, and $2.0 to $2.1 billion."),
]


def sources(*expressions):
    asked = ["Did 7Seas say “never again”?", "2023-Q4"]
    return Sources({item.n: item for item in EVIDENCE}, asked, calculations=list(map(calculate, expressions)))


def check(text, *expressions):
    return check_answer(text, sources(*expressions))


@pytest.mark.parametrize(
    "text",
    [
        "In 2024-Q1 the margin was 12.6% [1]. It hired 1200 people [2].",
        "The margin was 12.6%. [1] It hired 1,200 people. [2]",
        "The U.S. margin was 12.6%.[1] It hired 1,200 people.[2][3]",
        "1. The margin was 12.6% [1]\n2. It hired 1,200 people [2]",
        "利润率为12.6%。[1]招聘了1200人[2]。",
        "Costs fell [3]. Nothing is said of 2023.",
        "7Seas spent $1,577 million [4]. That is $1.577 billion, or about $1.6bn [4].",
        "It expects at least 25%, and $2 billion [6].",
        "It paid $38m, or 38,000,000 [5].",
        'It said: "We paid $38 million. It\'s a well-earned sum." [5]',
        "It said “we paid … gladly” [5]. Nobody said “never again”.",
        "## 2024\n| Hulls. All of them | 1,577 [4] |",
    ],
)
def test_a_sound_answer_is_left_as_it_is(text):
    checked = check(text)
    assert (checked.text, list(checked.warnings())) == (text, [])


@pytest.mark.parametrize(
    ("written", "shown", "warnings"),
    [
        ("Costs fell [1, 3] 【2】.", "Costs fell [1][3] [2].", 0),
        ("Costs fell [Source 1-3].", "Costs fell [1][2][3].", 0),
        ("Costs fell [3][9].", "Costs fell [3].", 1),
        ("Costs fell [9][3].", "Costs fell [3].", 1),
        ("Costs fell [3]. It is the best [9].", "Costs fell [3]. It is the best. (unverified)", 1),
        ("The margin was 14% [1]. Costs fell [3].", "The margin was 14% [1]. (unverified: 14) Costs fell [3].", 1),
        ("The margin was 12.6% [2].", "The margin was 12.6% [2]. (unverified: 12.6)", 1),
        ("The margin was 12.6%.", "The margin was 12.6%. (unverified: 12.6)", 1),
        ("It paid $38 billion [5].", "It paid $38 billion [5]. (unverified: 38)", 1),
        ("Costs fell 1% [3].", "Costs fell 1% [3]. (unverified: 1)", 1),
        ("It hired 1,200 million [2].", "It hired 1,200 million [2]. (unverified: 1,200)", 1),
        ("It paid 38% [5].", "It paid 38% [5]. (unverified: 38)", 1),
        ("Hulls were $1,577 billion [4].", "Hulls were $1,577 billion [4]. (unverified: 1,577)", 1),
        ("Hulls were $2 billion [4].", "Hulls were $2 billion [4]. (unverified: 2)", 1),
        ("| Hulls | 1,578 [4] |", "| Hulls | 1,578 [4] (unverified: 1,578) |", 1),
        ('It said "we paid gladly" [5].', 'It said "we paid gladly" [5]. (unverified: the quotation)', 1),
        ("It said “never again” [5].", "It said “never again” [5]. (unverified: the quotation)", 1),
        ("It said “Costs fell” [5].", "It said “Costs fell” [5]. (unverified: the quotation)", 1),
    ],
)
def test_invented_citations_go_and_unsupported_figures_are_flagged(written, shown, warnings):
    checked = check(written)
    assert (checked.text, len(list(checked.warnings()))) == (shown, warnings)


@pytest.mark.parametrize(
    ("text", "expressions", "is_sound"),
    [
        ("Hulls rose 14.9% [4].", ["(1577 - 1373) / 1373"], True),
        ("Hulls rose by $204 million, or 15% [4].", ["1,577 - 1,373", "204 / 1373 * 100"], True),
        ("Hulls were 1,577 and 1,373 [4]. So (1,577 + 1,373) / 2 = 1,475.", ["(1577 + 1373) / 2"], True),
        ("Hulls rose 14.9% [4].", [], False),
        ("Hulls rose 14.7% [4].", ["(1577 - 1373) / 1373"], False),
        ("Hulls rose 14.9% [3].", ["(1577 - 1373) / 1373"], False),
        ("Hulls rose by 77 [4].", ["1577 - 1500"], False),
        ("Hulls rose 42% [4].", ["6 * 7"], False),
    ],
)
def test_a_calculation_counts_only_if_its_inputs_are_cited(text, expressions, is_sound):
    assert check(text, *expressions).is_sound == is_sound


def test_declining():
    checked = check("**NO_ANSWER**: Nothing is said of pay.")
    assert (checked.declines, checked.text) == (True, "Nothing is said of pay.")


SCRAPS = st.lists(st.sampled_from(["[", "]", "1", "9", "[1]", "[9]", ". ", "\n", "Costs", " ", "。", "NO_ANSWER", ","]))


@given(SCRAPS)
def test_every_citation_that_is_left_resolves(scraps):
    assert set(re.findall(r"\[(\d{1,9})\]", check("".join(scraps)).text)) <= {"1"}


@pytest.mark.parametrize("size", [1, 3, 7])
@pytest.mark.parametrize(
    "thought", ["", "<think>The secret is 9 [1]. Yes.</think>", "Hm, the user asks. The secret [1]. So.\n</think>\n"]
)
def test_only_checked_sentences_are_streamed(size, thought):
    answer = "The U.S. margin was 12.6%. [1] Costs fell [3]. It hired 99 people [2][9]. Costs fell [3]."
    sluice, written = Sluice(sources()), thought + answer
    streamed = "".join(sluice.feed(written[start : start + size]) for start in range(0, len(written), size))
    assert streamed == "The U.S. margin was 12.6%. [1] Costs fell [3]. "
