"""From the readings of a period's documents to its entities: which doubtful names hold, and which mentions are one."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from eragraph.partition_server.contents import Entity, Passage
from eragraph.partition_server.indexing.graph import documents_by_subject
from eragraph.partition_server.indexing.rules.phrases import KeyPhrases, phrase_key
from eragraph.partition_server.indexing.rules.stated import KnownNames, overlay
from eragraph.partition_server.indexing.rules.words import (
    EVERYDAY,
    GERMAN,
    OPENING,
    SURE,
    Naming,
    Run,
    Stated,
)
from eragraph.shared.api.partition import Alias
from eragraph.shared.documents import Document
from eragraph.shared.language import ENGLISH
from eragraph.shared.names import normal_form
from eragraph.shared.terms import is_unspaced

_Key = tuple[str, str]
"""What the mentions of an entity share: ("subject", its name), ("name", a normal form) or ("concept", a phrase)."""

_DESCRIPTION_CHARACTERS = 240
_TYPE_EVIDENCE = 20
"""A type that fewer than one in so many mentions show is a misreading."""
_HINT_EVIDENCE = 4
"""The same for a type that is only suggested."""
_LOWER_CASE_ALLOWED = 2
"""An everyday word is a name while the period writes it in lower case at most this many times as often."""
_DOMINANT = 4
"""A surname means one of its bearers where it stands for that one this many times as often as for all others."""
_PLURAL_ACRONYM = re.compile(r"(?<=[A-Z]{2})s$")


class PassageFinds(NamedTuple):
    """What was found in one passage."""

    names: tuple[Naming, ...]
    runs: tuple[Run, ...]
    stated: tuple[Stated, ...]
    verbs: str
    speaks_of_itself: bool
    """It says "we" or "the company", and its document has a subject."""


@dataclass(frozen=True, slots=True)
class DocumentFinds:
    """What was found in one document. It holds words of the text, so a stored one must go when the document does."""

    language: str
    lines: tuple[PassageFinds, ...]
    lower_case: Mapping[str, int]

    def encode(self) -> bytes:
        return json.dumps([self.language, self.lines, self.lower_case], separators=(",", ":")).encode()

    @classmethod
    def decode(cls, encoded: bytes) -> "DocumentFinds":
        language, rows, lower_case = json.loads(encoded)
        lines = [
            PassageFinds(
                tuple(map(Naming._make, names)),
                tuple(map(Run._make, runs)),
                tuple([Stated(holder and Naming(*holder), name, kind) for holder, name, kind in stated]),
                verbs,
                itself,
            )
            for names, runs, stated, verbs, itself in rows
        ]
        return cls(language, tuple(lines), lower_case)


class _Names:
    """What the whole period shows about its names."""

    def __init__(self, readings: Sequence[DocumentFinds], subjects: Iterable[str]) -> None:
        mentions = [mention for reading in readings for line in reading.lines for mention in line.names]
        self._known = {mention.name for mention in mentions if mention.standing == SURE}
        self._known.update([normal for name in self._known if (normal := _without_legal_form(name)) != name])
        everyday = Counter([m.name for m in mentions if m.standing == EVERYDAY])
        shorter = [" ".join(words[: size + 1]) for words in map(str.split, subjects) for size in range(len(words))]
        doubtful, lower_case = {name.lower() for name in (*everyday, *shorter)}, Counter[str]()
        for reading in readings:
            lower_case.update({word: reading.lower_case[word] for word in doubtful.intersection(reading.lower_case)})
        for name, count in everyday.items():
            if count > 1 and lower_case[name.lower()] <= _LOWER_CASE_ALLOWED * (count - 1):
                self._known.add(name)
        self._known.update(name for name in shorter if name.lower() not in lower_case and len(name) > 2)
        self._known -= _german_nouns(readings)
        self._bearers = _dominant_bearers(mentions)
        self._parts: dict[str, list[tuple[int, str]]] = {}

    def settle(self, mentions: Sequence[Naming]) -> list[Naming]:
        """The names that hold in a passage, in order and without overlap."""
        held: list[Naming] = []
        for mention in mentions:
            if mention.name in self._known or mention.standing == SURE:
                held.append(mention)
                continue
            parts = self.parts(mention.name)
            if mention.standing == OPENING and not any(mention.name.endswith(part) for _, part in parts):
                held.append(mention)
            else:
                held += (Naming(mention.start + at, mention.start + at + len(part), part) for at, part in parts)
        settled, covered = [], 0
        for mention in sorted(held, key=lambda mention: (mention.start, -mention.end)) if len(held) > 1 else held:
            if mention.start >= covered:
                bearer = not mention.means and mention.type in ("name", "person") and self._bearers.get(mention.name)
                settled.append(mention._replace(means=bearer, type="person") if bearer else mention)
                covered = mention.end
        return settled

    def parts(self, name: str) -> list[tuple[int, str]]:
        """The known names inside a longer one, each with its offset."""
        if name not in self._parts:
            words = name.split(" ")
            spans = ((a, b) for a in range(len(words)) for b in range(len(words), a, -1) if b - a < len(words))
            self._parts[name] = [
                (sum(map(len, words[:a])) + a, part) for a, b in spans if (part := " ".join(words[a:b])) in self._known
            ]
        return self._parts[name]


def _without_legal_form(name: str) -> str:
    """ "Norvik" for "Norvik AG"."""
    first, space, _ = name.partition(" ")
    return first if space and normal_form(name) == first.lower() else name


def _german_nouns(readings: Sequence[DocumentFinds]) -> set[str]:
    """Words that stand without an article here and there, as names do, but mostly with one."""
    tally: Counter[str] = Counter()
    sure = set()
    for reading in readings:
        for line in reading.lines if reading.language == GERMAN else ():
            for mention in line.names:
                if mention.standing == SURE:
                    sure.add(_without_legal_form(mention.name))
                elif mention.start:
                    tally[mention.name] += 1 if mention.standing == EVERYDAY else -2
    return {name for name, balance in tally.items() if balance <= 0} - sure


def _dominant_bearers(mentions: Sequence[Naming]) -> dict[str, str]:
    """Whom a surname means in a document that does not say, going by the documents that do."""
    uses: dict[str, Counter[str]] = {}
    for mention in mentions:
        if mention.means.endswith(f" {mention.name}"):
            uses.setdefault(mention.name, Counter())[mention.means] += 1
    best = {short: (found.most_common(1)[0], found.total()) for short, found in uses.items()}
    return {short: name for short, ((name, count), total) in best.items() if count >= _DOMINANT * (total - count + 1)}


class _Keys:
    """Decides which entity a mention belongs to."""

    def __init__(self, subjects: Sequence[str], stated: Iterable[tuple[str, Stated]]) -> None:
        """Takes each stated name with the subject of its document."""
        self._subjects = frozenset(subjects)
        self._by_form: dict[str, list[str]] = {}
        self._keys: dict[tuple[str, bool, str], _Key] = {}
        self._acronyms: dict[str, _Key] = {}
        for subject in subjects:
            self._by_form.setdefault(_form(subject), []).append(subject)
        meanings: dict[str, set[_Key]] = {}
        for subject, (holder, name, kind) in stated:
            if holder and kind == "acronym" and self._key(name, False, "")[0] != "subject":
                meanings.setdefault(name, set()).add(self._key(holder.name, holder.type == "concept", subject))
        self._acronyms = {acronym: min(found) for acronym, found in meanings.items() if len(found) == 1}

    def of(self, mention: Naming, subject: str) -> _Key:
        question = mention.means or mention.name, mention.type == "concept", subject
        if question not in self._keys:
            self._keys[question] = self._key(*question)
        return self._keys[question]

    def _key(self, name: str, is_concept: bool, subject: str) -> _Key:
        if name in self._subjects:
            return "subject", name
        if defined := self._acronyms.get(_singular(name)):
            return defined
        if is_concept:
            return "concept", phrase_key(name, ENGLISH)
        form = _form(name)
        holders = self._by_form.get(form, [])
        if subject and (subject in holders or (not holders and _shortens(form, _form(subject)))):
            return "subject", subject
        return ("subject", holders[0]) if len(holders) == 1 else ("name", form)


def _form(name: str) -> str:
    return normal_form(_singular(name)) or name


def _singular(name: str) -> str:
    return _PLURAL_ACRONYM.sub("", name)


def _shortens(form: str, subject_form: str) -> bool:
    """Whether this is how a subject's own documents would shorten it: its first words, or its initials."""
    words = subject_form.split()
    if len(words) >= 3 and form == "".join(word[0] for word in words):
        return True
    return subject_form.startswith(form + " " if form.isascii() else form)


