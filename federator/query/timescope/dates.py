"""A date as a question words it, the days that it covers, and the words and rules by which it is read."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date

from eragraph.shared.language import word_groups
from eragraph.shared.periods import DAY, Calendar, DateRange, add_months

_PLAIN = Calendar()
# Two digits are taken for a year of the last century once they would lie this far ahead.
_YEARS_AHEAD = 30

# The first name of each month is the English one, and those that begin it are its abbreviations.
_MONTHS = tuple(
    f"(?:{'|'.join([english, *(name for name in others if english.startswith(name) and len(name) <= 4)])})"
    for english, *others in word_groups("months").values()
)
_WORDS = word_groups("time_words", __file__) | {"month_name": _MONTHS}
# \b is no use between Chinese and Latin text, so edges are defined by Latin letters and digits alone.
EDGE = r"(?:(?<![a-z\d])|(?![a-z\d]))"
MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12, "decade": 120}
UNITS = ("day", "week", *MONTHS_IN)

_CHINESE_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_FOLDED = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | str.maketrans("‐‑‒–—−〜’‘“”、個兩週後來財現這從與間", "------~''\"\",个两周后来财现这从与间")
    | dict.fromkeys(map(ord, "\t\r\n\u00a0\u2009\u202f\u3000"), ord(" "))
)


@dataclass(frozen=True, slots=True)
class Clock:
    calendar: Calendar
    today: date

    def full_year(self, year: int) -> int:
        if year >= 100:
            return year
        return year + (2000 if 2000 + year < self.today.year + _YEARS_AHEAD else 1900)

    def step(self, unit: str, count: int, origin: date | None = None) -> DateRange:
        """The period that lies `count` units from the one that holds `origin`, or today."""
        origin = origin or self.today
        if unit in MONTHS_IN:
            day = add_months(origin, count * MONTHS_IN[unit])
        else:
            day = origin + count * (7 if unit == "week" else 1) * DAY
        return self.calendar.period_of(day, unit).span

    def year_from_now(self, count: int) -> "Year":
        return Year(self.calendar.fiscal_year_of(self.today) + count, self.today.year + count)


@dataclass(frozen=True, slots=True)
class Year:
    number: int
    """Read in the store's calendar, unless `plain`."""
    for_months: int | None
    """The calendar year of a month or day named with it. None if it was called fiscal: the month then lies inside."""
    plain: bool = False

    def shifted(self, count: int) -> "Year":
        return Year(self.number + count, self.for_months and self.for_months + count, self.plain)


@dataclass(frozen=True, slots=True)
class YearPart:
    """Of a year: `count` units from the one numbered `number`. A "stretch" is a month counted from the year's start."""

    unit: str
    number: int
    count: int = 1
    day: int = 0

    def within(self, year: Year, calendar: Calendar) -> DateRange:
        calendar = _PLAIN if year.plain else calendar
        if self.unit in ("month", "week"):
            return self._in_calendar_year(year, calendar)
        months = MONTHS_IN.get(self.unit, 1)
        start = add_months(calendar.year(year.number).span.start, months * (self.number - 1))
        return DateRange(start, add_months(start, months * self.count))

    def _in_calendar_year(self, year: Year, calendar: Calendar) -> DateRange:
        if self.unit == "week":
            return calendar.week(year.for_months or year.number, self.number).span
        number = year.for_months or year.number - (1 < calendar.fiscal_year_start <= self.number)
        start = date(number, self.number, self.day or 1)
        return DateRange(start, start + DAY if self.day else add_months(start, self.count))


@dataclass(frozen=True, slots=True)
class When:
    """A year, a part of one, both, or else a span that needs neither."""

    year: Year | None = None
    part: YearPart | None = None
    span: DateRange | None = None
    year_first: bool = False
    """As in "2024 Q1", whose year also serves the parts listed after it."""
    of_years: bool = False
    """As in "Q1 of 2023", whose part also serves the years listed after it."""
    step: tuple[str, int] | None = None
    """For "the previous quarter", which counts from another date of the question if it has one."""
    start: int = 0
    end: int = 0

    @property
    def lacks_year(self) -> bool:
        return bool(self.part and not self.year)

    @property
    def is_year(self) -> bool:
        return bool(self.year and not self.part)

    def in_year(self, year: Year | None) -> "When":
        return replace(self, year=year)

    def days(self, calendar: Calendar) -> DateRange | None:
        """None without a year, and for a date that does not exist."""
        if not self.year:
            return self.span
        try:
            return (self.part or YearPart("year", 1)).within(self.year, calendar)
        except (ValueError, OverflowError):
            return None


