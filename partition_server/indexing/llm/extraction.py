"""The entities and relations of one chunk: shown with hints, asked for, gleaned, and traced back to its passages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from eragraph.partition_server.contents import Chunk, Passage
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.indexing.llm.asking import Asker
from eragraph.partition_server.indexing.passages import chunk_text
from eragraph.shared.documents import Document
from eragraph.shared.model.texts import (
    CallError,
    Prompt,
    Reply,
    as_text,
    as_texts,
    clip,
    instructions,
    json_objects,
    sections,
)
from eragraph.shared.names import name_words, normal_form
from eragraph.shared.terms import is_unspaced, terms

RELATION_SOURCES = 2
"""From one chunk. A model's description of a relation seldom draws on more sentences."""

_QUESTIONS = 5
_HINTS_REPLY_TOKENS = 400
_HINT_TOKENS = 120


MIDDLE_STRENGTH = 5.0
LONGEST_NAME = 200
"""In characters. More is a sentence in the wrong field."""
LONGEST_DESCRIPTION = 2_000
MOST_KEYWORDS = 5

_KIND = r"[\"'*` ]{0,3}(entity|relation(?:ship)?)[\"'*` ]{0,3}"
_OPENING = re.compile(rf"[-*•\d.`\s]{{0,12}}(\(?){_KIND}", re.IGNORECASE)

_STRENGTH = re.compile(r"(?:strength\W{0,3})?(\d{1,3}(?:\.\d{1,3})?)(?:/10)?", re.IGNORECASE)
_WRAPPERS = ('""', "''", "“”", "**", "``", "<>")
_BENT = {
    "<|>": r"<\s?[|｜#]{0,3}\s?>|<[|｜]|[|｜]>",
    "<|COMPLETE|>": r"<[|｜]?\s?COMPLETE\s?[|｜]?>?|[|｜]COMPLETE[|｜]>?",
}

REPLY_TOKENS = 2_500
"""About forty records, which a dense chunk of 1,200 tokens can yield."""
CHECK_TOKENS = 8


@dataclass(frozen=True, slots=True)
class Excerpt:
    document: Document
    text: str
    first: int
    """The position of its first passage in the partition."""
    passages: Sequence[Passage]

    @property
    def place(self) -> str:
        start = self.passages[0]
        where = f"page {start.page}" if start.page else f"from character {start.start:,}"
        return f'{self.document.source}, "{self.document.title}", {where}'


def excerpts(
    documents: Sequence[Document], passages: Sequence[Passage], chunks: Sequence[Chunk], settings: BuildSettings
) -> list[Excerpt]:
    return [
        Excerpt(
            documents[passages[chunk.start].document],
            chunk_text(documents, passages, chunk, settings),
            chunk.start,
            passages[chunk.start : chunk.end],
        )
        for chunk in chunks
    ]


class Grounds:
    """Finds the passages behind a record, so that it can be cited and an invented one is known."""

    def __init__(self, excerpt: Excerpt) -> None:
        self._subject = normal_form(excerpt.document.subject)
        numbered = list(enumerate(excerpt.passages, excerpt.first))
        texts = {n: excerpt.document.text[passage.start : passage.end] for n, passage in numbered}
        self._words = {n: _spaced(text) for n, text in texts.items()}
        self._contexts = {n: _spaced(passage.context) for n, passage in numbered}
        self._terms = {n: frozenset(terms(text)) for n, text in texts.items()}
        self._whole = _spaced(excerpt.text)

    def of_name(self, name: str, description: str) -> tuple[int, ...]:
        """Where it is named; or else the one passage that best fits it; or none, if the text has no such thing."""
        form = normal_form(name)
        wanted = form if is_unspaced(form) else f" {form} "
        if named := tuple(n for n, words in self._words.items() if wanted in words):
            return named
        if spoken := [n for n, words in self._contexts.items() if wanted in words]:
            return self._closest(spoken, description, 1)
        if form == self._subject or wanted in self._whole:
            return self._closest(self._terms, description, 1)
        own = set(terms(name))
        near = [n for n, held in self._terms.items() if own and 2 * len(own & held) >= len(own)]
        return self._closest(near, f"{name} {description}", 1)

    def of_relation(self, source: Sequence[int], target: Sequence[int], description: str) -> tuple[int, ...]:
        both = set(source) & set(target)
        return self._closest(both, description, RELATION_SOURCES) or self._closest({*source, *target}, description, 1)

    def _closest(self, candidates: Iterable[int], text: str, count: int) -> tuple[int, ...]:
        wanted = set(terms(text))
        return tuple(sorted(candidates, key=lambda n: (-len(wanted & self._terms[n]), n))[:count])


def _spaced(text: str) -> str:
    """Its words as a name's are folded, with each possessive parted from its name."""
    apart = text.replace("’", "'")
    words = " ".join(name_words(apart))
    return f" {words} {' '.join(name_words(apart.replace(chr(39), ' ')))} " if "'" in apart else f" {words} "


