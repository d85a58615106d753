"""One period's part in a build, and how what was read for it is set against what it holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from eragraph.partition_server.format.manifest import BuildSettings, Manifest
from eragraph.partition_server.store.places import place_of, titles_of
from eragraph.shared.documents import Document
from eragraph.shared.periods import DateRange, Period


@dataclass(frozen=True, slots=True)
class PeriodSummary:
    period: str
    action: str
    """One of "added", "rebuilt", "replaced", "removed" and "unchanged"; in a dry run, what would be done."""
    documents: int = 0
    """How many it now holds. The next four count this command's changes to them."""
    added: int = 0
    corrected: int = 0
    moved: int = 0
    removed: int = 0
    generation: str | None = None
    """The generation that this command published, which the remaining fields describe."""
    passages: int = 0
    entities: int = 0
    communities: int = 0
    embedded: int = 0
    reused: int = 0
    """Vectors taken over from the generation before."""

    def of(self, manifest: Manifest) -> "PeriodSummary":
        return replace(
            self,
            generation=manifest.generation,
            passages=manifest.passages,
            entities=manifest.entities,
            communities=manifest.communities,
        )


@dataclass(frozen=True, slots=True)
class Order:
    """All that a partition depends on."""

    period: Period
    settings: BuildSettings
    documents: Sequence[Document]


@dataclass(frozen=True, slots=True)
class PeriodChange:
    """One period's part in a command."""

    summary: PeriodSummary
    order: Order | None
    """None drops the period."""
    outdated: Sequence[Document] | None = ()
    """The stored documents that are removed, edited or moved; None if all its quotes must be looked for again."""
    regrouped: Sequence[str] = ()
    """The ids of those that go to another period as they are."""

    @property
    def period(self) -> str:
        return self.summary.period


@dataclass(frozen=True, slots=True)
class Reconciled:
    documents: tuple[Document, ...]
    added: int
    corrected: int
    moved: int
    removed: tuple[Document, ...]
    outdated: tuple[Document, ...]
    """All stored documents that do not stay as they are."""
    untouched: tuple[Document, ...]
    """Stored documents about which the reading says nothing."""
    copies: tuple[tuple[Document, Document], ...]
    """Each document that was passed over, with the one that it repeats."""

    @property
    def changes(self) -> bool:
        return bool(self.added or self.outdated)


def in_order(documents: Iterable[Document]) -> tuple[Document, ...]:
    """An order that does not depend on when or how the documents arrived."""
    return tuple(sorted(documents, key=lambda document: (document.date, document.subject, document.title, document.id)))


def revise(
    stored: Sequence[Document],
    read: Sequence[Document],
    covered: Callable[[Document], bool],
    exists: Callable[[str], bool],
    moves: Mapping[str, str],
    heirs: Mapping[str, Document],
) -> Reconciled:
    """Set what was read for a period against what it holds.

    A stored document gives way if its source was read again for its date, or if `covered` says that the reading is
    the whole truth about its source. `exists` tells a moved file from a copied one, and `moves` gives
    the new place of each file that is known to have moved. `heirs` has, for some stored documents, the copy that
    stays if their text goes.
    """
    dates = _dates_by_source(read)
    without_ids = _dates_by_source(d for d in read if d.identity == place_of(d))
    held = {document.id: document for document in stored}

    def is_read_again(old: Document) -> bool:
        if old.date.is_undated and old.version:
            return False
        identity, place = (moves.get(key, key) for key in (old.identity, place_of(old)))
        return any(map(old.date.overlaps, (*dates.get(identity, ()), *without_ids.get(place, ()))))

    outgoing = {document.id: document for document in stored if covered(document) or is_read_again(document)}
    counts: Counter[str] = Counter()

    for document in (document for document in read if document.id in held):
        before = held[document.id]
        outgoing.pop(document.id, None)
        if replace(before, source=document.source, location=document.location) != document:
            held[document.id] = document
            counts["corrected"] += 1
        elif place_of(before) != place_of(document) and (covered(before) or not exists(place_of(before))):
            held[document.id] = document
            counts["moved"] += 1

    copies = []
    originals = {key: document for keys, document in _by_content(in_order(held.values())) for key in keys}
    # Of two copies, the one with the shorter name is the likelier original.
    new = sorted((d for d in in_order(read) if d.id not in held), key=lambda d: (len(d.identity), d.identity))
    for keys, document in _by_content(new):
        twin = next((originals[key] for key in keys if key in originals and originals[key].id in held), None)
        if twin is None or (twin.id not in outgoing and _are_distinct(twin, document)):
            counts["added"] += 1
        elif twin.id in outgoing or not exists(place_of(twin)):
            outgoing.pop(twin.id, None)
            del held[twin.id]
            counts["moved"] += 1
        else:
            copies.append((document, twin))
            continue
        held[document.id] = document
        originals |= dict.fromkeys(keys, document)

    for old in (old for old in stored if old.id in heirs and old.id in held):
        if old.id in outgoing:
            del outgoing[old.id], held[old.id]
            counts["moved"] += 1
        elif held[old.id].text != old.text:
            counts["added"] += 1
        else:
            continue
        held[heirs[old.id].id] = heirs[old.id]

    kept = {key: document for key, document in held.items() if key not in outgoing}
    seen = {document.id for document in read}
    return Reconciled(
        in_order(kept.values()),
        counts["added"],
        counts["corrected"],
        counts["moved"],
        removed=tuple(outgoing.values()),
        outdated=tuple(document for document in stored if kept.get(document.id) is not document),
        untouched=tuple(document for document in kept.values() if document.id not in seen),
        copies=tuple(copies),
    )


def _dates_by_source(documents: Iterable[Document]) -> dict[str, set[DateRange]]:
    """A row with a given id speaks for its file too, which may have been indexed before without the id column."""
    dates = defaultdict(set)
    for document in documents:
        dates[document.identity].add(document.date)
        dates[place_of(document)].add(document.date)
    return dates


def _by_content(documents: Iterable[Document]) -> Iterator[tuple[list[object], Document]]:
    """Key each document by what a copy of it shares. Equal rows of one source are numbered, and so all kept."""
    repeats: Counter[object] = Counter()
    for document in documents:
        content = document.text, document.date, document.version, document.subject, frozenset(document.metadata.items())
        repeats[row := (content, document.title, place_of(document))] += 1
        yield [(content, title, repeats[row]) for title in titles_of(document)], document


def _are_distinct(first: Document, second: Document) -> bool:
    """Whether two documents with equal content are nonetheless two: rows of one source, or with ids of their own."""
    return first.identity == second.identity or all(d.identity != place_of(d) for d in (first, second))
