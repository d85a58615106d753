"""The dated phrases of a question: dates that belong together, the words that open their ends, and their days."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from eragraph.federator.query.timescope.relative import Clock, relative_dates
from eragraph.federator.query.timescope.words import EDGE, any_of, compiled, ends_with
from eragraph.federator.query.timescope.written import written_dates
from eragraph.shared.dates import MONTHS_IN, When, Year, with_years
from eragraph.shared.periods import DAY, Calendar, DateRange, add_months

_EDGES = r"early|mid|late|(?:start|beginning|middle|end|close) of"
_FILLER = rf"(?:(?:the|full[ -]year|fiscal|calendar|month of|year|{_EDGES})[ -]){{0,4}}"
_THROUGH = rf" {{0,3}}{any_of('through')} {{0,3}}{_FILLER}"
_ALSO = rf" {{0,3}}(?:,|,? ?{any_of('also', 'against')}) {{0,3}}(?:in |for )?{_FILLER}"
_BETWEEN = rf"(?<!difference )(?<!differences ){EDGE}{any_of('between')} ?{_FILLER}"
_OPENERS = "|".join(
    f"(?P<{kind}>{any_of(kind)})"
    for kind in ("since", "until", "before", "after", "as_of", "deadline", "about", "except")
)
_BEFORE = rf"{EDGE}(?:{_OPENERS}|between|from|during|in|从|在)[ -]{{0,3}}{_FILLER}"
_AFTER = (
    rf" ?(?:(?P<since>{any_of('since_after')}|(?:{any_of('through')}|and) ?{any_of('present')}|\.\.(?!\.))"
    rf"|(?P<until>{any_of('until_after')})|(?P<before>{any_of('before_after')})|(?P<after>{any_of('after_after')})"
    rf"|(?P<except>{any_of('except_after')})|{any_of('between_after')}|'s){EDGE}"
)
_LOOK_BACK = 60
_MOST_DATES = 100
# A quarter or month with no year stands for that part of each of these years, counted from today.
_EVERY_YEAR = range(-60, 2)
_TITLE = (
    r'"[^"]{1,200}"|《[^》]{1,200}》|https?://\S+'
    r"|(?<![\w-])(?!(?:fy|[qh])\d)[a-z]+(?:\d*_\w+|-\d{4}-\d{3,}(?<!-(?:19|20)\d\d)(?:-\w+)*)|\bcve-\d+-\d+"
)


@dataclass(frozen=True, slots=True)
class Chain:
    """A list, each of whose items is one date or the two ends of a range."""

    items: tuple[tuple[When, ...], ...]

    @property
    def dates(self) -> list[When]:
        return [when for item in self.items for when in item]

    @property
    def start(self) -> int:
        return self.items[0][0].start

    @property
    def end(self) -> int:
        return self.items[-1][-1].end


def chained(dates: Sequence[When], text: str) -> list[Chain]:
    chains: list[list[tuple[When, ...]]] = []
    for when in dates:
        last = chains[-1][-1] if chains else ()
        if last and _makes_range(last, when, text):
            chains[-1][-1] = (last[0], when)
        elif last and compiled(_ALSO).fullmatch(text, last[-1].end, when.start):
            chains[-1].append((when,))
        else:
            chains.append([(when,)])
    return [_repeating_part(Chain(tuple(items)), text) for items in chains]


def _makes_range(item: tuple[When, ...], when: When, text: str) -> bool:
    start = item[0].start
    if compiled(_THROUGH).fullmatch(text, item[-1].end, when.start):
        # "Compare 2022 to 2024" names two years, unless it says "from 2022 to 2024".
        compared = ends_with(r"\bcompar(?:e|ing)\b.*", text, start, _LOOK_BACK)
        is_to = text[item[-1].end : when.start].split()[:1] == ["to"]
        return not (compared and is_to) or bool(ends_with(f"from {_FILLER}", text, start, _LOOK_BACK))
    if len(item) > 1 or not compiled(_ALSO).fullmatch(text, item[-1].end, when.start):
        return False
    between = ends_with(_BETWEEN, text, start, _LOOK_BACK)
    return bool(between or compiled(f" ?{any_of('between_after')}").match(text, when.end))


def sharing_years(chain: Chain, calendar: Calendar, otherwise: Year | None = None) -> Chain:
    """Give each date without a year that of its neighbour, as in "Q1, Q2 and Q4 of 2024"."""
    dates = chain.dates
    if not any(when.lacks_year for when in dates):
        return chain
    years = [
        when.year or _neighbours_year(dates, at) or otherwise if when.part else when.year
        for at, when in enumerate(dates)
    ]
    given = iter(years)
    return Chain(tuple(_in_order(item, [next(given) for _ in item], calendar) for item in chain.items))


def _repeating_part(chain: Chain, text: str) -> Chain:
    """In "Q3 of 2022 and 2023" there are two third quarters."""
    first, *others = chain.dates
    if not (others and first.year and len(chain.items) == len(chain.dates) and all(when.is_year for when in others)):
        return chain
    is_of_year = re.search(r" (?:of|in) (?:f|c|last|this|'?\d\d)", text[first.start : first.end])
    if not is_of_year or re.match(r",? and (?:for |in )?(?:the )?full", text[first.end :]):
        return chain
    return Chain(tuple((replace(when, part=first.part),) for when in chain.dates))


def _neighbours_year(dates: Sequence[When], at: int) -> Year | None:
    before = next((dates[n] for n in range(at - 1, -1, -1) if dates[n].year and dates[n].part), None)
    if before and before.year_first:
        return before.year
    after = next((dates[n] for n in range(at + 1, len(dates)) if dates[n].year), None)
    return (after or before or When()).year


def _in_order(item: tuple[When, ...], years: Sequence[Year | None], calendar: Calendar) -> tuple[When, ...]:
    """A range such as "November to February 2024" starts in the year before."""
    dated = [replace(when, year=year) for when, year in zip(item, years, strict=True)]
    first, last = dated[0].days(calendar), dated[-1].days(calendar)
    if first and last and first.start > last.start:
        if item[-1].lacks_year and dated[-1].year:
            dated[-1] = replace(dated[-1], year=dated[-1].year.shifted(1))
        elif item[0].lacks_year and dated[0].year:
            dated[0] = replace(dated[0], year=dated[0].year.shifted(-1))
    return tuple(dated)


@dataclass(frozen=True, slots=True)
class Bound:
    kind: str | None
    start: int
    end: int
    """The wording runs from `start` to `end`, the dates included."""

    @property
    def is_open(self) -> bool:
        return self.kind not in (None, "about", "except")

    def applied(self, span: DateRange) -> DateRange:
        match self.kind:
            case "before":
                return DateRange(end=span.start)
            case "after":
                return DateRange(span.end)
            case "since":
                return DateRange(span.start)
            case "until" | "deadline":
                return DateRange(end=span.end)
            case _:
                return span


def bound_of(chain: Chain, text: str) -> Bound:
    before = ends_with(_BEFORE, text, chain.start, _LOOK_BACK)
    after = compiled(_AFTER).match(text, chain.end)
    opener, closer = before and before.lastgroup, after and after.lastgroup
    kind = opener if opener in ("as_of", "except") else closer or opener
    if kind in ("since", "until") and len(chain.items[-1]) > 1 and not closer:
        kind = None  # "Since 2022 until 2024" has both its ends.
    return Bound(kind or None, before.start() if before else chain.start, after.end() if after else chain.end)


@dataclass(frozen=True, slots=True)
class Phrase:
    bound: Bound
    spans: tuple[DateRange, ...]
    """Empty if it only lends its year to another phrase."""
    every_year: bool = False
    place: tuple[int, int] = (0, 0)
    """Where its dates stand, without the words around them."""
    ends: tuple[DateRange, ...] = ()
    """Each of its dates by itself, so that a range has two."""


def find_phrases(text: str, clock: Clock, one_date: bool, has_latest: bool) -> tuple[list[Phrase], list[When]]:
    """With `one_date`, a part without a year is the last such. Also gives the steps back from "the latest"."""
    found = _leftmost_longest([*written_dates(text, clock.today.year), *relative_dates(text, clock)])
    if not found:
        return [], []
    dates = with_years(_outside_titles(found[:_MOST_DATES], text), text, "(?:of|in|for|during)(?: the)?")
    steps = [when for when in dates if when.step and not when.part] if has_latest else []
    dates = [when for when in dates if when not in steps]
    chains = [sharing_years(chain, clock.calendar) for chain in chained(_anchored(dates, clock), text)]
    bounds = [bound_of(chain, text) for chain in chains]
    lenders = {at: _lender(chain, chains, bounds) for at, chain in enumerate(chains) if chain.dates[0].lacks_year}
    phrases = []
    for at, (chain, bound) in enumerate(zip(chains, bounds, strict=True)):
        if lender := lenders.get(at):
            chain = sharing_years(chain, clock.calendar, lender.dates[-1].year)
        # In "2024, except the first quarter", the year is asked about too.
        borrowers = [bounds[n].kind for n, lender in lenders.items() if lender == chain]
        if borrowers and "except" not in borrowers and len(chain.dates) == 1 and chain.dates[0].is_year:
            phrases.append(Phrase(bound, ()))
        elif (phrase := _resolved(chain, bound, clock, one_date)).spans:
            ends = tuple(filter(None, (when.days(clock.calendar) for when in chain.dates)))
            phrases.append(replace(phrase, place=(chain.start, chain.end), ends=ends))
    return phrases, steps


def _leftmost_longest(found: Iterable[When]) -> list[When]:
    kept: list[When] = []
    for when in sorted(found, key=lambda when: (when.start, -when.end)):
        if not kept or when.start >= kept[-1].end:
            kept.append(when)
    return kept


def _outside_titles(dates: Sequence[When], text: str) -> list[When]:
    """A date in a quoted title or an identifier belongs to that, unless it is all that the quotes hold."""
    titles = [title.span() for title in compiled(_TITLE).finditer(text)]

    def is_title(start: int, end: int) -> bool:
        dated = sum(when.end - when.start for when in dates if start <= when.start < end)
        return text[start] != '"' or end - start - dated > len('" of "')

    return [
        when for when in dates if not any(start <= when.start < end and is_title(start, end) for start, end in titles)
    ]


def _anchored(dates: Sequence[When], clock: Clock) -> list[When]:
    """In "Q3 2024 and the previous quarter", the step is taken from Q3."""
    if not any(when.step for when in dates):
        return list(dates)
    anchor = next((span for when in dates if not when.step and (span := when.days(clock.calendar))), None)

    def moved(when: When) -> When:
        if not (anchor and when.step) or when.part:
            return when
        unit, count = when.step
        months = count * MONTHS_IN.get(unit, 0)
        try:
            if unit in ("year", "decade"):
                span = DateRange(add_months(anchor.start, months), add_months(anchor.last, months + 1))
            else:
                span = clock.step(unit, count, anchor.start if count < 0 else anchor.last)
        except (ValueError, OverflowError):
            return when
        return replace(when, year=None, span=span)

    return [moved(when) for when in dates]


def _lender(chain: Chain, chains: Sequence[Chain], bounds: Sequence[Bound]) -> Chain | None:
    """The nearest phrase with a year, as in "In 2024, how did Q3 go?"."""
    dated = [other for other, bound in zip(chains, bounds, strict=True) if _lends(other, bound)]
    return min(dated, key=lambda other: abs(other.start - chain.start), default=None)


def _lends(chain: Chain, bound: Bound) -> bool:
    last = chain.dates[-1]
    return bool(last.year) and not (last.is_year and (bound.is_open or len(chain.dates) > 1))


def _resolved(chain: Chain, bound: Bound, clock: Clock, one_date: bool) -> Phrase:
    if not chain.dates[0].lacks_year:
        return Phrase(bound, _bounded(_spans(chain, clock), bound))
    years: Iterable[Year] = map(clock.year_from_now, _EVERY_YEAR)
    each_year = [spans for year in years if (spans := _spans(sharing_years(chain, clock.calendar, year), clock))]
    if one_date or bound.is_open or not all(when.lacks_year for when in chain.dates):
        begun = [spans for spans in each_year if min(spans).start < clock.today + DAY]
        return Phrase(bound, _bounded(begun[-1] if begun else [], bound))
    return Phrase(bound, tuple(span for spans in each_year for span in spans), every_year=True)


def _spans(chain: Chain, clock: Clock) -> list[DateRange]:
    """A day that does not exist, such as 30 February, stands for its month."""
    spans = []
    for item in chain.items:
        ends = [when.days(clock.calendar) or _whole_month(when).days(clock.calendar) for when in item]
        if known := [span for span in ends if span]:
            spans.append(DateRange(min(span.start for span in known), max(span.end for span in known)))
    return spans


def _whole_month(when: When) -> When:
    return replace(when, part=replace(when.part, day=None)) if when.part else when


def _bounded(spans: Sequence[DateRange], bound: Bound) -> tuple[DateRange, ...]:
    return tuple(span for span in map(bound.applied, spans) if span.start < span.end)
