"""Setting two texts side by side."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.federator.versions.wording import Text, changed, figures
from eragraph.shared.sentences import changed_spans, comparable

FEE, NOTICE = "The monthly fee is $10 for each seat.", "Either party may end the lease with notice in writing."
COURTS, PETS = "Disputes go to the courts of Bergen.", "Dogs and cats are welcome in the garden."


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([FEE, NOTICE], [NOTICE, FEE], []),
        ([FEE], [FEE.upper().replace(".", "!")], []),
        ([f"{FEE} {NOTICE}"], [FEE, NOTICE], []),
        ([FEE, NOTICE], [FEE, PETS, NOTICE], [(None, 1)]),
        ([FEE, PETS, NOTICE], [FEE, NOTICE], [(1, None)]),
        ([FEE, NOTICE], [NOTICE, FEE.replace("10", "12")], [(0, 1)]),
        ([FEE, PETS, NOTICE], [FEE, COURTS, NOTICE], [(1, None), (None, 1)]),
        ([f"{FEE} {{: #fees }}"], [f"{FEE} {{: #prices }}"], []),
        (
            [FEE, "Part of the rent may be shared with the agent of a partner.", PETS],
            [FEE, "We never share the rent or the keys of any tenant abroad.", COURTS, NOTICE],
            [(1, None), (2, None), (None, 1), (None, 2), (None, 3)],
        ),
        (
            [FEE, "Spare keys may be shared with local agents or named partners.", PETS, NOTICE],
            [FEE, PETS, NOTICE, "We do not share any keys that name you.", COURTS],
            [(1, None), (None, 3), (None, 4)],
        ),
        (["The margin is 1.5%."], ["The margin is 15%."], [(0, 0)]),
        (["The margin is 2%."], ["The margin is -2%."], [(0, 0)]),
        (["退款期限为三十天。"], ["退款期限为四十五天。"], [(0, 0)]),
    ],
)
def test_sentences_are_added_removed_or_reworded(before, after, expected):
    assert changed(Text(before), Text(after)) == expected


def test_a_section_that_keeps_its_text_was_renamed():
    before = Text(["Money {: #money }", FEE, NOTICE, "Animals", PETS], [0, 3])
    after = Text(["What you pay", FEE, NOTICE, "Quarrels", COURTS], [0, 3])
    assert changed(before, after) == [(0, 0), (3, None), (4, None), (None, 3), (None, 4)]
    assert (before.section_of(2), after.section_of(3)) == ("Money", "Quarrels")


sentences = st.lists(st.lists(st.sampled_from(FEE.split() + PETS.split()), min_size=1, max_size=6).map(" ".join))


@given(sentences, sentences)
def test_all_new_wording_is_shown_and_nothing_unchanged_is(before, after):
    pairs = changed(Text(before), Text(after))
    whole = f" {comparable(' '.join(before))} "
    assert {n for n, text in enumerate(after) if f" {comparable(text)} " not in whole} <= {new for _, new in pairs}
    assert all(None in (old, new) or comparable(before[old]) != comparable(after[new]) for old, new in pairs)


def test_the_changed_words_are_marked():
    before, after = "We answer within 30 days, by post.", "We answer all requests within 45 days, by post."
    marked = [(before[slice(*old)], after[slice(*new)]) for old, new in changed_spans(before, after)]
    assert marked == [("", "all requests"), ("30", "45")]


def test_the_number_of_a_clause_is_no_figure():
    assert figures("4. The rate is 5-1/4 percent until mid-2013 (see B(4) and D.7).") == {"5-1/4", "2013"}
