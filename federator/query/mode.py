"""Choosing between local and global search, and reading what an overview is to be of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from eragraph.federator.search.targets import Target
from eragraph.shared.language import word_list
from eragraph.shared.terms import count_words, is_unspaced, words

# Past this many words of its own, a question is about something in particular, whatever else it says.
_MOST_TOPIC_WORDS = 3
_POINTED = re.compile(
    r"\b(?:when|where|who|whom|whose|why|first|how (?:many|much|long|often)|and (?:how|what|describe))\b"
    r"|何时|什么时候|多少|为什么|谁|哪[里个家一]",
    re.IGNORECASE,
)
_WH_WORD = re.compile(r"\b(?:what|which|how)\b", re.IGNORECASE)
_ANY_TALK = re.compile(r"^\W*(?:is|was) there (?:a |any )?(?:discussion|talk|coverage)\b", re.IGNORECASE)
_THE_MAIN_ONES = re.compile(r"\b(?:were|are)\b.*\b(?:main|key|major|biggest|top|chief|recurring)\b", re.IGNORECASE)
_ABOUT = re.compile(r"\b(?:about|regarding|concerning|around)\s+\w|关于", re.IGNORECASE)
_OWNER = re.compile(r"\b[\w.-]+['’]s\b")
# "The board" may speak for all the documents. A person by name is one voice among them.
_THE_OWNER = r"\b(?:the|our|this) (?:[\w.-]+ +){0,3}[\w.-]+['’]s\b"
_THE_SPEAKER = re.compile(
    rf"{_THE_OWNER}|\b(?:of|by) (?:the|our)(?: +[\w.-]+){{1,3}}"
    r"|\b(?:did|does|do|kept|keeps|worried|occupied) (?:the|our|this)(?: +[\w.-]+){1,4}"
    r"|\b(?:the|our)(?: +[\w.-]+){1,3} +(?=(?:worried|concerned|busy|occupied|focused|saw|faced|raised)\b)",
    re.IGNORECASE,
)
_DWELT_ON = re.compile(
    r"\bwhat (?:did|does|do|kept|keeps) (?:the|our|this) .*"
    r"\b(?:cover|discuss|talk|focus|work|busy|occupied|worry|time on)\b"
    r"|\bwhat (?:was|were|is|are) (?:the|our) .*\b(?:worried|concerned|busy|occupied|focused)\b"
    rf"|\bwhat (?:worried|occupied) (?:the|our)\b|{_THE_OWNER} +(?:priorities|agenda|focus)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Overview:
    """What a question wants an overview of."""

    topic: str
    """Empty if it is of everything."""
    is_broad: bool = False
    """It wants the topic's stories, and not each thing that is said of it."""
    may_be_title: bool = False
    """The topic may name documents, as in "Summarise the travel policy"."""
    may_be_author: bool = False
    """The topic may name who speaks in all of them, as in "What did the board discuss?"."""
    acts: bool = False
    """The topic does or has something, as a body would and a text would not."""
    of_trouble: bool = False
    of_change: bool = False


def choose_mode(topic: str, targets: Sequence[Target]) -> tuple[str, str]:
    """The mode and the reason for it. `topic` is the question without its dates and subjects.

    An overview is a poor answer to a pointed question, and a few good quotes a fair one to a broad question. So
    whatever is in doubt is local.
    """
    if len(targets) > 1 and any(target.is_subject for target in targets):
        return "local", "it compares subjects"
    if not _POINTED.search(topic):
        if not (own := _own_words(topic)):
            return "global", "it asks for nothing in particular"
        if count_words(own) <= _MOST_TOPIC_WORDS and _asks_for_overview(topic):
            return "global", "it asks for an overview"
        if _is_survey(topic):
            return "global", "it asks what is said on a topic"
    return "local", "it asks for something in particular"


def read_overview(topic: str) -> Overview:
    """The words that ask for an overview are no part of its topic."""
    if _is_survey(topic):
        return Overview(" ".join(_role("treated").sub(" ", _ANY_TALK.sub(" ", topic)).split()).strip("? "))
    own, is_broad = _own_words(topic), _has(topic, "asks", "dwells", "trouble")
    # A title keeps its small words, as in "the code of conduct".
    spelled = "(?: +(?:of|and|for))? +".join(map(re.escape, own.split()))
    definite = re.search(rf"\b(?:the|our|this) +({spelled})", topic, re.IGNORECASE) if own else None
    return Overview(
        definite[1] if definite else own,
        is_broad,
        may_be_title=is_broad and bool(definite) and not _ABOUT.search(topic),
        may_be_author=is_broad and not _own_words(_THE_SPEAKER.sub(" ", topic)),
        acts=bool(_OWNER.search(topic) or _DWELT_ON.search(topic)) and "cover" not in topic.lower(),
        of_trouble=_has(topic, "trouble"),
        of_change=_has(topic, "change"),
    )


def words_for(role: str) -> list[str]:
    """The words that have a role in `overview_words.txt`."""
    entries = (entry.partition(": ") for entry in word_list("overview_words", beside=__file__))
    return [word.replace("_", " ") for listed, _, own in entries if listed == role for word in own.split()]


def _asks_for_overview(topic: str) -> bool:
    if _has(topic, "asks") or (_THE_MAIN_ONES.search(topic) and _has(topic, "trouble", "dwells")):
        return True
    if _DWELT_ON.search(topic):
        return not _own_words(_THE_SPEAKER.sub(" ", topic))
    return _has(topic, "trouble") and not _own_words(_OWNER.sub(" ", topic))


def _is_survey(topic: str) -> bool:
    """ "Are store closures discussed?" wants all that is said of them, and no yes."""
    last = "".join(words(topic)[-1:])
    return not _WH_WORD.search(topic) and bool(_ANY_TALK.search(topic) or _has(last, "treated"))


def _own_words(topic: str) -> str:
    bare = _role("asks", "dwells", "trouble", "change", "idle").sub(" ", topic)
    tokens = re.sub(r"['’]s\b|[¿?!,;:？！，。、]", " ", bare).split()
    return " ".join(token.rstrip(".") for token in tokens if any(map(words, token if is_unspaced(token) else [token])))


def _has(topic: str, *roles: str) -> bool:
    return _role(*roles).search(topic) is not None


@cache
def _role(*roles: str) -> re.Pattern[str]:
    listed = sorted((word for role in roles for word in words_for(role)), key=len, reverse=True)
    spaced = "|".join(word for word in listed if not is_unspaced(word)) or "(?!)"
    bounded = rf"(?<![a-zà-ÿ\d-])(?:{spaced})(?![a-zà-ÿ\d-])"
    return re.compile("|".join([bounded, *filter(is_unspaced, listed)]), re.IGNORECASE)
