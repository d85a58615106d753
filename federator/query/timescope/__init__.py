"""The time scope of a question, in English or Chinese, from its dated phrases and other cues."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from datetime import date
from math import ceil

from eragraph.federator.query.timescope.phrases import Phrase, find_phrases
from eragraph.federator.query.timescope.relative import Clock
from eragraph.federator.query.timescope.words import (
    COUNT,
    UNIT,
    any_of,
    compiled,
    count_of,
    ends_with,
    find,
    find_words,
    has_cue,
    unit_of,
)
from eragraph.federator.search.targets import blanked
from eragraph.shared.dates import CHINESE_COUNT, MONTH, fold
from eragraph.shared.periods import Calendar, DateRange, merged

_PLAIN = str.maketrans("\t\r\n—〜‘“”、個兩週後來財現這從與間", '   -~\'"",个两周后来财现这从与间')
_LATEST = (
    rf"(?:(?P<m>{COUNT}) )?{any_of('latest')}"
    rf"(?: ?(?P<n>{COUNT}|{CHINESE_COUNT})(?=[ 个期份次篇季年月周])[个份次篇]?)?"
    rf"(?: ?(?:(?:fiscal|full|reported|reporting|quarterly|available) )?(?:(?P<unit>{UNIT})|periods?|期)(?!-))?",
    rf"(?P<m>)(?P<unit>)(?:last|上(?=一期))(?: (?P<n>{COUNT}))?(?=(?: quarterly| annual)? {any_of('report')}\b|一期)",
    r"(?P<m>)最近的?(?P<n>一)个?(?P<unit>季度)",
)
# Labels such as Q2 and FY24, and words such as "last year", are never part of a name or a topic.
_CALENDAR_DATE = r"(?!.*(?:[qh]\d|\d[qh]|fy|fiscal|quarter|half|[季财])).*\d{4}.*"
_ARTICLE_BEFORE = r"\b(?i:the|an?|our) (?:[A-Z]\S* )*$"
_NAME_BEFORE = r"[a-z,] (?!(?:From|In|Since|Between)\b)[A-Z][\w.]*[a-z] $"
_NOUN_AFTER = rf" (?!(?:and|or|to|in|of|for|with)\b)(?!(?:\w+ ){{0,3}}{any_of('dated_document')}\b)[a-z]"
_LOOKS_BACK = r"\b(?:compared? (?:to|with)|than|versus) (?:\w+ ){1,3}(?:ago|earlier)"
_MONTH_AND_NUMBER = rf"\b(?:{MONTH})\.? \d"
_YEAR_ENDED = r"(?:year|twelve months|5[23] weeks) end(?:ed|ing) (?:on )?(\w+\.? \w+,? \d{4})"
_YEAR_END = r"\b(?:end|close) of (?:fiscal |fy ?)?'?\d+\b(?![ -]?[qh]\d|-)|year[ -]end|年[底末]"
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "quarter": 90, "half": 180, "year": 360, "decade": 3600}


@dataclass(frozen=True, slots=True)
class TimeScope:
    spans: tuple[DateRange, ...] = ()
    """In order and without overlap. None means any time."""
    latest: int = 0
    """How many of the newest periods are asked for, within the spans if there are any."""
    state: bool = False
    """It asks what held at the end of the spans, or else today."""
    each: bool = False
    """It asks about each period in its own right."""
    forecast: bool = False
    """It asks about plans or expectations."""
    every_year: bool = False
    """It names a part of a year but no year, so the spans are that part of every year."""
    rest: str = ""
    """The question, of the same length, with spaces in place of its time expressions, but for those of `near`."""
    undated: str = ""
    """Likewise, but words such as "latest" and "each quarter" are still there."""
    dateless: str = ""
    """As `rest`, and without the dates of `near` either."""
    near: tuple[DateRange, ...] = ()
    """Dates that may be part of a name, as in "the 2024 edition"."""
    ends: tuple[DateRange, DateRange] | None = None
    """The first and the last of the dates, if it has several."""
    is_calendar_date: bool = False
    """Its dates are years, months or days in figures, which a text of any time may state."""
    year_end: bool = False
    compared: bool = False
    names_days: bool = False
    """It names a month with a day or a year, or says "calendar", so that no fiscal calendar applies."""
    is_fiscal: bool = False
    is_future: bool = False
    """It is in the future tense, so that its dates are those of something that was announced."""
    year_ended: date | None = None
    """The day in "the year ended 30 June 2023"."""


def read_time(
    question: str, calendar: Calendar, today: date, subject_ends: Callable[[], Container[int]] = tuple
) -> TimeScope:
    """`subject_ends` gives the places where a subject's name ends. A year that follows one is no part of it."""
    text, clock = fold(question.translate(_PLAIN)), Clock(calendar, today)
    in_force, forecast = find_words("in_force", text), bool(find_words("forecast", text))
    newest = [match for pattern in _LATEST for match in find(pattern, text)] if has_cue("latest", text) else []
    phrases, steps = find_phrases(text, clock, bool(in_force), bool(newest))
    if forecast:
        phrases = _without_foretold(phrases)
    # In "How do rents compare with a year ago?", that is what today's documents look back to.
    if len(phrases) == 1 and not newest and ends_with(_LOOKS_BACK, text, phrases[0].place[1], 60):
        phrases = []
    named = [phrase for phrase in phrases if _may_be_a_name(phrase, question, text)]
    named = [phrase for phrase in named if phrase.place[0] - 1 not in subject_ends()]
    phrases = [phrase for phrase in phrases if phrase not in named]
    dated = [phrase.wording for phrase in phrases] + [(step.start, step.end) for step in steps]
    undated = blanked(text, dated)
    newest = [match for match in newest if undated[match.start()] != " "]
    now, each = find_words("now", undated), find_words("each", undated)

    excepted = [span for phrase in phrases if phrase.kind == "except" for span in phrase.spans]
    phrases = [phrase for phrase in phrases if phrase.kind != "except"]
    spans = _outside(_combined(phrases) or (DateRange(),), excepted) if excepted else _combined(phrases)
    latest = max((_periods_in(match, calendar) for match in newest), default=0)
    every_year = any(phrase.every_year for phrase in phrases)
    as_of = bool(in_force) or any(phrase.kind == "as_of" for phrase in phrases)
    state = as_of or (bool(now) and all(span.end > today for span in spans))
    compared = bool(find_words("comparison", undated) or re.search(r"vs(?<!\wvs)\b|versus|compared", text))
    history = find(any_of("history"), undated) if compared else []
    if latest and steps:
        latest += max(_periods(abs(step.step[1]), step.step[0], calendar) for step in steps if step.step)
    if history and (latest or now or spans) and not every_year:
        # Set against earlier periods, a date is only where the scope ends.
        spans, latest, state = (DateRange(end=spans[-1].end),) if spans else (), 0, False
    elif compared and spans and (latest or now) and not every_year and not state:
        spans, latest = (DateRange(spans[0].start),), 0
    elif len(spans) > 1 or each:
        state = False

    # A deadline is as much the topic as the scope: "net zero by 2030".
    deadlines = {phrase.wording for phrase in phrases if phrase.kind == "deadline"}
    cues = [match.span() for match in (*newest, *now, *each, *history, *in_force)]
    without_dates = blanked(question, (place for place in dated if place not in deadlines))
    rest = blanked(without_dates, cues)
    ends = sorted({end for phrase in phrases for end in phrase.ends if not every_year})
    has_digit = bool(re.search(r"\d", text))
    return TimeScope(
        spans=spans,
        latest=latest,
        state=state,
        each=bool(each or history),
        forecast=forecast,
        every_year=every_year,
        rest=rest,
        undated=without_dates,
        dateless=blanked(rest, (phrase.place for phrase in named)),
        near=_combined(named),
        ends=(ends[0], ends[-1]) if len(ends) > 1 else None,
        is_calendar_date=bool(phrases) and all(p.spans and _is_calendar_date(p, text) for p in phrases),
        year_end=has_cue("end", text) and bool(re.search(_YEAR_END, text)),
        compared=compared,
        names_days="calendar" in text or (has_digit and bool(re.search(_MONTH_AND_NUMBER, text))),
        is_fiscal=has_digit and bool(re.search(r"\bfy ?'?\d|\bfiscal (?:year )?\d", text)),
        is_future=bool(find_words("future", text)),
        year_ended=_year_ended(text, clock),
    )


