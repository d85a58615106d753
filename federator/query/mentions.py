"""Questions that a search for words settles: when they first or last stand in a document, in how many, and in which.

The words of the asking are taken out, and the verb tells which of the parts that remain is looked for. So the
documents may be called anything.
"""

import re
from dataclasses import dataclass
from itertools import product

from eragraph.federator.query.grammar import DOCUMENT, GAP, Sentence, finder, is_quotation, parts
from eragraph.federator.query.tokens import is_name, trimmed
from eragraph.federator.writing.mentions import COUNT, FIRST, LAST, LIST, REMOVED

_MOST_WORDS, _NOUN_WORDS = 8, 2
_ASKS_ALL = ("list", "all", "every", "any", "where", "mentions", "references")

_CUE = finder(
    r"(?P<count>(?P<times>{times})|{count})|(?:(?P<first>{first})|(?P<last>{last}))(?P<moment> (?:time|date|day))?"
    r"|(?:(?P<start>\b(?:start|beg[ia]n)(?:ed)?|开始)|(?P<stop>\b(?:stop|cease)(?:p?ed)?|不再))"
    r"(?= ?(?:to |being |getting )?{mention discuss appear contain})"
)
_VERBS = (
    finder(r"(?P<appear>{appear})|(?P<literal>{mention})|{discuss}"),
    finder(r"(?P<added>{added})|(?P<removed>{removed})"),
    finder(r"(?P<contain>{contain})"),
)
_ASKS_OTHERWISE = finder(
    r"^(?:why|how (?!many|often|frequently|far back|early|recently|long ago)|what (?:did|does|do) )|为什么"
)
_ASKS_WHEN = finder(r"\bwhen\b|\b(?:date|day|time)\b|什么时[候间]|何时")
_ASKS_WHICH = finder(r"^(?:\w+ )?(?:which|what)\b")
_YES_OR_NO = finder(r"^{auxiliary}|是否|有没有")
_NARROWS = finder(r"\b(?:in|at|during|from|did|does) (?:the|our|its|their) $")
_FRAME = finder(
    r"{wh auxiliary total negation}|^(?:list|all|every|how long ago)\b"
    r"|[:，：]|, |是否|有没有|的{document}|在?{document}[中里]"
)
_IDLE, _NEGATION, _MODAL = map(finder, ("{idle}", "{negation}", "{modal}"))
_ACTIVE = finder(r"\b(?:did|does|do)\b(?!.*\b(?:get|receive|make|start|begin|stop)\b)|\bthat (?:[A-Z]\S* )+$")
_PLACE = finder(r"^ *(?:in|on|within|across|at|by|during|among|from|throughout|into)\b|^ *[在于]")
_TRAILING_PLACE = finder(
    r" (?:in|within|across|at|during|among|from|throughout) (?:(?:the|our|my|any|all|an?|these|its|their) |{document}$)"
)
_AUTHOR = finder(r"\b(?:did|has|have|time) (?:the|our) \w+(?= )")
_ONLY_DOCUMENTS = finder(r"(?P<name>(?:\S+ ){0,3}?{document}(?: of(?: \S+){1,4}?)?)(?: (?:held|issued|exist))?")
_DOCUMENTS_DO = finder(r"^(?P<documents>{document}) (?:to (?=[a-z])|(?=[a-z]+ed ))")
_PERIOD = finder("{period}")


@dataclass(frozen=True, slots=True)
class Mentions:
    kind: str
    topics: tuple[str, ...]
    """Any of these. With none, the documents themselves are asked about."""
    sources: tuple[str, ...] = ()
    """What the question calls the documents, and whoever speaks in them."""
    quoted: bool = False
    longer_topic: str = ""
    """The topic together with a last source that may be a part of it: "safety in the harbour"."""
    negated: bool = False
    of_periods: bool = False
    is_event: bool = False
    """It asks when or how often something happened, which a mention need not show."""
    needs_versions: bool = False
    """It asks when something was added or removed, which only versions of one document show."""
    is_explicit: bool = True
    """It cannot be meant otherwise, so that finding nothing is the answer."""
    is_sure: bool = True
    """False for "How many shops have Tern?", where the shops may be the documents, or what they tell of."""


