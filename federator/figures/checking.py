"""One value for each time, from candidates that check each other across pages and documents."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import TypeVar

from eragraph.federator.figures.timing import Candidate
from eragraph.shared.api.figures import REPORTED, Fact, is_currency
from eragraph.shared.periods import Period

MOST_DOUBT = 0.4
# What each of these adds to the score of a value, from which its doubt is taken.
_FOR_PAGES, _FOR_LARGEST, _FOR_FIRST, _OTHER_BASIS = 0.07, 0.06, 0.05, -0.3
_TOO_CLOSE, _AS_SURE, _FAR_LESS_SURE = 0.035, 0.06, 0.15
# Only a row of the main accounts has so little doubt.
_IN_THE_ACCOUNTS = -0.045
# A value this many times its neighbours' may be a year's among quarters, or a part's among wholes.
_NEAR, _FAR_OFF = 1.25, 2.5
# A row that stands once is a part of one with the same name that is this many times its size.
_DWARFS = 10

Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass(frozen=True, slots=True)
class Point:
    time: Period
    value: float
    unit: str
    written: str
    sources: tuple[Candidate, ...]
    """The one that states it, or those that it was worked out from."""
    rival: Candidate | None = None
    """Another value that fits about as well. Nothing is worked out from such a point."""
    restates: Candidate | None = None
    """What an earlier document gave for the same time."""
    method: str = ""
    """How it was worked out, if it is not stated."""

    @property
    def fact(self) -> Fact:
        return self.sources[0].fact


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def dimension(unit: str) -> str:
    return "money" if is_currency(unit) else unit


def support(candidates: Iterable[Candidate], feature: Callable[[Fact], str]) -> Counter[str]:
    """For each value of a feature, how many documents have it, each counting for as much as it is sure."""
    found = Counter[str]()
    for (value, _), own in grouped(candidates, lambda c: (feature(c.fact), c.document)).items():
        pages = len({candidate.fact.page for candidate in own})
        found[value] += 1 - 2 * min(c.fact.doubt for c in own) + _FOR_PAGES * math.log2(pages)  # type: ignore[assignment]
    return found


def with_currency(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A speaker who gave dollars last time may say only "1.2 billion", and a table may name no currency at all."""
    currencies = {c.fact.unit for c in candidates if is_currency(c.fact.unit)}

    def is_money(fact: Fact) -> bool:
        is_counted = re.search(r"\b(?:number|shares|units)\b", fact.label.lower())
        return not (fact.unit or is_counted) and fact.written.endswith(("illion", "thousand", "亿"))

    return [
        replace(c, fact=replace(c.fact, unit=min(currencies), doubt=c.fact.doubt + 0.02))
        if len(currencies) == 1 and is_money(c.fact)
        else c
        for c in candidates
    ]


def of_one_name(candidates: Sequence[Candidate], as_asked: bool) -> list[Candidate]:
    """Of sentences, those that give the measure as asked; failing that, the one narrower thing that they keep naming.

    Another name is the same measure if no document has both, and its values run on from the first's.
    """
    cells = [c for c in candidates if c.fact.is_cell]
    sentences = grouped((c for c in candidates if not c.fact.is_cell), lambda c: c.fact.variant)
    scores = support((c for own in sentences.values() for c in own), lambda fact: fact.variant)
    plain, ranked = scores.pop("", 0), scores.most_common()
    if as_asked or not ranked or any(not c.fact.variant for c in cells):
        return [*cells, *sentences.get("", ())]
    documents = {variant: {c.document for c in own} for variant, own in sentences.items()}
    best, score = ranked[0]
    rivals = sum(other for variant, other in ranked[1:2] if documents[variant] & documents[best])
    is_only = len(sentences) == 1 and len(best.split()) <= 4 and score >= 0.85
    is_dominant = (score >= 1.5 or is_only) and score > 3 * plain and score >= 1.5 * rivals
    kept = list(sentences.get(best if is_dominant else "", ()))
    if not any(c.report.subject or c.report.time.year for c in kept):
        # Unrelated documents never have both names, whatever those mean.
        return [*cells, *kept]
    joined = set(best.split()) if is_dominant else set()
    for variant, _ in ranked:
        held, count = {c.document for c in kept}, len(documents[variant])
        is_known = count >= 3 or joined.issuperset(variant.split())
        if len(held) >= 3 and is_known and not held & documents[variant] and _runs_on(kept, sentences[variant]):
            kept += sentences[variant]
            joined.update(variant.split())
    return [*cells, *kept]


