"""The dated phrases of a question: dates that belong together, the words that open their ends, and their days."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from eragraph.federator.query.timescope.relative import Clock, relative_dates
from eragraph.federator.query.timescope.words import EDGE, any_of, compiled, ends_with
from eragraph.federator.query.timescope.written import written_dates
from eragraph.shared.dates import MONTHS_IN, When, Year, with_years
from eragraph.shared.periods import Calendar, DateRange, add_months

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


_Item = tuple[When, ...]
"""One date, or the two ends of a range."""


@dataclass(frozen=True, slots=True)
class Phrase:
    items: tuple[_Item, ...]
    kind: str | None
    """What the words around its dates make of them, such as "since"."""
    wording: tuple[int, int]
    """Where it stands with those words."""
    spans: tuple[DateRange, ...] = ()
    """Empty if it only lends its year to another phrase."""
    every_year: bool = False
    ends: tuple[DateRange, ...] = ()
    """Each of its dates by itself, so that a range has two."""

    @property
    def dates(self) -> list[When]:
        return [when for item in self.items for when in item]

    @property
    def place(self) -> tuple[int, int]:
        return self.items[0][0].start, self.items[-1][-1].end

    @property
    def is_open(self) -> bool:
        return self.kind not in (None, "about", "except")


def find_phrases(text: str, clock: Clock, one_date: bool, has_latest: bool) -> tuple[list[Phrase], list[When]]:
    """With `one_date`, a part without a year is the last such. Also gives the steps back from "the latest"."""
    found: list[When] = []
    either = (*written_dates(text, clock.today.year), *relative_dates(text, clock))
    for when in sorted(either, key=lambda when: (when.start, -when.end)):
        if not found or when.start >= found[-1].end:
            found.append(when)
    if not found:
        return [], []
    dates = with_years(_outside_titles(found[:_MOST_DATES], text), text, "(?:of|in|for|during)(?: the)?")
    steps = [when for when in dates if when.step and not when.part] if has_latest else []
    lists = _lists(_anchored([when for when in dates if when not in steps], clock), text)
    worded = [_sharing_years(_worded(_repeating_part(items, text), text), clock.calendar) for items in lists]
    lenders = {phrase: _lender(phrase, worded) for phrase in worded if phrase.dates[0].lacks_year}
    phrases = []
    for phrase in worded:
        # In "2024, except the first quarter", the year is asked about too.
        borrowers = [other.kind for other, lender in lenders.items() if lender is phrase]
        if borrowers and "except" not in borrowers and phrase.dates[0].is_year and not phrase.dates[1:]:
            phrases.append(phrase)
            continue
        if lenders and (lender := lenders.get(phrase)):
            phrase = _sharing_years(phrase, clock.calendar, lender.dates[-1].year)
        if (phrase := _resolved(phrase, clock, one_date)).spans:
            phrases.append(phrase)
    return phrases, steps


def _lists(dates: Iterable[When], text: str) -> list[list[_Item]]:
    lists: list[list[_Item]] = []
    for when in dates:
        last = lists[-1][-1] if lists else ()
        if last and _makes_range(last, when, text):
            lists[-1][-1] = (last[0], when)
        elif last and compiled(_ALSO).fullmatch(text, last[-1].end, when.start):
            lists[-1].append((when,))
        else:
            lists.append([(when,)])
    return lists


def _makes_range(item: _Item, when: When, text: str) -> bool:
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


def _repeating_part(items: list[_Item], text: str) -> list[_Item]:
    """In "Q3 of 2022 and 2023" there are two third quarters."""
    first = items[0][0]
    is_list = items[1:] and not any(item[1:] for item in items) and all(when.is_year for (when,) in items[1:])
    if not (
        is_list and first.year and re.search(r" (?:of|in) (?:f|c|last|this|'?\d\d)", text[first.start : first.end])
    ):
        return items
    is_whole_year = re.match(r",? and (?:for |in )?(?:the )?full", text[first.end :])
    return items if is_whole_year else [(replace(when, part=first.part),) for (when,) in items]


def _worded(items: Sequence[_Item], text: str) -> Phrase:
    start, end = items[0][0].start, items[-1][-1].end
    before, after = ends_with(_BEFORE, text, start, _LOOK_BACK), compiled(_AFTER).match(text, end)
    opener, closer = before and before.lastgroup, after and after.lastgroup
    kind = opener if opener in ("as_of", "except") else closer or opener
    if kind in ("since", "until") and len(items[-1]) > 1 and not closer:
        kind = None  # "Since 2022 until 2024" has both its ends.
    return Phrase(tuple(items), kind, (before.start() if before else start, after.end() if after else end))


def _sharing_years(phrase: Phrase, calendar: Calendar, otherwise: Year | None = None) -> Phrase:
    """Give each date without a year that of its neighbour, as in "Q1, Q2 and Q4 of 2024"."""
    dates = phrase.dates
    if not any(when.lacks_year for when in dates):
        return phrase
    years = (_neighbours_year(dates, n) or otherwise if when.lacks_year else when.year for n, when in enumerate(dates))
    return replace(phrase, items=tuple(_in_order(item, [next(years) for _ in item], calendar) for item in phrase.items))


def _neighbours_year(dates: Sequence[When], at: int) -> Year | None:
    before = next((dates[n] for n in range(at - 1, -1, -1) if dates[n].year and dates[n].part), None)
    if before and before.year_first:
        return before.year
    after = next((dates[n] for n in range(at + 1, len(dates)) if dates[n].year), None)
    return (after or before or When()).year


def _in_order(item: _Item, years: Sequence[Year | None], calendar: Calendar) -> _Item:
    """A range such as "November to February 2024" starts in the year before."""
    dated = [replace(when, year=year) for when, year in zip(item, years, strict=True)]
    first, last = (when.days(calendar) for when in dated) if dated[1:] else (None, None)
    if first and last and first.start > last.start:
        if item[-1].lacks_year and dated[-1].year:
            dated[-1] = replace(dated[-1], year=dated[-1].year.shifted(1))
        elif item[0].lacks_year and dated[0].year:
            dated[0] = replace(dated[0], year=dated[0].year.shifted(-1))
    return tuple(dated)


def _outside_titles(dates: list[When], text: str) -> list[When]:
    """A date in a quoted title or an identifier belongs to that, unless it is all that the quotes hold."""
    for title in compiled(_TITLE).finditer(text):
        within = [when for when in dates if title.start() <= when.start < title.end()]
        if title[0][0] != '"' or len(title[0]) - sum(when.end - when.start for when in within) > len('" of "'):
            dates = [when for when in dates if when not in within]
    return dates


def _anchored(dates: Sequence[When], clock: Clock) -> Iterator[When]:
    """In "Q3 2024 and the previous quarter", the step is taken from Q3."""
    for when in dates:
        anchors = (span for other in dates if not other.step and (span := other.days(clock.calendar)))
        if when.step and not when.part and (anchor := next(anchors, None)):
            unit, count = when.step
            with suppress(ValueError, OverflowError):
                if unit in ("year", "decade"):
                    months = count * MONTHS_IN[unit]
                    span = DateRange(add_months(anchor.start, months), add_months(anchor.last, months + 1))
                else:
                    span = clock.step(unit, count, anchor.start if count < 0 else anchor.last)
                when = replace(when, year=None, span=span)
        yield when


def _lender(phrase: Phrase, phrases: Sequence[Phrase]) -> Phrase | None:
    """The nearest with a year, as in "In 2024, how did Q3 go?". "Since 2020" and "2020 to 2022" have no one year."""
    dated = (
        one for one in phrases if (last := one.dates[-1]).year and (last.part or not (one.is_open or one.dates[1:]))
    )
    return min(dated, key=lambda other: abs(other.place[0] - phrase.place[0]), default=None)


def _resolved(phrase: Phrase, clock: Clock, one_date: bool) -> Phrase:
    calendar, dates = clock.calendar, phrase.dates
    ends = tuple(filter(None, (when.days(calendar) for when in dates)))
    if not dates[0].lacks_year:
        spans = list(_spans(phrase, calendar))
    else:
        years = (
            list(_spans(_sharing_years(phrase, calendar, clock.year_from_now(n)), calendar)) for n in _EVERY_YEAR[::-1]
        )
        if not (one_date or phrase.is_open) and all(when.lacks_year for when in dates):
            return replace(phrase, spans=tuple(sorted(span for own in years for span in own)), every_year=True)
        spans = next((own for own in years if own and min(own).start <= clock.today), [])
    opened = (_opened(span, phrase.kind) for span in spans)
    return replace(phrase, spans=tuple(span for span in opened if span.start < span.end), ends=ends)


def _spans(phrase: Phrase, calendar: Calendar) -> Iterator[DateRange]:
    """A day that does not exist, such as 30 February, stands for its month."""
    for item in phrase.items:
        ends = (
            when.days(calendar) or replace(when, part=when.part and replace(when.part, day=None)).days(calendar)
            for when in item
        )
        if known := [span for span in ends if span]:
            yield DateRange(min(span.start for span in known), max(span.end for span in known))


def _opened(span: DateRange, kind: str | None) -> DateRange:
    if kind in ("since", "after"):
        return DateRange(span.start if kind == "since" else span.end)
    if kind in ("before", "until", "deadline"):
        return DateRange(end=span.start if kind == "before" else span.end)
    return span
