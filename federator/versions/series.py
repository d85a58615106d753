"""Telling which documents are versions of one another, from their names and the text that they share.

A name only proposes. Minutes share a title and a template too, but what is new in one meeting is gone by the next,
whereas what a version adds is still there in the one after.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import PurePosixPath
from statistics import median, median_high, median_low

import numpy as np

from eragraph.federator.members.roster import Roster
from eragraph.shared.api.history import SKETCH_SIZE, Edition
from eragraph.shared.documents import REPORT_NAME
from eragraph.shared.language import any_word_of, month_names
from eragraph.shared.names import normal_form
from eragraph.shared.periods import DateRange
from eragraph.shared.terms import terms
from eragraph.shared.versions import version_key

# Overlap of terms and pairs of terms. Successive minutes or conversations have about 0.2, one company's earnings
# calls 0.3 to 0.6, a policy that was written afresh 0.5, and an amended one 0.7 or more.
_AMENDED, _REWRITTEN, _UNRELATED = 0.75, 0.45, 0.2
# Of what is new in one document, the share that the next keeps: 0.1 to 0.2 in records of events, over 0.5 in versions.
_KEPT, _FEWEST_NEW = 0.33, 8
# A text of a few sentences can be revised beyond recognition, but meetings are not half a year apart.
_FEW_TERMS, _FEWEST_TERMS, _SELDOM_DAYS = 100, 40, 180
# With no text to go by, documents of one title that come more often than this are taken for records of events.
_OFTEN_DAYS = 45
MOSTLY = 0.8
"""What holds of this share of a store's documents is taken to hold of them all."""
_COMMON_WORD = 50
"""A word in more names than this says nothing of which document was renamed to which."""

