"""What `index` would do: which documents each period holds once some sources have been read again."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from eragraph.ingest.read import Reading
from eragraph.ingest.sources import Omission, is_address, locate
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.store import (
    Store,
    current_documents,
    current_places,
    periods_with_sources,
    places,
    verified,
)
from eragraph.partition_server.store.choices import period_settings
from eragraph.partition_server.store.places import Card, place_of, source_key, within
from eragraph.partition_server.store.plan import Order, PeriodChange, PeriodSummary, Reconciled, revise
from eragraph.shared.documents import CORRECTED, Document, short_hash
from eragraph.shared.errors import StoreError, counted
from eragraph.shared.periods import Period
from eragraph.shared.spool import Spool

_GIVEN_DATES = ("--period", "file time", CORRECTED)
# Without --sync, a file that was renamed to another date is looked for in this many of the newest periods.
_NEWEST = 100


class IndexPlan:
    """Make it, settle what `emptied` names, then `survey`. Only one period's text is in memory at a time."""

    def __init__(
        self,
        store: Store,
        settings: BuildSettings,
        reading: Reading,
        sync: bool,
        corrects: Collection[str],
        amend: Callable[[Document], Document],
    ) -> None:
        self._store, self._settings, self._amend = store, settings, amend
        self._roots, self._unread = reading.roots if sync else (), set(reading.unread)
        self._exists = cache(lambda place: within(place, self._unread) or places.exists(place))
        self._spool, self._lost = Spool[Document](), store.lost()
        self._documents = lru_cache(1)(lambda label, generation: current_documents(store, label))
        self._empty: Period | None = None
        self._heirs: dict[str, Document] = {}
        self._twins: dict[str, str] = {}
        self._damaged: set[str] = set()
        self.summaries: dict[str, PeriodSummary] = {}
        self.skipped: dict[Omission, None] = {}
        self.copies: dict[str, list[str]] = {}
        """The changes to the store's record of copies."""
        self.earlier_versions = 0
        self.warnings: list[str] = []

        read = [_card(document, reading.documents, row) for row, document in enumerate(reading.documents)]
        self.places = {card.place for card in read}
        self._stored = stored = self._look_up(read)
        known = {card.place for card in stored}
        strays = [card for card in stored if not self._exists(card.place)]
        self._moves = moves = places.find_moves(strays, read, known)
        moves.files.update((place, locate(place)) for place in known if _is_outdated_address(place))

        dated = {card: self._dated_as(card, before) for card, before in places.placements(stored, read, moves)}
        read = [dated.get(card, card) for card in read]
        unmoved = [card for card in stored if card.place not in moves.files]
        staying = [card for card in unmoved if self._exists(card.place) or not self._covers(card.place)]
        accepted = [replace(card, place=moves.now(card.place)) for card in stored if card.place in moves.files]
        overruled = set(places.overruled_rows([*staying, *accepted], read, corrects))
        self._read = [card for card in read if card not in overruled]
        self._by_period: dict[str, list[Card]] = defaultdict(list)
        for card in self._read:
            self._by_period[self._period_of(card)].append(card)

        corrections = [
            *places.redated(stored, self._read, moves),
            *places.renamed(
                (c for c in strays if c.place not in moves.files), (c for c in read if c.place not in known)
            ),
        ]
        self._corrections = dict(corrections)
        replaced = *self._corrections, *places.recut(stored, read, moves), *places.undated_before(stored, read, moves)
        self._replaced = {card.id for card in replaced}
        # Under --skip-undated such a file gives nothing, and yet holds what it did.
        self._spared = {
            card.place
            for card in unmoved
            if card.is_placed and card.place not in self.places and _has_bytes(card.place)
        }
        wordings = {card.wording for card in read}
        self._vanishing = [c for c in stored if c.wording not in wordings and c.id not in self._replaced]
        leaving = (card for card in self._vanishing if card.place not in moves.files and self._covers(card.place))
        self.emptied = places.emptied((card for card in leaving if card.place not in self._spared), read)
        """Each folder or file that gives nothing any more, with how many documents `sync` would remove for that."""

    def survey(self, empty: Period | None, spared: Collection[str]) -> None:
        """`empty` is a period to build though nothing was read for it. What came from `spared` is not removed."""
        self._empty = empty
        self._unread.update(spared)
        self._pass_to_copies()
        identities = {card.identity for card in self._read}
        copied: dict[str, list[str]] = {place: [] for place in self.places}
        removed, untouched = set[str](), set[str]()
        asked = {*self._by_period, *([empty.label] if empty else [])}
        for label in sorted({*asked, *map(self._period_of, self._stored)}):
            revision, summary = self._revise(label)
            if label in asked and summary.action == "unchanged" and (damage := self._damage(label)):
                self._damaged.add(label)
                self.warnings.append(f"{damage} It is built again from its documents.")
                summary = replace(summary, action="rebuilt")
            if label in asked or summary.action != "unchanged":
                self.summaries[label] = summary
            for copy, twin in revision.copies:
                self._twins[copy.id] = twin.id
                self.skipped[Omission(copy.source, f"a copy of {twin.source}")] = None
                copied[place_of(copy)].append(twin.id)
            removed.update(document.id for document in revision.removed)
            untouched.update(document.id for document in revision.untouched)
            self.earlier_versions += sum(document.identity in identities for document in revision.untouched)
        recorded = self._store.copies()
        self.copies = {place: ids for place, ids in copied.items() if set(ids) != set(recorded.get(place, ()))}
        self.warnings += self._describe(removed, untouched)

    @property
    def changing(self) -> list[str]:
        return [label for label, summary in self.summaries.items() if summary.action != "unchanged"]

    def changes(self) -> Iterator[PeriodChange]:
        """Against each period as it is when its turn comes, which may be later than when the plan was made."""
        self._lost = self._store.lost()
        for label in self.changing:
            revision, summary = self._revise(label)
            self.summaries[label] = summary
            if summary.action == "removed":
                yield PeriodChange(summary, None, revision.outdated)
            elif summary.action != "unchanged":
                settings = self._settings
                own = settings if summary.action == "added" else period_settings(self._store, label, settings)
                yield PeriodChange(
                    summary, Order(settings.calendar.parse(label), own, revision.documents), revision.outdated
                )

    def documents(self) -> Iterator[Document]:
        """What was read, dated as the store will have it."""
        return (card.document for card in self._read)

    def successors(self) -> Iterator[Document]:
        """The documents in which the text of outdated ones may live on."""
        ids = {card.id for card in self._read}
        for document in self.documents():
            if (twin := self._twins.get(document.id)) not in ids:
                yield replace(document, id=twin) if twin else document
        yield from self._heirs.values()

    def _look_up(self, read: Sequence[Card]) -> list[Card]:
        """The stored documents that the reading may concern."""
        store, cards = self._store, []
        published = [label for label in store.periods() if label not in self._lost]
        identities, giving = {card.identity for card in read}, {self._period_of(card) for card in read}
        sharing = giving.union(periods_with_sources(store, set(published) - giving, identities))
        names, folders = {card.name for card in read}, {Path(place).parent for place in self.places}

        @cache
        def concerns(place: str) -> bool:
            is_near = Path(place).name in names or Path(place).parent in folders
            is_asked = (locate(place) if is_address(place) else place) in self.places or self._covers(place)
            return is_asked or (is_near and not self._exists(place))

        for age, label in enumerate(reversed(published)):
            try:
                is_looked_at = self._roots or age < _NEWEST
                if label not in sharing and not (is_looked_at and any(map(concerns, current_places(store, label)))):
                    continue
                for document in self._documents(label, store.generation(label)):
                    place = place_of(document)
                    if document.identity in identities or concerns(place) or not self._exists(place):
                        cards.append(self._filed(document))
            except StoreError:
                # Damage in a period that is only glanced at is for `verify` to report.
                if self._roots or label in giving:
                    raise
        return cards

    def _dated_as(self, card: Card, before: Card) -> Card:
        old, is_same = before.document, card.wording == before.wording
        new = replace(card.document, date=old.date, date_origin=old.date_origin)
        if is_same or (card.is_whole and card.identity == self._moves.now(before.identity)):
            new = self._amend(replace(new, id=old.id))
        return self._filed(replace(new, title=old.title) if is_same and not card.is_whole else new)

    def _pass_to_copies(self) -> None:
        """A text that leaves its file stays in the store if another file, once skipped as a copy, still has it."""
        holders = {
            key: place
            for place, ids in self._store.copies().items()
            if place not in self.places and not self._covers(place) and self._exists(place)
            for key in ids
        }
        for card in self._vanishing:
            if (place := holders.get(card.id, card.place)) != card.place:
                old = card.document
                identity = old.identity if card.has_given_id else place
                series = tuple(source_key(identity) if key == source_key(old.identity) else key for key in old.series)
                moved = replace(old, identity=identity, location=place, source=place, series=series)
                self._heirs[old.id] = replace(moved, id=short_hash(old.id, place))

    def _revise(self, label: str) -> tuple[Reconciled, PeriodSummary]:
        stored = [] if label in self._lost else self._documents(label, self._store.generation(label))
        read = [card.document for card in self._by_period.get(label, ())]
        revision = revise(stored, read, self._gives_way, self._exists, self._moves.files, self._heirs)
        if len(revision.documents) < self._lost.get(label, 0):
            raise StoreError(
                f"{label} is lost. It held {self._lost[label]:,} documents, and these files give only "
                f"{len(revision.documents):,}. Restore its folder, or index all its files at once, or first give up "
                f"the rest with `eragraph remove --store {self._store.name} --period {label}`."
            )
        if label in self._lost or self._store.generation(label) is None:
            action = "added" if revision.changes or (self._empty and self._empty.label == label) else "unchanged"
        elif revision.changes:
            action = "rebuilt" if revision.documents else "removed"
        else:
            action = "rebuilt" if label in self._damaged else "unchanged"
        counts = (len(revision.documents), revision.added, revision.corrected, revision.moved, len(revision.removed))
        return revision, PeriodSummary(label, action, *counts)

    def _describe(self, removed: Collection[str], untouched: Collection[str]) -> Iterator[str]:
        for label in self._lost.keys() - self._by_period.keys():
            yield f"{label} is lost. `eragraph verify` says what mends it."
        if self._corrections:
            old, new = next(iter(self._corrections.items()))
            was, now = (self._settings.calendar.label(card.date) for card in (old, new))
            others = len(self._corrections) - 1
            more = f" So is that of {counted(others, 'document')} more." if others else ""
            yield f"The date of {new.document.source} is corrected from {was} to {now}.{more}"
        edited = (card for card in self._stored if card.id in removed and card.id not in self._replaced)
        left = (card for card in self._stored if card.id in untouched and card.place not in self._moves.files)
        yield from self._moves.describe(edited, left)

    def _damage(self, label: str) -> str | None:
        try:
            verified(self._store, label)
        except StoreError as error:
            return str(error)
        return None

    def _covers(self, place: str) -> bool:
        """Whether the reading is the whole truth about a place, so that what it did not find there is removed."""
        return within(place, self._roots) and not within(place, self._unread)

    def _gives_way(self, document: Document) -> bool:
        place = self._moves.now(place_of(document))
        return document.id in self._replaced or (self._covers(place) and place not in self._spared)

    def _period_of(self, card: Card) -> str:
        return self._settings.calendar.place(card.date).label

    def _filed(self, document: Document) -> Card:
        self._spool.append(document)
        return _card(document, self._spool, len(self._spool) - 1)


def _card(document: Document, spool: Sequence[Document], row: int) -> Card:
    return Card.of(document, document.date_origin in _GIVEN_DATES, spool, row)


def _is_outdated_address(place: str) -> bool:
    """Whether it was stored with a part that may be secret."""
    return is_address(place) and locate(place) != place


def _has_bytes(place: str) -> bool:
    return places.exists(place) and not (Path(place).is_file() and Path(place).stat().st_size == 0)