def _runs_on(one: Sequence[Candidate], other: Sequence[Candidate]) -> bool:
    first, second = min(((a, b) for a in one for b in other), key=lambda pair: abs(pair[0].span.end - pair[1].span.end))
    sizes = sorted((abs(first.fact.value), abs(second.fact.value)))
    slack = 5 if first.fact.unit == "%" else 0
    return abs(first.span.end - second.span.end).days < 400 and sizes[1] < 1.6 * sizes[0] + slack


def agree(first: Fact, second: Fact) -> bool:
    """One may be the other rounded, or with the other sign, as a cost is in a statement of cash flows."""
    gap = abs(abs(first.value) - abs(second.value))
    return gap <= 0.51 * max(first.precision, second.precision) and gap <= 0.05 * abs(first.value)


class _Line:
    """The rows and sentences of one document that give the same values for the same times."""

    def __init__(self, members: dict[Period, list[Candidate]]) -> None:
        self.members = members
        self.all = [candidate for own in members.values() for candidate in own]
        self.best = {slot: _most_exact(own) for slot, own in members.items()}
        self.doubt = min([candidate.fact.doubt for candidate in self.all])
        self.is_table = any(candidate.fact.is_cell for candidate in self.all)
        self.variants = {candidate.fact.variant for candidate in self.all}
        self.places = len({candidate.fact.page or candidate.fact.passage for candidate in self.all})
        self.score = 0.0

    def size(self, slot: Period) -> float:
        return abs(self.best[slot].fact.value)

    def agreement(self, other: "_Line") -> list[bool]:
        return [agree(own.fact, same.fact) for slot, own in self.best.items() if (same := other.best.get(slot))]


def _most_exact(candidates: Sequence[Candidate]) -> Candidate:
    """Of those that are sure enough."""
    if len(candidates) == 1:
        return candidates[0]
    most = min(candidate.fact.doubt for candidate in candidates) + _FAR_LESS_SURE
    return min(
        (candidate for candidate in candidates if candidate.fact.doubt <= most),
        key=lambda c: (not c.fact.is_cell, c.fact.precision, c.fact.basis != REPORTED, len(c.fact.label), c.fact.doubt),
    )


def choose(placed: Sequence[tuple[Period, Candidate]]) -> list[Point]:
    """Oldest first."""
    documents = [_lines(own) for own in grouped(placed, lambda entry: entry[1].document).values()]
    points = _in_scale(_choose(documents))
    if sum(point.unit != "%" and not point.fact.is_cell for point in points) < 3:
        return points
    return [point for n, point in enumerate(points) if not _strays(point, _around(points, n))]


def _in_scale(points: Sequence[Point]) -> list[Point]:
    """A sentence fills a gap in the main accounts only with an amount like theirs."""
    accounts = [point for point in points if point.fact.is_cell and point.fact.doubt <= _IN_THE_ACCOUNTS]

    def is_like(point: Point) -> bool:
        nearest = min(accounts, key=lambda other: abs(other.time.span.end - point.time.span.end))
        return abs(nearest.value) <= _DWARFS * abs(point.value)

    return [point for point in points if point.fact.is_cell or not accounts or is_like(point)]


def _lines(placed: Sequence[tuple[Period, Candidate]]) -> list[_Line]:
    rows = grouped(
        placed, lambda e: (e[1].fact.passage, e[1].fact.label, e[1].fact.basis) if e[1].fact.is_cell else id(e)
    )
    single = [_Line({slot: [candidate] for slot, candidate in own}) for own in rows.values()]
    lines: list[_Line] = []
    for row in sorted(single, key=lambda row: (not row.is_table, -len(row.members), row.all[0].fact.precision)):
        same = next((n for n, line in enumerate(lines) if (shared := line.agreement(row)) and all(shared)), None)
        if same is None:
            lines.append(row)
        else:
            known = lines[same].members
            lines[same] = _Line(known | {slot: known.get(slot, []) + own for slot, own in row.members.items()})
    return lines