def read_mentions(sentence: Sentence) -> Mentions | None:
    text = sentence.text
    if _ASKS_OTHERWISE.search(text) or _MODAL.search(text):
        return None
    cues = list(_CUE.finditer(text))
    cues = [cue for cue in cues if cue["count"]][:1] or cues
    if any(_NARROWS.search(text, 0, cue.start()) for cue in cues if not cue["count"]) and not _ASKS_WHEN.search(text):
        return None
    any_cue: list[re.Match[str] | None] = [*cues] or [None]
    for verbs in _VERBS:
        pairs = sorted(product(any_cue, verbs.finditer(text)), key=lambda pair: _distance(*pair))
        for cue, verb in pairs:
            if found := _around(sentence, cue, verb):
                return found
    return _without_verb(sentence, cues[0]) if cues and not _VERBS[0].search(text) else None


def _distance(cue: re.Match[str] | None, verb: re.Match[str]) -> int:
    return max(verb.start() - cue.end(), cue.start() - verb.end()) if cue else verb.start()


def _kind(cue: re.Match[str] | None, verb: str | None) -> str:
    if verb == "removed" or (cue and cue["stop"]):
        return REMOVED
    if cue:
        return COUNT if cue["count"] else LAST if cue["last"] else FIRST
    return FIRST if verb == "added" else LIST


def _without(text: str, cue: re.Match[str] | None) -> str:
    return text[: cue.start()] + GAP * len(cue[0]) + text[cue.end() :] if cue else text


def _parts(text: str) -> list[str]:
    return parts(_FRAME.sub(GAP, _IDLE.sub(" ", text)))


def _around(sentence: Sentence, cue: re.Match[str] | None, verb: re.Match[str]) -> Mentions | None:
    """The topic follows the verb ("…that mention X"), or else is the last thing before it ("…is X mentioned in…")."""
    text, role, kind = _without(sentence.text, cue), verb.lastgroup, _kind(cue, verb.lastgroup)
    if _distance(cue, verb) < 0:
        return None
    before, after = text[: verb.start()], text[verb.end() :]
    sources, following, longer = _parts(before), _parts(after), ""
    is_placed = _PLACE.match(after.replace(GAP, " ")) or (role == "added" and after.startswith(" to "))
    if has_object := bool(following and not is_placed):
        topic, *place = _TRAILING_PLACE.split(following[0], maxsplit=1)
        topic, longer = trimmed(topic), following[0] if place else ""
        sources += [*map(trimmed, place), *following[1:]]
    elif sources and _is_about_its_subject(sentence.text, cue, verb, sources):
        topic = sources.pop()
        sources += following
    else:
        return None
    of_documents, named = any(map(DOCUMENT.search, sources)), is_name(topic)
    if not topic or any(len(part.split()) > _MOST_WORDS for part in (topic, *sources)):
        return None
    if DOCUMENT.fullmatch(topic) and not of_documents:
        return None
    negated, is_explicit = bool(_NEGATION.search(before.replace("有没有", ""))), True
    if negated and kind != COUNT:
        return None
    if role in ("added", "removed"):
        is_past = not sentence.text.startswith(("when is", "when are", "when do"))
        if not (is_past and (_ASKS_WHEN.search(sentence.text) or of_documents)) or kind not in (FIRST, REMOVED):
            return None
        is_explicit = bool(cue)
    elif kind == LIST:
        if not _asks_for_list(sentence.text, role, of_documents, named, has_object):
            return None
        is_explicit = named and role in ("literal", "appear")
    elif role == "contain":
        is_news = verb[0] == "on" or (verb[0] == "about" and kind == LAST)
        is_literal = verb[0].startswith(("contain", "featur", "cover", "about")) or (
            verb[0].startswith(("includ", "say")) and kind != COUNT
        )
        is_short = all(len(source.split()) <= _NOUN_WORDS for source in sources)
        # In "the release that works with Tern", another verb says what the documents do.
        between = _parts(before[cue.end() if cue else 0 :])
        if has_object and between[1:] and not DOCUMENT.search(between[-1]):
            return None
        if not (has_object or named if of_documents else (named or is_literal) and is_short and not is_news):
            return None
        is_explicit = named or is_literal
    elif _YES_OR_NO.match(sentence.text):
        return None
    return Mentions(
        kind,
        tuple(
            sentence.restored(trimmed(each)) for each in topic.replace("或者", "或").replace("或", " or ").split(" or ")
        ),
        tuple(map(sentence.restored, sources)),
        quoted=is_quotation(topic),
        longer_topic=sentence.restored(longer),
        negated=negated,
        of_periods=kind == COUNT and any(map(_PERIOD.fullmatch, sources)),
        needs_versions=role in ("added", "removed"),
        is_explicit=is_explicit,
        is_sure=is_quotation(topic) or (named and of_documents if role == "contain" else named or role != "added"),
    )