def hint_wording(folder: Path | None) -> str:
    return instructions("hints", folder, questions=_QUESTIONS)


def hint_prompt(wording: str, excerpt: Excerpt) -> Prompt:
    return Prompt(wording, sections(subject=excerpt.document.subject, text=excerpt.text), _HINTS_REPLY_TOKENS)


def read_hints(reply: Reply) -> list[str] | None:
    found = next(iter(json_objects(reply.text, "summary")), {})
    texts = (as_text(found.get("summary")), *as_texts(found.get("questions"))[:_QUESTIONS])
    return [clip(text, _HINT_TOKENS) for text in texts if any(map(str.isalnum, text))] or None


@dataclass(frozen=True, slots=True)
class Delimiters:
    field: str = "<|>"
    record: str = "##"
    complete: str = "<|COMPLETE|>"


@dataclass(frozen=True, slots=True)
class EntityRecord:
    name: str
    type: str
    description: str = ""
    passages: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class RelationRecord:
    source: str
    target: str
    description: str = ""
    strength: float = MIDDLE_STRENGTH
    keywords: tuple[str, ...] = ()
    passages: tuple[int, ...] = ()
    ends: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())
    """Where its source and its target are named, in case either is never listed as an entity."""


@dataclass(frozen=True, slots=True)
class Extraction:
    entities: tuple[EntityRecord, ...] = ()
    relations: tuple[RelationRecord, ...] = ()
    lost: int = 0
    """Records that could not be read, or that name something which is not in the text."""
    complete: bool = False
    """Whether the model said that it had finished."""
    gleaning_failed: bool = False


def read_records(reply: Reply, delimiters: Delimiters) -> Extraction:
    field, boundary, completion = _patterns(delimiters)
    complete = completion.search(reply.text) is not None
    text = completion.sub("\n", reply.text)
    if not field.search(text):
        field, boundary, _ = _patterns(Delimiters("|", delimiters.record, delimiters.complete))
    pieces = list(_pieces(text, field, boundary))
    read = [_record(piece, field) for piece in pieces]
    if reply.truncated and pieces and not complete and not pieces[-1].endswith(")"):
        read[-1] = None
    return Extraction(
        tuple(record for record in read if isinstance(record, EntityRecord)),
        tuple(record for record in read if isinstance(record, RelationRecord)),
        read.count(None),
        complete,
    )


@cache
def _patterns(delimiters: Delimiters) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    field, complete = (_BENT.get(mark, re.escape(mark)) for mark in (delimiters.field, delimiters.complete))
    record = re.escape(delimiters.record)
    # A record delimiter may be a part of the field delimiter, which is therefore matched first and passed over.
    boundary = rf"(?P<field>{field})|{record}|\n|(?=\({_KIND}(?:{field}))"
    if delimiters.field in delimiters.record:
        boundary = rf"{record}|(?P<field>{field})|\n|(?=\({_KIND}(?:{field}))"
    return re.compile(field), re.compile(boundary, re.IGNORECASE), re.compile(complete, re.IGNORECASE)


def _pieces(text: str, field: re.Pattern[str], boundary: re.Pattern[str]) -> Iterator[str]:
    """Whatever looks like one record. One in brackets runs on over line breaks and delimiters until it is closed."""
    cuts = [cut.span() for cut in boundary.finditer(text) if not cut["field"]]
    begun, unclosed = "", ""
    for start, end in zip([0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)], strict=True):
        part = text[start:end].strip().strip("`")
        opening = _OPENING.fullmatch(field.split(part, maxsplit=1)[0]) if field.search(part) else None
        if begun and not opening:
            unclosed += f" {part}"
            if part.endswith(")"):
                yield begun + unclosed
                begun = unclosed = ""
            continue
        if begun:
            yield begun
        begun = unclosed = ""
        if opening and opening[1] and not part.rstrip(",.;").endswith(")"):
            begun = part
        elif field.search(part):
            yield part
    if begun:
        yield begun


def _record(piece: str, field: re.Pattern[str]) -> EntityRecord | RelationRecord | None:
    head, *rest = field.split(piece)
    if not (opening := _OPENING.fullmatch(head)) or len(rest) < 2:
        return None
    last = rest[-1].rstrip(",.; ")
    if last.endswith(")") and (opening[1] or last.count(")") > last.count("(")):
        rest[-1] = last[:-1]
    first, second, *more = map(_clean, rest)
    if not _is_name(first):
        return None
    # Models also label a relation "entity"; its strength gives it away.
    if opening[2].lower() == "entity" and not any(map(_STRENGTH.fullmatch, more[1:])):
        return EntityRecord(first, second.casefold(), " ".join(filter(None, more))[:LONGEST_DESCRIPTION])
    return _relation(first, second, more) if _is_name(second) else None


