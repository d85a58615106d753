"""From the words of a question to what it asks for. Where nothing here fits, it asks for a plain search."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from eragraph.federator.query.grammar import GAP, QUOTED, Sentence, finder, parts
from eragraph.federator.query.measures import Measure, read_measure
from eragraph.federator.query.mentions import Mentions, read_mentions
from eragraph.federator.query.overview import TROUBLE, asks_for_overview, overview_topic
from eragraph.federator.query.timescope import TimeScope, read_time
from eragraph.federator.query.tokens import trimmed
from eragraph.federator.query.versions import Catalogue, Numbers, read_introduction, read_listing, read_numbers
from eragraph.federator.search.hints import AnswerType, Hints, Item
from eragraph.federator.search.plan import MAX_ASKED
from eragraph.federator.search.targets import NameSpan
from eragraph.shared.periods import Calendar
from eragraph.shared.terms import count_words

FindNames = Callable[[str], Sequence[NameSpan]]
"""Where the store's names stand in a text. As a compiler's parser needs its symbol table, so this one needs these."""

_LONGEST_QUESTION, _LONGEST_ITEM = 400, 18

_CHANGE = finder(
    r"^(?:how|in what ways?) {auxiliary}.*{change}(?= *$| (?:on|between|from|since|over|in|across|during|after)\b)"
    r"|^(?:did|has|have)\b.*{change}(?= *$| in\b)"
    r"|^what(?: {auxiliary})* (?:{change}(?! (?:is|are|does|do)\b)|new(?= *$| (?:in|since|with|about)\b)"
    r"|(?P<kind>added|removed)\b)"
    r"|^(?:what|which|summari[sz]e|list)?(?: ?(?:are|were|the|main|key))* ?(?:changes|differences?)\b"
    r"(?! (?:is|are|does|do)\b)"
    r"|^what (?:has )?(?:happened (?:to|with)|bec[ao]me of)\b"
    r"|^(?:what is |describe )?(?:the )?(?:history|evolution) of\b"
    r"|(?:什么|何|哪些|怎样的?){change}|{change}了?(?:什么|哪些)|后来怎么?样"
)
_CHANGED = finder("{change}")
_CHANGE_FRAME = finder(
    r"{telling auxiliary last}|^(?:how|what|which|in what ways?|summari[sz]e|list|describe|compare)\b"
    r"|\b(?:happened (?:to|with)|bec[ao]me of|history of|new|added|removed)\b"
    r"(?= *$| (?:in|to|from|between)\b|(?<=to|th|of))"
    r"|(?:有|做了|发生了?|是)?(?:什么|如何|何|哪些|怎样的?)|后来怎么?样了?|比较|对比"
)
_STEPS = finder(r"\b[Tt]he (?:[a-z]+ ){1,2}(?:that|which|who|whose|where)\b[^,?]*? [A-Z]")
_SAID_OF = finder(r"{remark} (?:about|on|regarding) ([^?]+)")
_ANSWER_TYPES = (
    finder(r"\bhow (?:many|much|big|large|old|far|high)\b|\b(?:number|amount) of\b|percent|多少|几|\bwie viel"),
    finder(r"^\W*(?:when|wann)\b|\b(?:what|which) (?:date|day|year)\b|什么时候|何时|哪一?[天年]"),
    finder(r"\b(?:who|whom|where|which)\b|谁|哪"),
    finder(r"{cause}|\bwarum\b|为什么|为何"),
    finder(
        r"\b(?:was|were|did|had|ever|used to|formerly|previously|originally)\b"
        r"|^(?:who|what|which) \w+ed\b|曾|以前|原来|当时"
    ),
    finder("吗|是否|是不是"),
)
_LEFT_BY_BLANKS = re.compile(
    r"^(?:(?:In|During|For|At) {3,})?[ ,，]*|(?:,| (?:and|or|in|for|of))? {3,}(?=[,.?]|$)|[(（] +[)）]"
)
_SEPARATOR = re.compile(r"(?:,(?!\d{3})|[;、])\s*(?:and\b|or\b)?|\b(?:and|as well as)\b|以及|和")
# A clause has a question word, a pronoun or an auxiliary verb. An item of a list has none.
_CLAUSE = finder(r"{wh auxiliary modal}|\b(?:why|how|it|they|he|she)\b")
_BIDDING = finder(r"^\W*(?:[Pp]lease )?(?i:compare|give|list|show|tell|describe|explain)\b")
_FORECAST = finder(r"{forecast}|\bplan")


@dataclass(frozen=True, slots=True)
class Change:
    topic: str
    """With the name of the document, if it gives one. Empty for everything."""
    kind: str = ""
    """Only what was "added" or "removed"."""


@dataclass(frozen=True, slots=True)
class Parsed:
    text: str
    time: TimeScope
    hints: Hints
    subjects: tuple[str, ...]
    numbers: Numbers
    mentions: Mentions | None = None
    measure: Measure | None = None
    change: Change | None = None
    overview: bool = False
    has_steps: bool = False
    """It describes a thing by way of a name, so that a date in it may belong to either step."""
    asks_more: bool = False
    """A second question follows, which only quotes can answer."""
    listing: str = ""
    """The kind of result, where it asks which versions there are."""

    @property
    def undated(self) -> str:
        """The text to search for: without its dates, and the marks and small words that they leave behind."""
        tidy = " ".join(_LEFT_BY_BLANKS.sub("", self.time.rest).split())
        return tidy if any(map(str.isalnum, tidy)) else self.text


def parse(
    question: str, calendar: Calendar, today: date, find_names: FindNames, catalogue: Catalogue = Catalogue()
) -> Parsed:
    numbers = read_numbers(question, catalogue)
    question = numbers.rest
    time = read_time(question, calendar, today, lambda: {name.end for name in find_names(question) if name.subjects})
    names = find_names(time.rest)
    subjects = tuple(dict.fromkeys(subject for name in names for subject in name.subjects))
    hints = read_hints(" ".join(time.rest.split()) if time.state else question, time.rest, names)
    has_steps = bool(_STEPS.search(time.rest))
    if len(question) > _LONGEST_QUESTION:
        return Parsed(question, time, hints, subjects, numbers, has_steps=has_steps)
    sentence, bare = Sentence.of(time.undated), Sentence.of(_without_subjects(time.rest, names))
    if listing := read_listing(sentence, numbers):
        return Parsed(question, time, hints, subjects, numbers, listing=listing)
    mentions = (read_introduction(sentence) if catalogue.products else None) or read_mentions(sentence)
    # In "How many notes mention mid-2031?", the date is what is looked for.
    if time.spans and (literal := read_mentions(Sentence.of(question))):
        topic = "".join(literal.topics)
        if topic and not (literal.is_event or trimmed(read_time(f"in {topic}", calendar, today).rest)):
            mentions, time = literal, TimeScope(rest=question)
    if mentions:
        # In "the latest report to name Tern", the word asks for a result, and narrows nothing.
        time = replace(time, latest=0)
    overview = not mentions and len(subjects) < 2 and asks_for_overview(bare.text)
    change = None if mentions else _read_change(sentence, bare, time, bool(subjects))
    # "What changed?" has no topic of its own, as an overview has none, but asks for a comparison.
    overview = overview and not (change and not change.topic)
    measure = None
    if not (overview or has_steps or (mentions and not (mentions.is_event or mentions.needs_versions))):
        measure = read_measure(sentence, Sentence.of(_without_subjects(time.dateless, names, True)), time)
    return Parsed(
        question,
        time,
        hints,
        subjects,
        numbers,
        mentions,
        measure,
        None if overview else change,
        overview,
        has_steps,
        sentence.asks_more,
    )


def read_hints(question: str, text: str, names: Sequence[NameSpan]) -> Hints:
    """`text` is the question without its dates, and `names` are those in it."""
    bare = _without_subjects(text, names)
    return Hints(
        question,
        AnswerType(*(bool(pattern.search(question.lower())) for pattern in _ANSWER_TYPES)),
        _listed(bare, names),
        (sentence := Sentence.of(bare)).restored(overview_topic(sentence.text)),
        bool(TROUBLE.search(sentence.text)),
        said[1] if (said := _SAID_OF.search(text)) else "",
    )


def _without_subjects(text: str, names: Sequence[NameSpan], keep_brands: bool = False) -> str:
    """Of the same length. In "Norvik Cloud revenue", the subject's name is part of another."""
    for name in names:
        is_brand = text[name.start : name.end].isalpha() and re.match(r" [A-Z][a-z]", text[name.end :])
        if name.subjects and not (keep_brands and is_brand):
            text = text[: name.start] + " " * (name.end - name.start) + text[name.end :]
    return text


