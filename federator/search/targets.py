"""The entities that a question names, and the names in it that nothing answers to."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.roster import Member, document_count
from eragraph.federator.members.snapshot import Snapshot
from eragraph.federator.versions.register import MANY_DOCUMENTS
from eragraph.shared.api.federator import AlignedEntity
from eragraph.shared.errors import UsageError
from eragraph.shared.names import is_legal_suffix

# More names than this make a question that no answer could lay out.
MAX_TARGETS = 40
IDENTIFIER = re.compile(
    r"(?<![\w-])(?:[A-Za-z]\w*_\w*[A-Za-z\d]|[A-Z]{2,}(?:-\d+)*-(?!(?:19|20)\d\d\b(?!-))\d{3,}"
    r"|(?:[a-z]{2,}|(?<=[a-z]\.)[A-Z][a-z]+)(?:[A-Z][a-z\d]+)+)(?![\w-])",
    re.ASCII,
)
"""Such as `max_retries`, `maxRetries` or ABC-2031-114, which is one term however many words it is made of."""
_MOST_WITHOUT_SUBJECT = 0.5

_AS_TOPIC = re.compile(r"\b(?:about|regarding|mention(?:s|ed)?)\s+(?:the\s+)?$", re.IGNORECASE)
_NAME = re.compile(r"(?<![\w&.'’-])(?:[A-Z][\w&.-]*(?:,? +(?:& +)?[A-Z][\w&.-]*)*(?:['’]s?)?|[a-z][\w&.-]+['’]s\b)")
_ENGLISH = re.compile(r"\b(?:the|of|for|did|does|is|were|what|which|who|when|why|how)\b|['’]s\b", re.IGNORECASE)
_SENTENCE_START = re.compile(r"(?:^|[.?!:]\s)[\s\"'“(]*$")


@dataclass(frozen=True, slots=True)
class Target:
    """An entity that gets evidence of its own."""

    id: str
    name: str
    ids: Mapping[str, tuple[str, ...]]
    """Its ids in each period in which it is to be searched."""
    subject_in: frozenset[str] = frozenset()
    """The periods with documents of its own, all of whose passages answer for it."""

    @property
    def is_subject(self) -> bool:
        return bool(self.subject_in)


def target_of(entity: AlignedEntity, snapshot: Snapshot, periods: Sequence[str], as_subject: bool) -> Target:
    presence = snapshot.presence(entity)
    ids = {period: presence.ids[period] for period in periods if period in presence.ids}
    return Target(entity.id, entity.name, ids, presence.subject_in if as_subject else frozenset())


def subjects_called(name: str, snapshot: Snapshot, periods: Sequence[str]) -> list[Target]:
    found = (target_of(entity, snapshot, periods, as_subject=True) for entity in snapshot.alignment.find(name))
    return [target for target in found if target.is_subject]


@dataclass(frozen=True, slots=True)
class Name:
    """Words that look like a name, and are no known entity's."""

    text: str
    is_company: bool
    """It has a legal form."""
    is_proper: bool
    """It has no article, as a nickname such as "the Fed" has."""


@dataclass(frozen=True, slots=True)
class NameSpan:
    """Where a known name or key phrase stands in a text."""

    start: int
    end: int
    subjects: tuple[str, ...] = ()
    """The names of the subjects whose documents it asks for."""


@dataclass(frozen=True, slots=True)
class Names:
    subjects: tuple[Target, ...]
    others: tuple[Target, ...]
    rest: str
    """The question with its subjects blanked out, since their documents call them "we"."""
    spellings: Mapping[str, tuple[str, ...]]
    """For each other name or key phrase as it was typed, the names that the documents use for it."""
    typed: tuple[str, ...]
    """The names of `others`, which stay among the words that are searched for."""
    people: frozenset[str]
    """Those of them that are people's."""
    unlinked: tuple[Name, ...]
    spans: tuple[NameSpan, ...]


