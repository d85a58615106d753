"""The times that a text names, and what each says of the stretch or the day that a figure covers."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from eragraph.partition_server.figures.amounts import GAP, WORDS, phrases
from eragraph.shared.api.figures import AT_A_DATE, StatedTime
from eragraph.shared.dates import PROSE, find_written
from eragraph.shared.language import month_names

QUARTER, PART, DAY, YEAR, EARLIER = "quarter", "part", "day", "year", "earlier"
UNSAID = StatedTime()

_KINDS = (EARLIER, PART, QUARTER, DAY, YEAR)
_EDGE = r"(?:(?<![a-z\d])|(?![a-z\d]))"
_MONTHS, _SHORT_MONTHS = ("|".join(month_names(line)).replace("|may", "") for line in ("english", "english short"))
_NAMED_DAY = (
    rf"(?:\d\d?(?:st|nd|rd|th)? )?(?:{_MONTHS}|(?:{_SHORT_MONTHS})\.?(?= \d)"
    r"|may(?= \d|,|$)|(?:(?<=in |of )|(?<=for ))may)"
    r"(?: \d\d?(?:st|nd|rd|th)?(?![\d%]|[.,]\d| ?(?:per|[mb]illion)))?(?:,(?= \d{4}))?"
)
_SPELLED = WORDS | {DAY: f"{_NAMED_DAY}|{WORDS[DAY]}"}
_TIME = re.compile(
    rf"{_EDGE}(?:(?P<basis>{WORDS['yearly_basis']})|(?P<sequential>{WORDS['sequential']})|"
    rf"{'|'.join(f'(?P<{kind}>{_SPELLED[kind]})' for kind in _KINDS)}){_EDGE}"
)
_SAME_TIME = re.compile(r"(?: of| in| ended)?(?: the| our)?(?: fiscal)?[ -]?")
_AGAINST = re.compile(rf"{phrases('against', 'against_time')}(?: in)?(?: the)?(?: same)? ?$")
_NOT_PROSE = re.compile(r"https?://\S+|\bv?\d+(?:\.\d+){2,}(?<!\.\d{3})\b|\[\d+\]|第 ?\d+ ?[期条章节届次号]")


@dataclass(frozen=True, slots=True)
class Time:
    start: int
    end: int
    kind: str
    text: str


def read_times(text: str) -> tuple[str, list[Time]]:
    """The text with its times hidden, and those of them that say when a figure holds."""
    lower, found, hidden = text.lower(), list[Time](), list(text)
    compared_until = -1
    for match in _TIME.finditer(lower):
        start, end, kind = *match.span(), match.lastgroup or ""
        if kind == "sequential":
            # It makes another measure, so it stays, in one spelling that fits where any other stood.
            hidden[start:end] = ("qoq" if match[0].isascii() else match[0]).ljust(end - start)
            continue
        against = _AGAINST.search(lower, max(0, start - 30), start)
        if against or (compared_until >= 0 and _SAME_TIME.fullmatch(lower, compared_until, start)):
            start, compared_until = against.start() if against else compared_until, end
        elif kind != "basis" and found and _SAME_TIME.fullmatch(lower, found[-1].end, start):
            before = found.pop()
            start = before.start
            found.append(Time(start, end, min(before.kind, kind, key=_KINDS.index), lower[start:end]))
        elif kind != "basis":
            found.append(Time(start, end, kind, match[0]))
        hidden[start:end] = GAP * (end - start)
    return _NOT_PROSE.sub(lambda match: GAP * len(match[0]), "".join(hidden)), found


_LENGTHS = {
    9: re.compile(r"(?:nine|\b9)[ -]month|first three q|(?:3[69]|40|thirty-nine)[ -]week|前[三3]季"),
    6: re.compile(r"(?:six|\b6)[ -]month|first[ -]half|half[ -]year|h1|(?:2[4-8]|twenty-six)[ -]week|上半年|半年度"),
}
_LEADS_TO_A_TIME = re.compile(rf"\b(?:as (?:of|at)|at|for(?: the)?|in)\b[ /]*(?={GAP})", re.IGNORECASE)
_YEAR_ENDED = re.compile(r"(?:years?|twelve months|12 months|(?:5[23]|fifty-t\w+)[ -]weeks?(?: period)?) end(?:ed|ing)")


@lru_cache(maxsize=1 << 12)
def stated_time(kind: str, text: str) -> StatedTime | None:
    """None for a time that cannot be placed."""
    months = {QUARTER: 3, YEAR: 12, DAY: AT_A_DATE}.get(kind)
    if kind == PART:
        months = next((length for length, pattern in _LENGTHS.items() if pattern.search(text)), None)
    if months is None:
        return None
    dates = [when.month_first() for when in find_written(text, PROSE)]
    parts = [when.part for when in dates if when.part and when.part.exists]
    year = next((when.year.number for when in dates if when.year), 0)
    number = next((part.number for part in parts if part.unit == "quarter" and kind == QUARTER), 0)
    month, day = next(((part.number, part.day or 0) for part in parts if part.unit == "month"), (0, 0))
    if _YEAR_ENDED.search(text):
        # In "year ended June 30, 2016, first quarter", the day is the year's last and not the quarter's.
        months, month, day = (3, 0, 0) if number else (12, month, day)
    elif kind == DAY and not month:
        return StatedTime(AT_A_DATE, year) if re.search("end|[末底]", text) else UNSAID
    elif kind == DAY and not day and not re.search("[末底]", text):
        months = 1
    return StatedTime(months, year, 0 if month else number, month, day)


@lru_cache(maxsize=1 << 12)
def heading_time(heading: str) -> tuple[str, StatedTime | None]:
    """A heading without its times, and what they say together. Of two years, the first is meant."""
    hidden, times = read_times(heading)
    hidden = _LEADS_TO_A_TIME.sub("", hidden)
    if not times:
        return hidden, StatedTime(12) if re.fullmatch(r"(?:fiscal |full )?years?", heading.lower()) else UNSAID
    time = stated_time(min((time.kind for time in times), key=_KINDS.index), " ".join(time.text for time in times))
    if time and re.fullmatch(r"\d{4}", "".join(time.text for time in times)) and "year" not in heading.lower():
        # A year's number alone may stand under "Three months ended June 30".
        time = replace(time, months=None)
    return hidden, time


def filled_in(time: StatedTime, outer: StatedTime | None) -> StatedTime:
    """What a heading leaves unsaid is taken from one above it."""
    if outer is None:
        return time
    if time.month:
        is_length = outer.months and (outer.month == time.month or not (outer.month or outer.year))
        months = outer.months if is_length and time.months in (AT_A_DATE, 1) else time.months
        return replace(time, months=months, year=time.year or outer.year)
    if time.quarter or (time.months and time.months != outer.months):
        return replace(time, year=time.year or outer.year)
    return replace(outer, year=time.year or outer.year, months=time.months if outer.months is None else outer.months)
