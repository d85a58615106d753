"""Questions that ask for an overview, and what it is to be of.

An overview is a poor answer to a pointed question, and a few good quotes a fair one to a broad question. So whatever
is in doubt is pointed.
"""

from eragraph.federator.query.grammar import GAP, finder, parts
from eragraph.shared.terms import count_words, words

# Past this many words of its own, a question is about something in particular, whatever else it says.
_MOST_TOPIC_WORDS = 3

_POINTED = finder(
    r"\b(?:when|where|who|whom|whose|why|first|how (?:many|much|long|often))\b|何时|什么时候|多少|为什么|谁"
)
_ASKS = finder(r"{overview}|\b(?:were|are) (?:\S+ ){1,3}?{leading} \w+s\b(?! (?:for|of|behind)\b)")
TROUBLE = finder("{trouble}")
_ASKING = finder(r"{overview dwelling trouble leading change document period auxiliary wh}|\b(?:time|decade|past)\b")
_SURVEY = finder(r"^(?:is|was) there (?:a |any )?(?:discussion|talk|coverage)\b|^{auxiliary}(?=.* {discuss mention}$)")
_TITLE = finder(r"what (?:did|does|do) (?:the|our) (?:\S+ ){1,4}cover(?:, broadly)?")
_AUTHOR = finder(
    r"\b(?:did|does|do|kept|keeps|was|were) (?:the|our) (?:\S+ ){1,3}?(?={dwelling})(?!cover)|\bthe \S+(?: \S+)?'s\b"
)


def asks_for_overview(text: str) -> bool:
    """`text` is a sentence without its dates and subjects."""
    if _POINTED.search(text):
        return False
    topic = overview_topic(text)
    if not topic or _SURVEY.search(text):
        return True
    if _ASKS.search(text):
        return count_words(" ".join(words(topic)) if topic.isascii() else topic) <= _MOST_TOPIC_WORDS
    return bool(_TITLE.fullmatch(text))


def overview_topic(text: str) -> str:
    """Empty if it is of everything, as is what "the board" was busy with."""
    text = _SURVEY.sub(GAP, text)
    return " ".join(parts(_ASKING.sub(GAP, text))) if parts(_ASKING.sub(GAP, _AUTHOR.sub(GAP, text))) else ""