@dataclass(slots=True)
class _Draft:
    passages: list[int] = field(default_factory=list)
    """One for each mention."""
    spellings: list[str] = field(default_factory=list)
    mentions: list[Naming] = field(default_factory=list)
    aliases: dict[Alias, None] = field(default_factory=dict)
    best: tuple[float, int] = (-1.0, -1)
    """The worth and position of its most telling sentence."""


def merge_entities(
    documents: Sequence[Document],
    passages: Sequence[Passage],
    texts: Sequence[str],
    worth: Sequence[float],
    readings: Sequence[DocumentFinds],
) -> tuple[list[Entity], list[list[int]]]:
    """The entities, and for each passage those that it speaks of in their own right, in order."""
    subjects = documents_by_subject(documents)
    lines = [line for reading in readings for line in reading.lines]
    own_subject = [documents[passage.document].subject for passage in passages]
    stated = [(subject, found) for subject, line in zip(own_subject, lines, strict=True) for found in line.stated]
    names, keys = _Names(readings, subjects), _Keys(list(subjects), stated)
    phrases = _key_phrases(passages, texts, readings, [found for _, found in stated])
    # Capitals find a name in every document. Without them, one that another document gives has to be looked for.
    given = [*subjects, *(name for _, (holder, other, _) in stated for name in (other, holder.name if holder else ""))]
    unspaced = KnownNames((name, "name") for name in given if is_unspaced(name))

    drafts = {("subject", subject): _Draft() for subject in subjects}
    spoken: list[list[_Key]] = []
    inner: list[tuple[_Key, _Key, int]] = []

    def note(key: _Key, spelling: str, n: int, start: int) -> _Draft:
        draft = drafts.get(key) or drafts.setdefault(key, _Draft())
        draft.passages.append(n)
        draft.spellings.append(spelling)
        # A sentence that opens with a name is more likely to be about it.
        if (telling := worth[n] * (1.5 - start / len(texts[n]))) > draft.best[0]:
            draft.best = telling, n
        return draft

    for n, (line, subject) in enumerate(zip(lines, own_subject, strict=True)):
        found = line.names if texts[n].isascii() else overlay(list(unspaced.find(texts[n])), line.names)
        present: list[tuple[int, _Key]] = []
        settled = names.settle(found)
        for mention in settled:
            key = keys.of(mention, subject)
            note(key, mention.means or mention.name, n, mention.start).mentions.append(mention)
            present.append((mention.start, key))
            if " " in mention.name and mention.type in ("name", "product", "organization"):
                inner += [(keys.of(Naming(0, 0, part), subject), key, n) for part in _named_within(mention, names)]
        language = readings[passages[n].document].language
        for run in () if passages[n].filler else line.runs:
            within = phrases.within(run.words, language)
            if within and not any(mention.start <= run.start < mention.end for mention in settled):
                for phrase, spelling, nested in within:
                    note(("concept", phrase), spelling, n, run.start)
                    present += [] if nested else [(run.start, ("concept", phrase))]
        # "We" ties the subject to what is said, but is no mention of it.
        spoken.append([key for _, key in sorted(present)] + [("subject", subject)] * line.speaks_of_itself)
    for subject, (holder, name, kind) in stated:
        if (key := keys.of(holder, subject) if holder else ("subject", subject)) in drafts:
            drafts[key].aliases[Alias(name, kind)] = None

    # What only filler mentions, such as a caller and the caller's bank, is not what the period is about.
    kept = {
        key: draft
        for key, draft in drafts.items()
        if key[0] == "subject" or draft.aliases or not all(passages[n].filler for n in draft.passages)
    }
    types = {key: _type(key[0], draft.mentions) for key, draft in kept.items()}
    for key, outer, n in inner:
        # A rare name in a common one is there by chance: "Green" in "Green Lodge".
        own = len(kept[key].mentions) if key in kept and outer in kept and types[key] not in ("person", "geo") else 0
        if own and (key[0] == "subject" or 2 * own >= len(kept[outer].mentions)):
            kept[key].passages.append(n)
    entities: dict[tuple[str, str], Entity] = {}
    position = {}
    for key, draft in kept.items():
        entity = _finish(key, draft, types[key], texts, subjects)
        # Two languages can spell one phrase alike and stem it differently.
        if (entity.name, entity.type) not in entities:
            position[key] = len(entities)
            entities[entity.name, entity.type] = entity
    return list(entities.values()), [[position[key] for key in dict.fromkeys(own) if key in position] for own in spoken]