def _year_ended(text: str, clock: Clock) -> date | None:
    ended = re.search(_YEAR_ENDED, text) if has_cue("end", text) else None
    phrases = find_phrases(f"on {ended[1]}", clock, True, False)[0] if ended else []
    return next((span.last for phrase in phrases for span in phrase.spans), None)


def _may_be_a_name(phrase: Phrase, question: str, text: str) -> bool:
    """As in "Falcon 2020" or "the 1995 film", but not "the 2022 annual report"."""
    start, end = phrase.place
    if phrase.kind not in (None, "about") or len(phrase.ends) != 1 or not _is_calendar_date(phrase, text):
        return False
    if text[start:end].isdigit() and re.search(_NAME_BEFORE, question[:start]):
        return True
    return bool(re.search(_ARTICLE_BEFORE, question[:start]) and compiled(_NOUN_AFTER).match(text, end))


def _is_calendar_date(phrase: Phrase, text: str) -> bool:
    return bool(compiled(_CALENDAR_DATE).fullmatch(text, *phrase.place))


def _outside(spans: Sequence[DateRange], excepted: Sequence[DateRange]) -> tuple[DateRange, ...]:
    for gap in excepted:
        sides = DateRange(end=gap.start), DateRange(gap.end)
        spans = [part for span in spans for side in sides if (part := span.intersection(side))]
    return tuple(spans)


def _without_foretold(phrases: Sequence[Phrase]) -> list[Phrase]:
    """In "the guidance for 2025 given in Q3 2024", 2025 is what is asked about and Q3 is where to look."""
    spoken = [span.end for p in phrases if p.kind != "about" and not p.every_year for span in p.spans]
    return [p for p in phrases if not (spoken and p.kind == "about" and p.spans and min(p.spans).end >= max(spoken))]


def _combined(phrases: Sequence[Phrase]) -> tuple[DateRange, ...]:
    """Dates add up, but open ends narrow: "after 2021 and before 2024", "each Q4 since 2022"."""
    opened = [span for phrase in phrases if phrase.is_open and phrase.kind != "as_of" for span in phrase.spans]
    closed = [span for phrase in phrases if not phrase.is_open or phrase.kind == "as_of" for span in phrase.spans]
    if not opened:
        return merged(closed)
    shared = DateRange(max(span.start for span in opened), min(span.end for span in opened))
    if shared.start >= shared.end:
        return merged([*closed, *opened])
    inside = [part for span in closed if (part := span.intersection(shared))]
    narrows = any(phrase.every_year for phrase in phrases) or (len(inside) == len(closed) and inside != closed)
    return merged(inside if narrows and inside else [*closed, shared])


def _periods_in(latest: re.Match[str], calendar: Calendar) -> int:
    return _periods(count_of(latest["n"] or latest["m"] or ""), unit_of(latest["unit"] or "") or calendar.by, calendar)


def _periods(count: int, unit: str, calendar: Calendar) -> int:
    return max(1, ceil(count * _DAYS_IN[unit] / _DAYS_IN[calendar.by]))