def _read_change(sentence: Sentence, bare: Sentence, time: TimeScope, has_subject: bool) -> Change | None:
    """One subject's reports of two times are compared figure by figure, or else laid side by side."""
    asked = _CHANGE.search(sentence.text)
    if not (asked or (time.ends and time.compared and not has_subject)):
        return None
    # In "Compare how changes were announced", the word is part of the topic.
    text = bare.text if bare.text.startswith("compare") and not asked else _CHANGED.sub(GAP, bare.text)
    topic = " ".join(parts(_CHANGE_FRAME.sub(GAP, text)))
    return Change(bare.restored(topic), (asked and asked["kind"]) or "")


def _listed(text: str, names: Sequence[NameSpan]) -> tuple[Item, ...]:
    """The items of "What were sales, margin and debt?", or nothing if the question is no list."""
    # In "Of the quay, the crane and the shed, which came first?", the last clause asks about the list.
    before, _, last = text.replace("，", ",").rpartition(",")
    text = text[: len(before)] if before and (last.split()[:1] == ["which"] or "哪" in last) else text
    kept = [*((name.start, name.end) for name in names), *(quoted.span() for quoted in QUOTED.finditer(text))]
    cuts = [cut for cut in _SEPARATOR.finditer(text) if not any(start < cut.start() < end for start, end in kept)]
    if all(cut[0].strip() in ",;" for cut in cuts):
        return ()
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    pieces = zip(
        (text[start:end] for start, end in zip(starts, ends, strict=True)), ["", *(c[0] for c in cuts)], strict=True
    )
    pieces_with_words = [(piece, joiner) for piece, joiner in pieces if trimmed(piece)]
    items = tuple(
        Item(trimmed(_BIDDING.sub("", piece)) or trimmed(piece), joiner == "and", bool(_FORECAST.search(piece)))
        for piece, joiner in pieces_with_words
    )
    has_clause = any(_CLAUSE.search(piece) for piece, _ in pieces_with_words[1:])
    is_list = not has_clause and all(count_words(item.text) <= _LONGEST_ITEM for item in items)
    return items if is_list and 1 < len(items) <= MAX_ASKED else ()
