import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eragraph.partition_server.format.columns import Lists
from eragraph.partition_server.format.word_filter import filter_keys, may_hold, word_filter
from eragraph.partition_server.search.phrases import Matcher, Text
from eragraph.shared.api.text import Phrase


def found(typed, text, **how):
    return [text[start:end] for start, end in Matcher(Phrase((typed,), **how)).places(Text(text))]


@pytest.mark.parametrize(
    ("typed", "text", "expected"),
    [
        ("of the", "Of\n the oft he of them", ["Of\n the"]),
        ("RETRY_LIMIT", "retry_limit, MAX_RETRY_LIMIT, retry limit", ["retry_limit"]),
        ("3.1", "3.1 3.12 13.1 3x1", ["3.1"]),
        ("open(", "open(path) reopen(", ["open("]),
        ("buyer's", "the buyer’s duty", ["buyer’s"]),
        ("istanbul", "İİ İstanbul", ["İstanbul"]),
        ("退款", "可以申请退\n款。退货", ["退\n款"]),
        ("第 3 期", "第3期和第 3 期，第30期", ["第3期", "第 3 期"]),
        ("Norvik", "使用Norvik的产品", ["Norvik"]),
        ("कम", "कमी कम", ["कम"]),
    ],
)
def test_a_phrase_matches_whole_words_as_typed(typed, text, expected):
    assert found(typed, text) == expected


@pytest.mark.parametrize(
    ("typed", "text", "expected"),
    [
        ("hiring", "hire hired hires hirsute", ["hire", "hired", "hires"]),
        ("ship", "shipped shipping shipyard", ["shipped", "shipping"]),
        ("policies", "policy police", ["policy"]),
        ("bought", "buy buying buyer", ["buy", "buying"]),
        ("Align", "Align aligning aligned", ["Align"]),
        ("GPU", "GPUs GPUx", ["GPUs"]),
        ("wind farm", "wind-farms, wind. Farm, WindFarm", ["wind-farms", "WindFarm"]),
        ("USB ports", "USB3 port, USB ports", ["USB3 port", "USB ports"]),
        ("the ory", "theory", []),
        ("Norvik, Inc", "Norvik Inc", ["Norvik Inc"]),
        ("C", "C++ C# C", ["C"]),
    ],
)
def test_forms_inflect_only_words_in_lower_case(typed, text, expected):
    assert found(typed, text, forms=True) == expected


def test_capitals_can_count():
    assert found("Edge", "edge Edge EDGE", case_sensitive=True) == ["Edge"]


def may_have(texts, typed):
    cells = [word_filter(text) for text in texts]
    filters = Lists(np.cumsum([0, *map(len, cells)]), np.concatenate(cells).astype(np.int32))
    return may_hold(filters, filter_keys(typed))


@settings(max_examples=200, derandomize=True)
@given(st.text("aAİıσςΣ1_.-' \n退款期\u0301²", max_size=20), st.data())
def test_the_filter_never_rules_out_a_text_that_has_the_phrase(text, data):
    start = data.draw(st.integers(0, len(text)))
    typed = text[start : data.draw(st.integers(start, len(text)))]
    if typed.strip() and found(typed, text):
        assert may_have([text], typed).all()


def test_the_filter_rules_out_nearly_all_that_lack_it():
    texts = [" ".join(f"w{n}x{word}" for word in range(60)) for n in range(300)]
    held = may_have(texts, "w7x30")
    assert held[7]
    assert held.sum() < 15
    assert not any(re.search(r"\bw7x30\b", text) for text in np.array(texts)[~held])