def _relation(source: str, target: str, fields: list[str]) -> RelationRecord:
    """The strength is known by being a number, since it is often out of place or missing."""
    strengths = [float(found[1]) for text in fields if (found := _STRENGTH.fullmatch(text))]
    description, *themes = [text for text in fields if not _STRENGTH.fullmatch(text)] or [""]
    keywords = (_clean(word).casefold() for text in themes for word in re.split("[,;，、；]", text))
    return RelationRecord(
        source,
        target,
        description[:LONGEST_DESCRIPTION],
        min(max(strengths[0], 1.0), 10.0) if strengths else MIDDLE_STRENGTH,
        tuple(dict.fromkeys(filter(_is_name, keywords)))[:MOST_KEYWORDS],
    )


def _clean(text: str) -> str:
    text = as_text(text)
    while len(text) > 1 and text[0] + text[-1] in _WRAPPERS:
        inner = text[1:-1].strip()
        if text[-1] in inner.strip("*"):
            break
        text = inner
    return text


def _is_name(text: str) -> bool:
    return len(text) <= LONGEST_NAME and any(map(str.isalnum, text))


class ExtractionPrompts:
    def __init__(self, settings: BuildSettings, folder: Path | None) -> None:
        self.delimiters = Delimiters(settings.field_delimiter, settings.record_delimiter, settings.completion_delimiter)
        self.gleanings = settings.gleanings
        load = partial(
            instructions,
            folder=folder,
            types=", ".join(settings.entity_types),
            field=settings.field_delimiter,
            record=settings.record_delimiter,
            complete=settings.completion_delimiter,
        )
        self._extract, self._glean, self._check = load("extract"), load("glean"), load("glean_check")

    def first(self, excerpt: Excerpt) -> Prompt:
        return Prompt(self._extract, _data(excerpt, Extraction()), REPLY_TOKENS)

    def glean(self, excerpt: Excerpt, found: Extraction) -> Prompt:
        return Prompt(f"{self._extract}\n\n{self._glean}", _data(excerpt, found), REPLY_TOKENS)

    def check(self, excerpt: Excerpt, found: Extraction) -> Prompt:
        return Prompt(self._check, _data(excerpt, found), CHECK_TOKENS)


async def extract_chunk(excerpt: Excerpt, prompts: ExtractionPrompts, asker: Asker) -> Extraction:
    documents = (excerpt.document.id,)
    read = partial(_read, Grounds(excerpt), prompts.delimiters)
    found = await asker.ask(prompts.first(excerpt), documents, partial(read, False))
    try:
        for done in range(prompts.gleanings):
            if done and not await asker.ask(prompts.check(excerpt, found), documents, _says_yes):
                break
            before = found
            found = _with_new(found, await asker.ask(prompts.glean(excerpt, found), documents, partial(read, True)))
            if (found.entities, found.relations) == (before.entities, before.relations):
                break
    except CallError:
        return replace(found, gleaning_failed=True)
    return found


def _data(excerpt: Excerpt, found: Extraction) -> str:
    """What was found goes back as bare names, at a fifth of the cost of the records themselves."""
    names = "; ".join(entity.name for entity in found.entities)
    pairs = "; ".join(f"{relation.source} - {relation.target}" for relation in found.relations)
    listed = f"entities: {names}\nrelations: {pairs}" if names or pairs else ""
    return sections(subject=excerpt.document.subject, text=excerpt.text, found=listed)


def _read(grounds: Grounds, delimiters: Delimiters, is_gleaning: bool, reply: Reply) -> Extraction | None:
    """None for a reply that lost more than it gave. Only a gleaning may say "nothing" in words of its own."""
    records = read_records(reply, delimiters)
    entities = [
        replace(record, passages=passages)
        for record in records.entities
        if (passages := grounds.of_name(record.name, record.description))
    ]
    relations = []
    for record in records.relations:
        source, target = (grounds.of_name(name, record.description) for name in (record.source, record.target))
        if source and target:
            passages = grounds.of_relation(source, target, record.description)
            relations.append(replace(record, passages=passages, ends=(source, target)))
    kept = len(entities) + len(relations)
    lost = records.lost + len(records.entities) + len(records.relations) - kept
    says_nothing = records.complete or (is_gleaning and not reply.truncated)
    if lost > kept or not (kept or says_nothing):
        return None
    return _with_new(Extraction(), Extraction(tuple(entities), tuple(relations), lost))


def _with_new(found: Extraction, more: Extraction) -> Extraction:
    """A model repeats itself, within a reply and between rounds, and a repeat must not add weight."""
    entities: dict[tuple[str, str], EntityRecord] = {}
    for entity in (*found.entities, *more.entities):
        entities.setdefault((normal_form(entity.name), entity.type), entity)
    relations: dict[frozenset[str], RelationRecord] = {}
    for relation in (*found.relations, *more.relations):
        relations.setdefault(frozenset(map(normal_form, (relation.source, relation.target))), relation)
    return Extraction(tuple(entities.values()), tuple(relations.values()), found.lost + more.lost)


def _says_yes(reply: Reply) -> bool:
    return re.match(r"\W*y(?:es)?\b", reply.text, re.IGNORECASE) is not None
