"""The times that a text names, and what each says of the stretch or the day that a figure covers."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from eragraph.partition_server.figures.amounts import GAP, WORDS, phrases
from eragraph.shared.api.figures import AT_A_DATE, StatedTime

QUARTER, PART, DAY, YEAR, EARLIER = "quarter", "part", "day", "year", "earlier"
UNSAID = StatedTime()

_KINDS = (EARLIER, PART, QUARTER, DAY, YEAR)
_EDGE = r"(?:(?<![a-z\d])|(?![a-z\d]))"
_TIME = re.compile(
    rf"{_EDGE}(?:(?P<basis>{WORDS['yearly_basis']})|(?P<sequential>{WORDS['sequential']})|"
    rf"{'|'.join(f'(?P<{kind}>{WORDS[kind]})' for kind in _KINDS)}){_EDGE}"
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


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATES = (
    re.compile(
        rf"(?:\b(?P<before>\d\d?)\w{{0,2}} )?\b(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?(?: (?P<day>\d\d?)(?!\d))?"
    ),
    re.compile(r"\d{4}[-/](?P<month>\d\d)(?:[-/](?P<day>\d\d))?(?!\d)"),
    re.compile(r"(?P<month>\d\d?)/(?P<day>\d\d?)/\d\d"),
    re.compile(r"(?P<month>\d\d?) ?月份?(?: ?(?P<day>\d\d?))?"),
)
_YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)(?!\d)|(?:fy|cy|fiscal(?: year)?|\dq|q\d ?'|/\d\d?/) ?'?(\d\d)(?!\d)")
_QUARTER = re.compile(
    r"(?<![a-z])q([1-4])(?!\d)|\b([1-4])(?:q|(?:st|nd|rd|th) q)|(first|second|third|fourth)[ -](?:fiscal )?q"
    r"|(?<!前)([一二三四1-4])季"
)
_ORDINALS = dict(zip(("first", "second", "third", "fourth", *"一二三四1234"), (1, 2, 3, 4) * 3, strict=True))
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
    named, quarter = _YEAR.search(text), _QUARTER.search(text)
    year = int(named[1] or f"20{named[2]}") if named else 0
    number = _ORDINALS["".join(quarter.groups(""))] if quarter and kind == QUARTER else 0
    month, day = _month_and_day(text)
    if _YEAR_ENDED.search(text):
        # In "year ended June 30, 2016, first quarter", the day is the year's last and not the quarter's.
        months, month, day = (3, 0, 0) if number else (12, month, day)
    elif kind == DAY and not month:
        return StatedTime(AT_A_DATE, year) if re.search("end|[末底]", text) else UNSAID
    elif kind == DAY and not day and not re.search("[末底]", text):
        months = 1
    return StatedTime(months, year, 0 if month else number, month, day)


def _month_and_day(text: str) -> tuple[int, int]:
    found = next(filter(None, (pattern.search(text) for pattern in _DATES)), None)
    if not found:
        return 0, 0
    month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"]) + 1
    day = int(found["day"] or found.groupdict().get("before") or 0)
    month, day = (day, month) if month > 12 else (month, day)
    return (month, day) if 1 <= month <= 12 and day <= 31 else (0, 0)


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
