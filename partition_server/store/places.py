"""What a reading says of stored documents in any period: a file has moved, a date is corrected, a folder is empty."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from eragraph.shared.documents import Document, short_hash
from eragraph.shared.errors import InputError, counted
from eragraph.shared.periods import DateRange

_IDS_SHOWN = 5
# More files than this with one name, date and subject are told apart by their folders, and not by their words.
_MOST_NAMESAKES = 20


@dataclass(frozen=True, slots=True, eq=False)
class Card:
    """What is kept in memory of a document, while the document itself lies in a spool."""

    id: str
    identity: str
    place: str
    date: DateRange
    subject: str
    version: str
    titles: tuple[str, ...]
    wording: str
    """A hash of its text and version."""
    is_whole: bool
    """It is a whole file, or has a given id."""
    is_placed: bool
    """A flag gave it its date."""
    spool: Sequence[Document] = field(repr=False)
    row: int

    @classmethod
    def of(cls, document: Document, is_placed: bool, spool: Sequence[Document], row: int) -> "Card":
        known_by = document.id, document.identity, place_of(document), document.date, document.subject
        is_whole = source_key(document.identity) in document.series
        wording = short_hash(document.text, document.version)
        return cls(*known_by, document.version, titles_of(document), wording, is_whole, is_placed, spool, row)

    @property
    def document(self) -> Document:
        return self.spool[self.row]

    @property
    def has_given_id(self) -> bool:
        return self.identity != self.place

    @property
    def name(self) -> str:
        return Path(self.place).name


@dataclass(frozen=True, slots=True)
class Moves:
    files: dict[str, str]
    """The new place of each file that has moved."""
    folders: Mapping[Path, Path]

    def now(self, place: str) -> str:
        return self.files.get(place, place)

    def describe(self, removed: Iterable[Card], left_behind: Iterable[Card]) -> Iterator[str]:
        """What a move takes out of the store, and what it leaves there though the new place does not give it."""
        for old in dict.fromkeys(card.place for card in removed if card.place in self.files):
            if "://" not in old:
                yield f"{self.files[old]} is taken for {old}, moved and edited, and replaces it."
        gone = [folder for folder in self.folders if not exists(str(folder))]
        staying = defaultdict(list)
        for card in left_behind:
            if folder := next(filter(Path(card.place).is_relative_to, gone), None):
                staying[folder].append(card.id)
        for folder, ids in staying.items():
            flags = " ".join(f"--document {key}" for key in ids[:_IDS_SHOWN]) + " ..." * (len(ids) > _IDS_SHOWN)
            yield (
                f"{folder} seems to have moved to {self.folders[folder]}, which no longer gives "
                f"{counted(len(ids), 'document')} as stored. "
                f"The old text stays too, unless you run `eragraph remove {flags}`."
            )


def place_of(document: Document) -> str:
    """The file or address that a document was read from."""
    return document.location or document.identity


def source_key(identity: str) -> str:
    return short_hash("source", identity)


def titles_of(document: Document) -> tuple[str, ...]:
    """Two documents have the same title if they share one of these. A title that is only a file's name is none."""
    if document.title.partition(": ")[0] not in Path(place_of(document)).name:
        return (document.title,)
    return document.title, short_hash(*(key for key in document.series if key != source_key(document.identity)))


def exists(place: str) -> bool:
    """A web address counts as existing: it is not fetched just to find out. Nor is an archive opened."""
    try:
        return "://" in place or Path(place).exists() or any(map(Path.is_file, Path(place).parents))
    except OSError:
        return True


def within(place: str, roots: Collection[str]) -> bool:
    return place in roots or any(place.startswith(root.rstrip("/") + "/") for root in roots if "://" not in root)


