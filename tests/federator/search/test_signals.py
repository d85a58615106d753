"""A made-up archive of several trades, in which each signal of the ranking decides one question."""

import re

import pytest

from eragraph.federator.search.rank import WEIGHTS
from support.rows import open_rows

PAUSE = "Then came lunch. Tea was served in the hall. Some guests left. Others stayed. It grew dark. A bell rang."
# The embedder works in eight bits, which processors round differently.
ROUNDING = 0.01


def deep(*parts):
    """Far from the document's opening, and from one another."""
    return " ".join([*[PAUSE] * 7, f" {PAUSE} ".join(parts), PAUSE])


def page(title, text):
    return {"title": title, "text": text}


# For each signal, a question and documents. The passage marked with + must score above the one marked with -.
CASES = {
    "cosine": (
        "Which livestock got loose from the farm?",
        [
            deep(
                "-Two of the larger unpaid loans ran on from the farm.",
                "+Two goats and a ram ran off down the lane from the farm.",
            )
        ],
    ),
    "bm25": (
        "What about the spring tide?",
        [deep("-Boats ride the tide in the spring.", "+Moor up and wait for a spring tide or two.")],
    ),
    "words": (
        "Was the organ tuned for the wedding?",
        [deep("-The organ was tuned.", "+The organ was tuned by a man from town. It rained. Cancel that wedding.")],
    ),
    "lead": (
        "Is the footbridge over the weir shut?",
        [
            deep(
                "-A footbridge can rust.",
                "The footbridge over the weir is shut. Go on. We wait. +Rust was found in two beams.",
            )
        ],
    ),
    "next": (
        "What upset the beekeepers?",
        [
            deep(
                "-The beekeepers wrote in.",
                "+The beekeepers wrote in too. The bees were angry. Bee farmers were furious.",
            )
        ],
    ),
    "heading": (
        "What is the deposit for canoes?",
        [
            deep("Canoes are red. -The deposit is due.")
            + f"\n\n## Canoes\n\n+Please be sure to leave a deposit with the clerk who sits at the front desk. {PAUSE}"
        ],
    ),
    "unnamed": (
        "Were the frescoes at Orvanne Abbey restored?",
        [
            deep("-The frescoes at Keswold Abbey were restored."),
            deep("Tourists like Orvanne Abbey.", "+The frescoes were restored."),
        ],
    ),
    "speaker": (
        "What does Ines want for the allotment?",
        [
            "Ines: Good day to you.\n\nTariq: -I want a shed for the allotment.\n\n"
            "Ines: +I would put a pond on the allotment.\n\nTariq: Good day."
        ],
    ),
    "title_named": (
        "Who directed Winter Orchard?",
        [
            page("Winter Orchard", "+Ada Quill, a potter, directed the making of it one summer."),
            page("Orchard in Winter", "-It was directed by Bo Rask."),
        ],
    ),
    "opening": (
        "Did the velodrome reopen?",
        ["+The velodrome has reopened. " + deep("-The velodrome did reopen.")],
    ),
    "states_nothing": (
        "Is the sauna free for members?",
        ["+The sauna is free for members.", "-Is the sauna free for members?"],
    ),
    "wanted_kind": (
        "Why was the regatta cancelled?",
        ["+The regatta was cancelled because of a bill.", "-The regatta was cancelled."],
    ),
    "figure": (
        "What was Norvik's scrap?",
        [
            {
                "company": "Norvik",
                "text": deep("+Scrap at the three older rolling mills came to 4%.", "-Scrap was discussed."),
            }
        ],
    ),
    "value": (
        "What is the notice period?",
        ["+The notice period is 30 days.", "-The notice period is what it is."],
    ),
    "unqualified": (
        "What was the rainfall?",
        ["+Rainfall was 61 mm, said the clerk at the post office desk.", "-Coastal rainfall was 80 mm."],
    ),
    "dated": (
        "What did the vet say of the ponies in June 2019?",
        [
            {"date": "2019-07-02", "text": "+The vet had a say on the ponies and the barn."},
            "-The vet had a say on the ponies.",
        ],
    ),
    "link_about": (
        "Where was the author of Salt Almanac born?",
        [
            page("Salt Almanac", "It is a novel by the author Wren Hale."),
            page("Wren Hale", "+She grew up in Tralee."),
            "-The author of an almanac was born in Cork.",
        ],
    ),
    "link_mention": (
        "Which fate met the rival that Dunmore Glass bought?",
        [
            "Dunmore Glass bought Heron Plastics.",
            "+Heron Plastics was wound up.",
            "-A rival bought some glass in a sale at the old market.",
        ],
    ),
    "link_adds": (
        "How many looms did the firm that Cobalt Freight insures scrap?",
        [
            "Cobalt Freight insures Gannet Weaving.",
            "+Gannet Weaving scrapped 14 looms.",
            "-Cobalt Freight sails daily.",
        ],
    ),
}


def marked(documents, mark):
    texts = (document["text"] if isinstance(document, dict) else document for document in documents)
    return re.search(rf"\{mark}(.*?[.?])", " ".join(texts))[1]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    documents = [document for _, own in CASES.values() for document in own]
    rows = [{"date": f"2021-{1 + n % 12:02}-10", "title": f"n{n}x"} for n in range(len(documents))]
    for row, document in zip(rows, documents, strict=True):
        row |= document if isinstance(document, dict) else {"text": document}
        row["text"] = row["text"].replace("+", "").replace("-", "")
    with open_rows(tmp_path_factory.mktemp("trades"), rows) as client:
        yield client


def margin(archive, signal):
    question, documents = CASES[signal]
    found = archive.ask(question, mode="local", evidence_words=5000).evidence
    right, wrong = (next((item.score for item in found if marked(documents, m) in item.text), 0) for m in "+-")
    return right - wrong


@pytest.mark.parametrize("signal", WEIGHTS["rank"])
def test_each_signal_decides_a_question(archive, monkeypatch, signal):
    with_it = margin(archive, signal)
    monkeypatch.setitem(WEIGHTS["rank"], signal, 0.0)
    without = margin(archive, signal)
    assert with_it > -ROUNDING
    assert without < min(ROUNDING, with_it - ROUNDING)