def _key_phrases(
    passages: Sequence[Passage], texts: Sequence[str], readings: Sequence[DocumentFinds], stated: Sequence[Stated]
) -> KeyPhrases:
    runs: list[tuple[str, list[Run]]] = [(reading.language, []) for reading in readings]
    lines = (line for reading in readings for line in reading.lines)
    # A sentence that is repeated word for word is one use of its phrases, not several.
    distinct = {text: (passage, line) for passage, text, line in zip(passages, texts, lines, strict=True)}
    for passage, line in distinct.values():
        if not passage.filler:
            runs[passage.document][1].extend(line.runs)
    defined = {phrase_key(holder.name, ENGLISH) for holder, _, _ in stated if holder and holder.type == "concept"}
    return KeyPhrases(runs, len(distinct), defined)


def _named_within(mention: Naming, names: _Names) -> Iterator[str]:
    """ "Norvik Seaway" mentions Norvik and Seaway. "Red Seaway" may be anything."""
    reached = 0
    for at, part in names.parts(mention.name):
        if at <= reached:
            reached = max(reached, at + len(part) + 1)
            yield part


def _type(kind: str, mentions: Sequence[Naming]) -> str:
    if kind == "concept":
        return kind
    shown = [mention.type for mention in mentions if mention.type not in ("name", "concept")]
    if kind == "subject":
        return best if shown and shown.count(best := _commonest(shown)) * 2 > len(mentions) else "organization"
    hints = [mention.hint for mention in mentions if mention.hint]
    if shown and shown.count(best := _commonest(shown + hints)) * _TYPE_EVIDENCE >= len(mentions):
        return best
    return best if hints and hints.count(best := _commonest(hints)) * _HINT_EVIDENCE >= len(mentions) else "name"