def _choose(documents: Sequence[Sequence[_Line]]) -> list[Point]:
    offers: dict[Period, list[tuple[_Line, _Line | None]]] = {}
    namesakes: set[str] = set()
    for own in documents:
        for line in own:
            line.score = _score(line, own)
        for slot, offer in _offered(own).items():
            offers.setdefault(slot, []).append(offer)
            if offer[0].doubt <= _IN_THE_ACCOUNTS and "" in offer[0].variants:
                beaten = (line for line in own if slot in line.members and not any(line.agreement(offer[0])))
                namesakes.update(variant for line in beaten for variant in line.variants if variant)
    # A report that has only a part's or a namesake's row must not fill a gap with it.
    surest = min((line.doubt for own in offers.values() for line, _ in own if line.is_table), default=1.0)

    def belongs(line: _Line) -> bool:
        limit = surest + _FAR_LESS_SURE * (1 if line.is_table else 2)
        return line.doubt <= limit and not (line.variants <= namesakes and line.doubt > 0)

    kept = {slot: [offer for offer in own if belongs(offer[0])] for slot, own in offers.items()}
    return [_settle(slot, own) for slot, own in sorted(kept.items()) if own]


def _score(line: _Line, beside: Sequence[_Line]) -> float:
    """`beside` are the lines of its document."""
    score = _FOR_PAGES * math.log2(min(line.places, 16)) * (1 if line.is_table else 0.5) - line.doubt
    if all(candidate.fact.basis != REPORTED for candidate in line.all):
        score += _OTHER_BASIS
    others = [other for other in beside if other is not line and other.members.keys() & line.members.keys()]
    rivals = [other for other in others if abs(other.doubt - line.doubt) <= _FAR_LESS_SURE]
    if not line.is_table and any(other.is_table for other in rivals):
        score -= _FOR_FIRST
    if rivals and _is_the_owners_share(line, rivals):
        score -= _FAR_LESS_SURE
    return score + _for_size(line, max(line.members), rivals, others) + _for_place(line, rivals)


def _is_the_owners_share(line: _Line, rivals: Sequence[_Line]) -> bool:
    """The accounts print income, and under it the part that is attributable. Reports differ in which they repeat."""
    surest = min(line.all, key=lambda candidate: candidate.fact.doubt).fact
    above = (c.fact for other in rivals for c in other.all if c.fact.page == surest.page)
    is_under = any(fact.doubt < min(0, surest.doubt) for fact in above)
    return is_under and bool(re.search(r"(?:attribut|avail|applic)able to\b", surest.label))


def _for_size(line: _Line, slot: Period, rivals: Sequence[_Line], others: Sequence[_Line]) -> float:
    """The whole is larger than its parts."""
    size, first = line.size(slot), line.all[0]
    exact = (o for o in others if slot in o.members and o.is_table and o.doubt <= _TOO_CLOSE and "" in o.variants)
    times = 1 if "" not in line.variants or not line.is_table else _DWARFS if line.places == 1 else math.inf
    if any(other.size(slot) > times * size for other in exact):
        return -_FAR_LESS_SURE
    is_sure = line.is_table or (first.report.time.year and all(line.doubt <= o.doubt + _FOR_FIRST for o in rivals))
    is_largest = all(size >= 0.9 * other.size(slot) for other in rivals if slot in other.members)
    return _FOR_LARGEST if first.fact.unit != "%" and is_sure and is_largest else 0


def _for_place(line: _Line, rivals: Sequence[_Line]) -> float:
    """A report gives the whole before its parts, and its own accounts before those of its guarantors."""
    first = line.all[0]
    if first.report.time.year and (first.fact.unit == "%" or not line.is_table):
        own = min(candidate.fact.passage for candidate in line.all)
        return _FOR_FIRST if all(own <= candidate.fact.passage for other in rivals for candidate in other.all) else 0
    pages, *later = (
        [c.fact.page or c.fact.passage for c in each.all if c.fact.doubt <= _IN_THE_ACCOUNTS]
        for each in (line, *rivals)
    )
    return 2 * _FOR_FIRST if pages and all(min(pages) <= page for own in later for page in own) else 0


