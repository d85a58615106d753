import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.federator.research.citations import Sluice, check_answer
from eragraph.shared.api.answers import Evidence


def quote(n, text):
    return Evidence(n, "2024-Q1", "d", "Call", "Norvik", "2024-Q1", "a.txt", None, 0, len(text), "", False, text)


EVIDENCE = [quote(1, "Our margin was 12.6%."), quote(2, "We hired 1,200 people."), quote(3, "Costs fell.")]


def check(text):
    return check_answer(text, EVIDENCE, ["2023-Q4"])


@pytest.mark.parametrize(
    "text",
    [
        "In 2024-Q1 the margin was 12.6% [1]. It hired 1200 people [2].",
        "The margin was 12.6%. [1] It hired 1,200 people. [2]",
        "The U.S. margin was 12.6%.[1] It hired 1,200 people.[2][3]",
        "1. The margin was 12.6% [1]\n2. It hired 1,200 people [2]",
        "利润率为12.6%。[1]招聘了1200人[2]。",
        "Costs fell [3]. Nothing is said of 2023.",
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
    ],
)
def test_invented_citations_go_and_unsupported_figures_are_flagged(written, shown, warnings):
    checked = check(written)
    assert (checked.text, len(list(checked.warnings()))) == (shown, warnings)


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
    answer = "The U.S. margin was 12.6%. [1] It hired 99 people [2][9]. Costs fell [3]."
    sluice, written = Sluice(check), thought + answer
    streamed = "".join(sluice.feed(written[start : start + size]) for start in range(0, len(written), size))
    assert streamed == "The U.S. margin was 12.6%. [1] It hired 99 people [2]. (unverified: 99) "
    assert sluice.rest_of(check(answer).text) == "Costs fell [3]."