_YEAR, _MONTH = r"(?:19|20)\d\d", rf"(?<![\w-])(?:{'|'.join(month_names())})(?![\w-])"
_DATE = re.compile(
    rf"(?<!\d)(?:{_YEAR}(?:[-./年 ]?\d\d?(?:[-./月 ]?\d\d?)?)?[年月日]?|\d\d?[-./]\d\d?[-./](?:{_YEAR}|\d\d))(?!\d|s\b)"
    rf"|(?:\b\d\d?(?:st|nd|rd|th|\.)? )?(?:{_MONTH})(?: \d\d?(?:st|nd|rd|th)?\b)?"
)
_VERSION = re.compile(
    rf"\bv ?\d+(?:\.\d+)*\b|\b\d+(?:st|nd|rd|th) (?=edition|revision|version)"
    rf"|(?:{any_word_of('version_words', beside=__file__).pattern})(?:\.? ?\d+(?:\.\d+)*)?"
)
_OF_A_PERIOD = re.compile(r"(?<![a-z])(?:[qh][1-4](?!\d\b)|[1-4]q|quarter(?:ly)?)(?![a-z])|季度", re.IGNORECASE)
_OF_A_RELEASE = re.compile(r"releas|change|announc|what.?s.?new|(?<![a-z])news(?![a-z])|发布|更新", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Version:
    period: str
    edition: Edition

    @property
    def id(self) -> str:
        return self.edition.id

    @property
    def start(self) -> date:
        return self.edition.date.start

    @property
    def number(self) -> str:
        return self.edition.version

    @property
    def by_number(self) -> tuple[object, DateRange, str]:
        return version_key(self.number), self.edition.date, self.id

    @property
    def moment(self) -> tuple[date, str]:
        """Two documents with the same are not an earlier and a later one."""
        return self.start, self.number

    @property
    def title(self) -> str:
        """Empty if it is only a date."""
        return self.edition.title if _name(self.edition.title) else ""

    def label(self, roster: Roster) -> str:
        """Its number, or else its date."""
        return self.number or roster.date_label(self.edition.date)


@dataclass(frozen=True)
class Series:
    versions: tuple[Version, ...]
    """Oldest first: by number if they all have one, and otherwise by date."""

    @property
    def title(self) -> str:
        return self.versions[-1].title

    @cached_property
    def name_terms(self) -> frozenset[str]:
        return frozenset(term for version in self.versions for term in terms(_name(version.edition.title)))

    @cached_property
    def is_evident(self) -> bool:
        """Its text bears it out, or it is one file's or one id's. Otherwise it rests on little more than a title."""
        alike = (
            a.edition.identity == b.edition.identity != "" or _overlap(a, b) >= _REWRITTEN
            for a, b in pairwise(self.versions)
        )
        return median_low(alike)

    def in_force(self, end: date) -> Version | None:
        """On the day before `end`."""
        return next((version for version in reversed(self.versions) if version.start < end), None)

    def before(self, version: Version) -> tuple[Version, ...]:
        """Those that it replaces. One of the same date and number does not count."""
        return tuple(v for v in self.versions[: self.versions.index(version)] if v.moment != version.moment)

    def within(self, span: DateRange) -> list[Version]:
        return [version for version in self.versions if version.edition.date.overlaps(span)]


@dataclass(frozen=True, slots=True)
class Correction:
    """The user's word on two sets of documents, each given by a title, a file's name or an id."""

    joins: bool
    first: str
    second: str


def is_called(edition: Edition, name: str) -> bool:
    wanted = name.strip().casefold()
    source = edition.source.replace("\\", "/").casefold()
    return wanted in (edition.id, edition.title.casefold(), source) or source.endswith(f"/{wanted}")


def may_be_a_version(edition: Edition) -> bool:
    """A report on one year is not replaced by the next, nor the notes on one release, however much is repeated."""
    name = f"{edition.title} {file_of(edition).stem if edition.identity else ''}"
    is_record = (
        REPORT_NAME.search(name) or _OF_A_PERIOD.search(name) or (edition.version and _OF_A_RELEASE.search(name))
    )
    return bool(edition.identity or edition.titled) and not is_record


def in_order(documents: Iterable[Version]) -> list[Version]:
    """Version 1.9.5 may come out after 2.0, so numbers go before dates where every document has one."""
    ordered = sorted(documents, key=lambda version: version.by_number)
    return ordered if all(version.number for version in ordered) else sorted(ordered, key=lambda v: v.edition.date)


def recognise(documents: Iterable[Version], corrections: Sequence[Correction] = ()) -> list[Series]:
    everything = in_order(version for version in documents if version.number or not version.edition.date.is_undated)
    chains = _Chains(everything)
    by_identity, by_name = defaultdict(list), defaultdict(list)
    shared = Counter(version.edition.source for version in everything)
    for version in everything:
        if version.edition.identity:
            by_identity[version.edition.identity].append(version)
        if name := _name_of(version.edition, is_row=shared[version.edition.source] > 1):
            by_name[name].append(version)
    named = (group for namesakes in by_name.values() for group in _by_subject(namesakes))
    for group in (*by_identity.values(), *(_versions_among(in_order(namesakes)) for namesakes in named)):
        chains.join(group)
    for pair in list(_renamings(chains.all())):
        chains.join(pair)
    for correction in corrections:
        chains.correct(correction)
    return [Series(tuple(chain)) for chain in chains.all() if chain[0].moment != chain[-1].moment]


class _Chains:
    """Every document is in one chain, at first alone."""

    def __init__(self, documents: Sequence[Version]) -> None:
        self._documents = documents
        self._chain = {version.id: [version] for version in documents}

    def all(self) -> list[list[Version]]:
        return [chain for version in self._documents if (chain := self._chain[version.id])[0] is version]

    def join(self, versions: Sequence[Version]) -> None:
        if len(versions) > 1:
            chains = {id(chain): chain for version in versions for chain in [self._chain[version.id]]}
            self._make([version for chain in chains.values() for version in chain])

    def correct(self, correction: Correction) -> None:
        first, second = (
            {version.id: version for version in self._documents if is_called(version.edition, name)}
            for name in (correction.first, correction.second)
        )
        if correction.joins:
            self.join([*first.values(), *second.values()])
            return
        # Where one name picks some of the other's documents, as a file's does among a title's, those leave.
        leaving = first if first.keys() < second.keys() else second
        for chain in {id(self._chain[id_]): self._chain[id_] for id_ in first}.values():
            self._make([version for version in chain if version.id not in leaving])
            left = [version for version in chain if version.id in leaving]
            for part in [[version] for version in left] if first == second else [left]:
                self._make(part)

    def _make(self, chain: list[Version]) -> None:
        chain = in_order(chain)
        self._chain.update((version.id, chain) for version in chain)


def undated(text: str) -> str:
    """In lower case. Years stay if they are its only dates."""
    text = text.casefold()
    return text if all(len(found) == 4 and found.isdigit() for found in _DATE.findall(text)) else _DATE.sub(" ", text)


@lru_cache(maxsize=4096)
def _name(title: str) -> str:
    """Without the date or version number. Other numbers stay, since "Lease 4" is no version of "Lease 3"."""
    spaced = re.sub(r"_|(?<=[a-z])-|-(?=[a-z])", " ", title.casefold())
    return " ".join(re.findall(r"\w+", _VERSION.sub(" ", _DATE.sub(" ", spaced))))


def file_of(edition: Edition) -> PurePosixPath:
    return PurePosixPath(edition.source.replace("\\", "/"))


def _name_of(edition: Edition, is_row: bool) -> str:
    if (is_row and not edition.titled) or not may_be_a_version(edition):
        return ""
    if not edition.sketch:
        return edition.title.casefold()
    # Files that are named only by their dates are known by their folder.
    return _name(edition.title.replace(edition.version, "")) or f"{file_of(edition).parent}/"


def _by_subject(namesakes: Sequence[Version]) -> list[Sequence[Version]]:
    """A subject may have been found in only some of the versions, so it takes two subjects to part them."""
    groups = defaultdict(list)
    for version in namesakes:
        groups[normal_form(version.edition.subject)].append(version)
    return list(groups.values()) if len(groups.keys() - {""}) > 1 else [namesakes]


def _versions_among(group: Sequence[Version]) -> Sequence[Version]:
    """Of documents with one name, oldest first, those that replace one another."""
    moments = sorted({version.moment for version in group})
    if len(moments) < 2 or 2 * len(moments) < len(group):
        return ()
    # Meetings have no version numbers, so a new number says as much as a long wait.
    apart = median(_SELDOM_DAYS if a[1] != b[1] else (b[0] - a[0]).days for a, b in pairwise(moments))
    one_title = all(v.edition.titled for v in group) and len({v.edition.title.casefold() for v in group}) == 1
    if not all(version.edition.sketch for version in group):
        return group if one_title and apart > _OFTEN_DAYS else ()
    overlap = median_high(_overlap(*pair) for pair in pairwise(group))
    size = median(map(_size, group))
    if one_title and size < _FEW_TERMS and apart > _OFTEN_DAYS and overlap >= _UNRELATED:
        return group
    if one_title and size < _FEWEST_TERMS and apart >= _SELDOM_DAYS:
        return group
    if overlap >= _AMENDED or (overlap >= _REWRITTEN and (apart >= _SELDOM_DAYS or _keeps_what_is_new(group))):
        return group if one_title else _without_strays(group)
    return ()


def _without_strays(group: Sequence[Version]) -> list[Version]:
    """A special announcement among regular statements shares their folder and replaces none of them."""
    return [
        version
        for n, version in enumerate(group)
        if any(_overlap(version, other) >= _UNRELATED for other in (*group[max(0, n - 3) : n], *group[n + 1 : n + 4]))
    ]


def _samples(*versions: Version) -> list[set[int]]:
    """The sketches, cut to the range of hashes in which each of them is whole."""
    sketches = [np.frombuffer(version.edition.sketch, "<i4") for version in versions]
    highest = min((int(sketch[-1]) for sketch in sketches if len(sketch) >= SKETCH_SIZE), default=2**31 - 1)
    return [set(sketch[sketch <= highest].tolist()) for sketch in sketches]


def _size(version: Version) -> int:
    return len(version.edition.sketch) // 4


def _overlap(earlier: Version, later: Version) -> float:
    first, second = _samples(earlier, later)
    return len(first & second) / math.sqrt(max(1, len(first) * len(second)))


def _keeps_what_is_new(group: Sequence[Version]) -> bool:
    new = kept = 0
    for n in range(len(group) - 2):
        first, second, third = _samples(*group[n : n + 3])
        new, kept = new + len(second - first), kept + len((second - first) & third)
    return new < _FEWEST_NEW or kept >= _KEPT * new


def _renamings(chains: Sequence[Sequence[Version]]) -> Iterator[tuple[Version, Version]]:
    """Where one chain ends and another goes on with its text, under a like title or in a file of the same name."""
    named = [chain for chain in chains if chain[0].edition.sketch and may_be_a_version(chain[0].edition)]
    endings: defaultdict[str, list[int]] = defaultdict(list)
    for n, chain in enumerate(named):
        for word in _clues(chain[-1].edition):
            endings[word].append(n)
    found = []
    for m, later in enumerate(named):
        near = (endings[word] for word in _clues(later[0].edition))
        for n in {n for held in near if len(held) <= _COMMON_WORD for n in held}:
            if named[n][-1].start < later[0].start and (overlap := _goes_on(named[n], later)):
                found.append(((later[0].start - named[n][-1].start).days, -overlap, n, m))
    ended, begun = set[int](), set[int]()
    for *_, n, m in sorted(found):
        if n not in ended and m not in begun:
            ended.add(n)
            begun.add(m)
            yield named[n][-1], named[m][0]


def _clues(edition: Edition) -> set[str]:
    return {*terms(_name(edition.title)), *([_name(file_of(edition).stem)] if edition.identity else [])} - {""}


def _goes_on(earlier: Sequence[Version], later: Sequence[Version]) -> float:
    """The overlap of their text, or 0 if it is too little for how alike their names are."""
    last, first = earlier[-1].edition, later[0].edition
    was, now = (set(terms(_name(edition.title))) for edition in (last, first))
    subjects = {normal_form(edition.subject) for edition in (last, first)} - {""}
    # Documents of one name and subject have been judged already, and with all their fellows.
    if len(subjects) > 1 or was == now:
        return 0.0
    stems = {_name(file_of(edition).stem) for edition in (last, first)}
    one_file = last.source != first.source and len(stems) == 1 and stems != {""}
    extended = was and now and (was <= now or now <= was) and not any(word[0].isdigit() for word in was ^ now)
    # Two contracts from one template differ in a word of their titles too, so a changed word needs more behind it.
    reworded = len(earlier) + len(later) > 2 and 2 * len(was & now) >= max(len(was), len(now))
    established = len(earlier) > 1 or (first.date.start - last.date.start).days >= _SELDOM_DAYS
    if not (one_file or extended or reworded):
        return 0.0
    # A few lines may be alike by chance.
    established &= one_file or min(_size(earlier[-1]), _size(later[0])) >= _FEW_TERMS
    overlap = _overlap(earlier[-1], later[0])
    return overlap if overlap >= (_REWRITTEN if established and (one_file or extended) else _AMENDED) else 0.0


@dataclass(frozen=True)
class Versions:
    """All the series of a federation."""

    series: Sequence[Series] = ()

    def series_of(self, document: str) -> Series | None:
        return self._by_document.get(document)

    def among(self, ids: Container[str]) -> "Versions":
        """As if these were the only documents."""
        kept = (tuple(version for version in series.versions if version.id in ids) for series in self.series)
        return Versions([Series(versions) for versions in kept if versions[1:]])

    def titled(self, text: str) -> list[Series]:
        wanted = text.casefold()
        return [s for s in self.series if any(wanted in version.edition.title.casefold() for version in s.versions)]

    @cached_property
    def _by_document(self) -> Mapping[str, Series]:
        return {version.id: series for series in self.series for version in series.versions}