def _offered(lines: Sequence[_Line]) -> dict[Period, tuple[_Line, _Line | None]]:
    """What one document gives for each time, with a rival that is too close to call.

    A row that loses for one year is another thing, and is not taken for the other years either.
    """
    ranked = sorted(lines, key=lambda line: -line.score)
    offered: dict[Period, tuple[_Line, _Line | None]] = {}
    for line in ranked:
        shared = [slot for slot in line.members if slot in offered]
        for slot in shared:
            winner, rival = offered[slot]
            is_other = not agree(winner.best[slot].fact, line.best[slot].fact)
            is_of_one_sentence = not line.is_table and line.all[0].source == winner.all[0].source
            is_close = line.score > winner.score - _TOO_CLOSE and line.is_table >= winner.is_table
            if is_other and is_close and not (rival or is_of_one_sentence):
                offered[slot] = winner, line
        is_another = any(offered[slot][0].is_table or not line.is_table for slot in shared)
        if not is_another and _is_like(line, ranked[0]):
            offered = dict.fromkeys(line.members, (line, None)) | offered
    return offered


def _is_like(line: _Line, best: _Line) -> bool:
    """Whether it may give the times that a document's best row has no column for."""
    if not best.is_table:
        return True
    _, one, other = min((abs(a.span.end - b.span.end), a, b) for a in line.members for b in best.members)
    sizes = sorted((line.size(one), best.size(other)))
    return line.doubt <= max(best.doubt, 0) + _FOR_FIRST and (sizes[1] <= _FAR_OFF * sizes[0] or line.doubt < 0)


def _settle(slot: Period, offers: Sequence[tuple[_Line, _Line | None]]) -> Point:
    """A later table restates an earlier one. Of sentences, that of the time's own document is believed."""
    surest = max(0, min(line.doubt for line, _ in offers))

    def order(offer: tuple[_Line, _Line | None]) -> tuple[object, ...]:
        line, own = offer[0], offer[0].best[slot]
        is_near = line.doubt <= surest + (_AS_SURE if line.is_table else _FAR_LESS_SURE) or not own.is_dated
        return is_near, own.fact.is_cell, own.fact.is_cell or own.fact.is_own_time, own.reported_on, line.score

    line, rival = max(offers, key=order)
    latest = line.best[slot]
    agreeing = [(other.best[slot], own) for other, own in offers if agree(other.best[slot].fact, latest.fact)]
    # The most exact of them is cited, and of equals the one in the time's own report.
    sure = [c for c, _ in agreeing if c.fact.doubt <= latest.fact.doubt + _AS_SURE]
    cited = min(sure, key=lambda c: (not c.fact.is_cell, c.fact.precision, not c.fact.is_own_time))
    # Another document that has no doubt of the value settles it.
    against, restated = rival.best[slot] if rival and all(own for _, own in agreeing) else None, None
    for other, _ in offers:
        own = other.best[slot]
        if agree(own.fact, latest.fact) or not (own.fact.is_cell and latest.fact.is_cell and own.is_dated):
            continue
        if own.reported_on < latest.reported_on and _is_the_same_row(other, line, slot):
            restated = restated or own
        elif other.score > line.score - _TOO_CLOSE:
            against = against or own
    return Point(slot, cited.fact.value, cited.fact.unit, cited.fact.written, (cited,), against, restated)


def _is_the_same_row(earlier: _Line, later: _Line, slot: Period) -> bool:
    labels = [{candidate.fact.label.lower() for candidate in line.all} for line in (earlier, later)]
    sizes = sorted(line.size(slot) for line in (earlier, later))
    return any(earlier.agreement(later)) or bool(labels[0] & labels[1]) or sizes[1] < _NEAR * sizes[0]


def _around(points: Sequence[Point], position: int) -> list[float]:
    return [abs(point.value) for point in (*points[max(0, position - 2) : position], *points[position + 1 :][:2])]


def _strays(point: Point, around: Sequence[float]) -> bool:
    """A sure value may be anything. A doubtful one must not leap from steady ones."""
    fact, usual = point.fact, median(around)
    if fact.is_cell:
        return False
    # A report that closes a year often gives the year's figure without saying so.
    if dimension(point.unit) in ("money", "") and fact.time.quarter == 4 and fact.value > _FAR_OFF * max(around):
        return True
    far_off = usual > 0 and not 1 / _FAR_OFF < abs(fact.value) / usual < _FAR_OFF
    steady = len(around) > 1 and max(around) < 1.5 * min(around) and is_currency(point.unit)
    return far_off and (fact.doubt > 0.2 or (steady and fact.doubt > 0.05))