def find_moves(strays: Sequence[Card], read: Sequence[Card], known: Collection[str]) -> Moves:
    """Where the files of `strays`, which are gone, are now. `known` are the places that the store already has.

    The unchanged files show where their folder went. An edited one is also known by its name, date and shared text.
    """
    if not strays:
        return Moves({}, {})
    twins = {(card.name, card.date, card.wording): card.place for card in read}
    files = {card.place: new for card in strays if (new := twins.get((card.name, card.date, card.wording)))}
    folders = dict(_parting(Path(old), Path(new)) for old, new in files.items())
    unclaimed = {card.place for card in read}.difference(known, files.values())
    namesakes = _grouped((card for card in read if card.place in unclaimed), lambda c: (c.name, c.date, c.subject))
    for old, card in {card.place: card for card in strays if card.place not in files}.items():
        path = Path(old)
        likely = [str(folders[folder] / path.relative_to(folder)) for folder in path.parents if folder in folders]
        others = namesakes.get((card.name, card.date, card.subject), [])
        if len(others) <= _MOST_NAMESAKES and len(alike := {o.place for o in others if _are_alike(card, o)}) == 1:
            likely += alike
        if new := next(filter(unclaimed.__contains__, likely), None):
            files[old] = new
    return Moves(files, folders)


def placements(stored: Iterable[Card], read: Sequence[Card], moves: Moves) -> Iterator[tuple[Card, Card]]:
    """Each document that reads as undated for want of a flag, with the stored document whose date it keeps."""
    ids = {card.id for card in read}
    dated = _grouped((c for c in stored if not c.date.is_undated and c.id not in ids), lambda c: moves.now(c.place))
    for place, own in _grouped((card for card in read if card.place in dated), lambda card: card.place).items():
        before = sorted(dated[place], key=lambda card: card.date)
        unchanged = _grouped(before, lambda card: card.wording)
        is_placed = before[-1].is_placed and all(card.date.is_undated for card in own)
        for card in (card for card in own if card.date.is_undated):
            if unchanged.get(card.wording):
                yield card, unchanged[card.wording].pop()
            elif is_placed and card.version == before[-1].version:
                yield card, before[-1]


def undated_before(stored: Iterable[Card], read: Iterable[Card], moves: Moves) -> Iterator[Card]:
    """The undated documents of files that were read again, but for those that another version number follows."""
    files = {place: {c.version for c in own} for place, own in _grouped(read, lambda card: card.place).items()}
    for card in (card for card in stored if card.date.is_undated):
        versions = files.get(moves.now(card.place))
        if versions and (not card.version or card.version in versions or not any(versions)):
            yield card


def redated(stored: Sequence[Card], read: Sequence[Card], moves: Moves) -> Iterator[tuple[Card, Card]]:
    """Each stored document whose source has corrected its date, with the correction."""
    sources = _grouped(read, lambda card: (card.identity, card.place))
    for source, held in _grouped(stored, lambda card: (moves.now(card.identity), moves.now(card.place))).items():
        own = sources.get(source, [])
        if len(own) == 1 and own[0].is_whole:
            yield from _redated_whole([card for card in held if card.is_whole], own[0])
        elif own:
            yield from _redated_parts(held, own)


def _redated_whole(versions: Sequence[Card], new: Card) -> Iterator[tuple[Card, Card]]:
    """Only the last version can be corrected: a text that comes back after another is a new version."""
    last = max(versions, key=lambda card: card.date, default=None)
    if last is None or last.date.overlaps(new.date):
        return
    is_news = not any((card.id, card.wording) == (new.id, new.wording) for card in versions)
    # With --period, an earlier date is how older versions are filled in.
    is_own_date = last.place == new.place and not (new.is_placed or new.date.is_undated)
    if last.wording == new.wording or (is_news and is_own_date and new.date < last.date):
        yield last, new


def _redated_parts(held: Sequence[Card], own: Sequence[Card]) -> Iterator[tuple[Card, Card]]:
    """An export that is overwritten with other days' rows corrects nothing, even where a text recurs."""
    held_ids, own_ids = {card.id for card in held}, {card.id for card in own}
    new = [card for card in own if card.id not in held_ids]
    fresh = _grouped(new, lambda card: (card.wording, card.subject))
    counts = Counter(card.wording for card in (*held, *new))
    is_same_file, newest = len(new) < len(own), max(card.date for card in own)
    for old in (card for card in held if card.id not in own_ids):
        twins = fresh.get((old.wording, old.subject))
        if twins and counts[old.wording] == 2 and (is_same_file or len(own) == 1 or newest < old.date):
            yield old, twins[0]
        elif is_same_file and newest < old.date and len(new) <= _MOST_NAMESAKES:
            yield from [(old, card) for card in new if card.subject == old.subject and _are_alike(old, card)][:1]