def stepped(unit: str, count: int, clock: Clock) -> When:
    """Such as last quarter, or two years ago."""
    if unit == "decade":
        unit, count = "year", 10 * count
    return When(clock.year_from_now(count)) if unit == "year" else When(span=clock.step(unit, count))


def last_whole(unit: str, count: int, clock: Clock) -> When:
    """The whole ones before the current one. Days are so short that today is wanted too."""
    if unit in ("day", "decade"):
        return trailing(unit, count, clock)
    return When(span=DateRange(clock.step(unit, -max(count, 1)).start, clock.step(unit, 0).start))


def trailing(unit: str, count: int, clock: Clock) -> When:
    """That long up to today, from the start of a period."""
    if unit == "quarter":
        return last_whole(unit, count, clock)
    if unit in ("year", "decade"):
        start = add_months(clock.step("quarter", 0).start, -count * MONTHS_IN[unit])
    elif unit == "half":
        start = add_months(clock.today, -count * MONTHS_IN[unit])
    else:
        start = clock.step(unit, -count).start
    return When(span=DateRange(start, clock.today + DAY))


def coming(unit: str, count: int, clock: Clock) -> When:
    if unit == "decade":
        unit, count = "year", 10 * count
    return When(span=DateRange(clock.today + DAY, max(clock.step(unit, count).end, clock.today + 2 * DAY)))


def so_far(unit: str, clock: Clock) -> When:
    return When(span=DateRange(clock.step(unit, 0).start, clock.today + DAY))


Read = Callable[[re.Match[str], Clock], When | None]


def fold(text: str) -> str:
    """Lower case, with one spelling for each digit and mark. Every character keeps its position."""
    return "".join(character.lower()[0] for character in text.translate(_FOLDED))


def any_of(*names: str) -> str:
    words = sorted((word for name in names for word in _WORDS[name]), key=len, reverse=True)
    return f"(?:{'|'.join(words)})"


def whole(pattern: str) -> re.Pattern[str]:
    """A pattern that neither starts nor ends inside a word."""
    return re.compile(f"{EDGE}(?:{pattern}){EDGE}", re.ASCII)


def place_in(name: str, word: str) -> int:
    """Counted from 1; 0 if it is not there."""
    return next((place for place, known in enumerate(_WORDS[name], 1) if re.fullmatch(known, word)), 0)


def unit_of(word: str) -> str | None:
    return next((unit for unit in UNITS if place_in(unit, word)), None)


def number_of(word: str) -> int:
    """Of "3", "3rd", "three", "third", "二十三" or "二〇二三"."""
    if digits := re.match(r"[0-9]+", word):
        return int(digits[0])
    if "十" in word:
        tens, _, ones = word.partition("十")
        return 10 * _CHINESE_DIGITS.get(tens, 1) + _CHINESE_DIGITS.get(ones, 0)
    if word[0] in _CHINESE_DIGITS:
        return int("".join(str(_CHINESE_DIGITS[digit]) for digit in word))
    return place_in("cardinal", word) or place_in("ordinal", word)


@dataclass(frozen=True, slots=True)
class Rules:
    entries: list[tuple[re.Pattern[str], Read]] = field(default_factory=list)

    def reads(self, *patterns: str) -> Callable[[Read], Read]:
        def add(read: Read) -> Read:
            self.entries.extend((whole(pattern), read) for pattern in patterns)
            return read

        return add

    def find(self, text: str, clock: Clock) -> Iterator[When]:
        for pattern, read in self.entries:
            for match in pattern.finditer(text):
                try:
                    when = read(match, clock)
                except (ValueError, OverflowError):
                    continue  # It lies outside the years 1 to 9999.
                if when:
                    yield replace(when, start=match.start(), end=match.end())


def leftmost_longest(found: Iterable[When]) -> list[When]:
    kept: list[When] = []
    for when in sorted(found, key=lambda when: (when.start, -when.end)):
        if not kept or when.start >= kept[-1].end:
            kept.append(when)
    return kept


def season(match: re.Match[str], clock: Clock) -> When:
    return When(part=YearPart("month", 3 * place_in("season", match["season"]), 3))