def _is_about_its_subject(text: str, cue: re.Match[str] | None, verb: re.Match[str], before: list[str]) -> bool:
    """Not in "How many did the minister mention?", nor in "How many layoffs were mentioned?"."""
    if verb.lastgroup == "contain" and not verb[0].endswith(("ed", "in")):
        return False
    if verb.lastgroup not in ("appear", "removed") and _ACTIVE.search(text, 0, verb.start()):
        return False
    asks_for_a_noun = _ASKS_WHICH.search(text, 0, verb.start()) or (cue and cue["count"] and cue.end() < verb.start())
    is_noun = verb.lastgroup == "literal" and not verb[0].endswith(("ed", "到", "及", "过"))
    return len(before) > 1 or not asks_for_a_noun or is_noun or bool(cue and (cue["times"] or cue["moment"]))


def _asks_for_list(text: str, role: str | None, of_documents: bool, named: bool, has_object: bool) -> bool:
    if _ASKS_WHICH.match(text) or "哪" in text:
        is_direct = has_object and not _ACTIVE.search(text)
        return of_documents if role == "contain" else of_documents or (named and is_direct) or role == "appear"
    if text.partition(" ")[0] in _ASKS_ALL:
        return role != "contain" or of_documents
    return named and role in ("literal", "appear") and bool(_YES_OR_NO.search(text) or _ASKS_WHEN.search(text))


def _without_verb(sentence: Sentence, cue: re.Match[str]) -> Mentions | None:
    """The documents themselves ("How many meetings were held?"), or an event ("When did Holm last object?")."""
    kind, text = _kind(cue, None), sentence.text
    remaining = _parts(_without(_without(text, cue), _AUTHOR.search(text)))
    only = _ONLY_DOCUMENTS.fullmatch(" ".join(remaining))
    is_written = len(remaining) == 1 and text.endswith(("written", "published"))
    if (only or is_written) and not cue["times"] and (kind == COUNT or _ASKS_WHEN.search(text)):
        return Mentions(kind, (), (sentence.restored(only["name"] if only else remaining[0]),), is_explicit=False)
    if acting := _DOCUMENTS_DO.match("".join(remaining[:1])):
        remaining[:1] = acting["documents"], remaining[0][acting.end() :]
    of_documents = bool(remaining and DOCUMENT.fullmatch(remaining[0]))
    # In "Which release fixed it first?", the documents are those that do it.
    by_documents = of_documents and bool(acting or text.startswith("which") or " that " in text)
    if kind == COUNT:
        has_name = any(not part.islower() for part in remaining[1:])
        is_event = (cue["times"] and "many" in cue[0]) or by_documents or (of_documents and has_name)
    else:
        is_adverb = cue["moment"] or not text.endswith(("the ", "'s "), 0, cue.start())
        is_event = (is_adverb and bool(_ASKS_WHEN.search(text))) or by_documents
    topic = " ".join(remaining[of_documents:])
    if not (is_event and 0 < len(topic.split()) <= _MOST_WORDS) or _NEGATION.search(text):
        return None
    return Mentions(kind, (sentence.restored(topic),), tuple(remaining[:of_documents]), is_event=True)