async def has_subjects(members: Sequence[Member], snapshot: Snapshot, fan: FanOut) -> bool:
    """Whether the documents are filed by subject. Where few files have one, it was guessed, and narrows nothing."""
    documents = document_count(members)
    if not snapshot.alignment.subjects() or documents > MANY_DOCUMENTS:
        return documents > MANY_DOCUMENTS
    return await snapshot.register.without_subject(members, fan) <= _MOST_WITHOUT_SUBJECT * documents


def read_names(
    text: str, snapshot: Snapshot, periods: Sequence[str], by_subject: bool = True, with_links: bool = True
) -> Names:
    rest, unlinked = text, IDENTIFIER.sub(lambda found: "_" * len(found[0]), text)
    links = snapshot.alignment.link(unlinked) if with_links else []
    spans: list[NameSpan] = []
    subjects: list[Target] = []
    others: dict[str, list[Target]] = {}
    spellings: dict[str, tuple[str, ...]] = {}
    for link in links:
        named = [entity for entity in link.entities if entity.type != "concept"]
        as_subject = [entity for entity in named if snapshot.presence(entity).subject_in]
        if by_subject and as_subject and not (subjects and _AS_TOPIC.search(text, 0, link.start)):
            found = [target_of(entity, snapshot, periods, as_subject=True) for entity in as_subject]
            subjects += found
            rest = blanked(rest, [(link.start, link.end)])
            spans.append(NameSpan(link.start, link.end, tuple(entity.name for entity in as_subject)))
        else:
            typed = text[link.start : link.end]
            found = [target for entity in named if (target := target_of(entity, snapshot, periods, False)).ids]
            others |= {typed: found} if found else {}
            spellings[typed] = tuple(name for entity in link.entities for name in snapshot.presence(entity).names)
            spans += [NameSpan(link.start, link.end)] if named or "," not in typed else []
        if found:
            unlinked = blanked(unlinked, [(link.start, link.end)], "_")
    entities = _told_apart([target for found in others.values() for target in found][:MAX_TARGETS])
    people = frozenset(text[link.start : link.end] for link in links if any(e.type == "person" for e in link.entities))
    return Names(
        _told_apart(subjects), entities, rest, spellings, tuple(others), people, _name_like(unlinked), tuple(spans)
    )


def _told_apart(targets: Sequence[Target]) -> tuple[Target, ...]:
    """Each entity once, and namesakes with their ids, so that they get cells and headings of their own."""
    unique = {target.id: target for target in targets}.values()
    if len(unique) > MAX_TARGETS:
        raise UsageError(f"The question names {len(unique)} entities, and the limit is {MAX_TARGETS}. Ask in parts.")
    names = Counter(target.name for target in unique)
    return tuple(replace(t, name=f"{t.name} (entity {t.id})") if names[t.name] > 1 else t for t in unique)


def blanked(text: str, places: Iterable[tuple[int, int]], filler: str = " ") -> str:
    """Of the same length, so that positions in it still hold."""
    for start, end in places:
        text = text[:start] + filler * (end - start) + text[end:]
    return text


def _name_like(text: str) -> tuple[Name, ...]:
    """Capitals tell of names only in a language that keeps them for names, as English does and German does not."""
    found, capitals_tell = [], bool(_ENGLISH.search(text))
    for match in _NAME.finditer(text):
        name = match[0].replace("’", "'").partition("'")[0]
        owner, words = name != match[0], name.split()
        if _SENTENCE_START.search(text, 0, match.start()) and not (owner and len(words) == 1):
            words = words if len(words) > 1 and is_legal_suffix(words[1].rstrip(",")) else words[1:]
        legal = [is_legal_suffix(word.rstrip(",")) for word in words]
        if not all(legal) and (capitals_tell or legal[-1]):
            has_article = text[: match.start()].split()[-1:] in (["the"], ["a"], ["an"])
            found.append(Name(" ".join(words), legal[-1], not has_article and (owner or name[0].isupper())))
    return tuple(dict.fromkeys(found))