def _commonest(values: list[str]) -> str:
    return max(dict.fromkeys(values), key=values.count)


def _finish(
    key: _Key, draft: _Draft, kind: str, texts: Sequence[str], subjects: Mapping[str, tuple[int, ...]]
) -> Entity:
    acronyms = {alias.name for alias in draft.aliases if alias.kind == "acronym"}
    spellings = list(dict.fromkeys(draft.spellings))
    if len(spellings) > 1:
        counts = Counter(draft.spellings)
        spellings.sort(key=lambda name: (_singular(name) in acronyms, -counts[name], -len(name), name))
    is_subject = key[0] == "subject"
    name = key[1] if is_subject else spellings[0]
    forms = dict.fromkeys([*spellings, *(mention.name for mention in draft.mentions)])
    return Entity(
        name=name,
        type=kind,
        passages=tuple(sorted(set(draft.passages))),
        description=_shorten(texts[draft.best[1]]) if spellings else "",
        forms=tuple(form for form in forms if form != name),
        aliases=tuple(
            alias
            for alias in draft.aliases
            if alias.name != name and (alias.kind == "acronym" or alias.name not in acronyms)
        ),
        subject_of=subjects[key[1]] if is_subject else (),
    )


def _shorten(text: str) -> str:
    text = " ".join(text.split())
    if len(text) <= _DESCRIPTION_CHARACTERS:
        return text
    cut = text[:_DESCRIPTION_CHARACTERS]
    space = cut.rfind(" ", _DESCRIPTION_CHARACTERS // 2)
    return (cut[:space] if space > 0 else cut[:-1]) + "…"