def renamed(strays: Iterable[Card], new: Iterable[Card]) -> Iterator[tuple[Card, Card]]:
    """Each file that is gone, with the one new file that has its text under another date, in its folder or name."""
    arrivals = _grouped((card for card in new if card.is_whole), lambda card: (card.wording, card.subject))
    for content, gone in _grouped((card for card in strays if card.is_whole), lambda c: (c.wording, c.subject)).items():
        if len(gone) == len(found := arrivals.get(content, [])) == 1:
            old, card = gone[0], found[0]
            is_near = old.name == card.name or Path(old.place).parent == Path(card.place).parent
            if is_near and old.date != card.date and set(old.titles) & set(card.titles):
                yield old, card


def recut(stored: Iterable[Card], read: Iterable[Card], moves: Moves) -> Iterator[Card]:
    """The stored parts of a file that is now read whole, or the whole of one that is now read in parts.

    One whose words are gone from the file is an earlier version instead.
    """
    files = _grouped((card for card in read if not card.has_given_id), lambda card: card.place)
    for identity, held in _grouped(stored, lambda card: moves.now(card.identity)).items():
        own = files.get(identity)
        if own and (others := [card for card in held if card.is_whole != own[0].is_whole]):
            pairs = _word_pairs(own)
            yield from (card for card in others if 2 * len((old := _word_pairs([card])) & pairs) > len(old))


def overruled_rows(stored: Iterable[Card], read: Sequence[Card], corrects: Collection[str]) -> Iterator[Card]:
    """Rows that were read from a file in `corrects`, and for whose id and date another file has a correction.

    Raises if a new row has the id of another file's, and neither file is said to be corrected.
    """
    held = _grouped((card for card in stored if card.has_given_id), lambda card: card.identity)
    places = {card.place for card in read}
    for identity, own in _grouped((card for card in read if card.has_given_id), lambda card: card.identity).items():
        before = held.get(identity, [])
        rows = [*own, *(card for card in before if card.place not in places)]
        last_words = [card for card in rows if not within(card.place, corrects)]
        if len({card.place for card in rows}) == 1:
            continue
        accepted = {(card.place, card.date) for card in before}
        for card in own:
            if within(card.place, corrects):
                yield from [card for other in last_words if other.date == card.date][:1]
            elif (card.place, card.date) not in accepted:
                for other in (o for o in last_words if o.place != card.place and o.wording != card.wording):
                    key = card.identity.removeprefix("id:")[:80]
                    raise InputError(
                        f'{card.place} and {other.place} both have the id "{key}", with different text. '
                        "If the files are unrelated, index them without --id-column. If one corrects the other, "
                        "name the older with --corrects FILE, or a folder of them with --corrects FOLDER."
                    )


def emptied(leaving: Iterable[Card], read: Iterable[Card]) -> dict[str, int]:
    """The folders and files that give nothing any more, with how many of these documents each gave.

    A share that is not mounted looks just like a folder whose files were all deleted.
    """
    giving = {str(path) for place in {card.place for card in read} for path in (place, *Path(place).parents)}
    losses: Counter[str] = Counter()
    for place, count in Counter(card.place for card in leaving).items():
        nearest = next(filter(exists, map(str, (place, *Path(place).parents))), place)
        if nearest not in giving:
            losses[nearest] += count
    return losses


def _grouped(cards: Iterable[Card], key: Callable[[Card], Hashable]) -> dict[Hashable, list[Card]]:
    groups: dict[Hashable, list[Card]] = {}
    for card in cards:
        groups.setdefault(key(card), []).append(card)
    return groups


def _parting(old: Path, new: Path) -> tuple[Path, Path]:
    """The folders in which two paths differ, without the end that they share."""
    while old.name and old.name == new.name:
        old, new = old.parent, new.parent
    return old, new


def _are_alike(first: Card, second: Card) -> bool:
    ours, theirs = _word_pairs([first]), _word_pairs([second])
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _word_pairs(cards: Iterable[Card]) -> set[tuple[str, str]]:
    return {pair for card in cards for pair in pairwise(re.findall(r"[^\W\d]+", card.document.text))}
