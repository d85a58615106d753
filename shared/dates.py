"""The one grammar of written dates and period labels: in file names, headings, cells, figures and questions.

It says what a spelling would mean. Whether "may" or "2000" is a date where it stands is for the caller to judge.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, lru_cache
from itertools import pairwise

from eragraph.shared.language import month_names, word_groups
from eragraph.shared.periods import DAY, Calendar, DateRange, add_months

# In a file's name or a heading, any marks may part a date, and months are in any language. English and Chinese prose
# has terser dates, and more numbers that are none.
NAME, PROSE, _ANY = "name", "prose", "any"
MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12, "decade": 120}
YEAR = r"(?:1[5-9]|2[01])\d\d"
MONTH = "|".join(month_names("english", "english short"))
NTH = "first|second|third|fourth|1st|2nd|3rd|4th"
FISCAL = r"(?:(?:fiscal|financial|calendar|full) )?"
CHINESE_COUNT = r"(?:\d{1,3}|[一二两三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九])"
CHINESE_NUMBER = rf"(?<![\d.一二两三四五六七八九十]){CHINESE_COUNT}"
_CHINESE_YEAR = rf"(?<!\d){YEAR}|[一二][〇零一二三四五六七八九]{{3}}"
_LAST_SHORT_YEAR = 2068
"""As in POSIX, 69 is 1969."""

_MARKS = str.maketrans("‐‑‒–−’¹²³", "-----'***")
_CHINESE_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_NUMBERS = month_names() | {
    word: number
    for words in ("first second third fourth", "one two three four", "上 下")
    for number, word in enumerate(words.split(), 1)
}
# Y and y are a year of four digits and of two, M and m a month, N its name, D and d a day, F a kind of year, S marks
# and T a time of day. The others are guards. What has been read is written over: with \x01 if it still lacks a
# year, and otherwise with \x00.
_TERMS = {
    "Y": rf"(?<!\d)(?P<year>{YEAR})(?!\d)",
    "y": r"(?P<year>\d\d)(?!\d)",
    "M": r"(?P<month>\d\d?)",
    "m": r"(?P<month>0[1-9]|1[0-2])",
    "D": r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er)?(?!\d)",
    "d": r"(?P<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?(?!\d)",
    "F": r"(?:(?<![a-z])|(?=fy\d))(?P<basis>[fc]y|fiscal(?:[ _-]year)?|financial year"
    r"|calendar(?: year|(?=.\d{4}| '\d| 2\d(?! day))))[ _-]?'?",
    "S": r"[ _.,/'-]{0,3}",
    "T": r"(?: \d\d:\d\d:\d\d(?: [a-z]{3,4}| [+-]\d{4})?)?",
    "A": r"(?<![a-z\d])",
    # A year that follows a month or a quarter is that one's.
    "B": r"(?<!\x01)(?<!\x01[ _.'-])",
    "C": r"(?<!\d)(?<![qh]\d\W)",
    # The numbers in "Q2 10-K", "Q2 13 weeks", "2021_10K", "2021-01-of-12" and "part 03-2021" are no years or months.
    "K": r"(?![ _-]?[kq](?![a-z\d])|[ -](?:month|week|year|day))",
    "E": r"(?!\d|[ _-]?[kqf](?![a-z\d])|[ _-]of[ _-]\d)",
    "P": "".join(f"(?<!\\b{word}[ _.-])" for word in word_groups("version_words")["sections"]),
}
# Each group is tried only on a text that has its cue. Where two spellings overlap, the earlier wins.
_SPELLINGS = (
    (
        r"\d[-/._ ] ?\d|\d{8}",  # 2024-03-15, 15.03.2024, 20240315, 3/15/24
        (PROSE, r"<Y>-<M>-<D>t[\d:]{5,8}z?"),
        (_ANY, r"<Y>(?P<gap>[-/._ ]) ?<M>(?P=gap) ?<D>"),
        (_ANY, r"(?<![\d.])(?P<day>\d\d?)(?P<any_order>[-/._]) ?<M>(?P=any_order) ?<Y>"),
        (_ANY, r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?:\d{4}|\d{6})?(?!\d)"),
        (PROSE, r"(?<!\d)(?P<day>\d\d?)(?P<any_order>/)<M>/<y>"),
    ),
    (
        "<N>",  # 15 March 2024, March 15, Mar-24, March
        (NAME, r"<A>(?<!\d\.)<D><S>(?:of |de )?<N><T><S>(?:de )?<Y>"),
        (PROSE, r"(?:(?<=\bon )|(?<=since |until |after ))<d> <N> <y>(?!:|,? \d{4})"),
        (PROSE, r"<A>(?<!\d{4}[-/])(?<!')<d>(?: of |[ -])?<N>(?!\.? \d\d?(?![\d:])|-\d\d(?!\d))"),
        (_ANY, r"<N><S><D><T><S><Y>"),
        (NAME, r"<Y><S><N><S><D>"),
        (PROSE, r"(?:<A><d>-)?<N>-<y>"),
        (PROSE, r"<N>\.? (?:the )?<d>"),
        (_ANY, "<N>"),
    ),
    (
        r"[qh][ -]?\d|\d[qh]",  # 24Q1, Q1'24, 1Q24, Q1, H2
        # In "2024 Q1 15", the quarter has its year already.
        (_ANY, r"<C>(?:<F>|(?=\d{4}))(?P<year>\d\d|\d{4})[ _./-]{0,3}q(?P<quarter>\d)(?=[ _/-]{1,2}\d\d(?!\d))"),
        (NAME, r"<Y><S>q(?: |(?=[05-9]))(?P<quarter>\d)(?!\d)"),
        (NAME, r"<A>(?P<year>\d\d)q(?P<quarter>[1-4])(?!\d)"),
        (NAME, r"<A>q(?P<quarter>[1-4])[ _'-]{1,2}<y><K>"),
        (NAME, r"<A>(?P<quarter>[1-4])q<S><y><K>"),
        (PROSE, r"<C>(?:<F>|<A>(?<!\d-))(?P<year>\d\d)[-_/.]?f?(?:q(?P<quarter>[1-4])|h(?P<half>[12]))(?!\d)"),
        (PROSE, r"f?(?:q-?(?P<quarter>[1-4])|h(?P<half>[12]))(?:[-/']| (?=[0-3]))<y><K>"),
        (PROSE, r"<A>f?(?:(?P<quarter>[1-4])q|(?P<half>[12])h)(?:(?:[-/']?| (?=[0-3]))<y><K>)?"),
        (NAME, r"<A>(?P<quarter>[1-4])q(?!(?![fc]y|fiscal)[a-z])"),
        (_ANY, rf"(?:f?q|(?<![a-z-])q-)(?P<quarter>[1-4])(?:(?!\d)|(?={YEAR}(?!\d)))"),
        (_ANY, rf"(?<![a-z])h(?P<half>[12])(?:(?!\d)|(?={YEAR}(?!\d)))"),
    ),
    (
        "quarter|qtr|half|halves",  # first quarter, quarter 1, second half
        (_ANY, rf"(?P<quarter>{NTH})[ _-]{FISCAL}(?:quarter|qtr)s?"),
        (_ANY, r"(?:quarter|qtr) ?(?P<quarter>[1-4](?!\d)|(?:one|two|three|four)\b)(?! (?:year|month)s?\b)"),
        (PROSE, rf"(?P<half>first|second|1st|2nd)[ -]{FISCAL}(?:halves|half(?:[ -]year)?)"),
    ),
    (
        r"w(?:k|eek)?<S>\d",  # 2024-W05, week 5
        (NAME, r"<B><Y><S>(?:w|wk|week|kw)<S>(?P<week>\d\d?)(?!\d)"),
        (NAME, r"<A>(?:w|wk|week|kw)<S>(?P<week>\d\d?)<S><Y>(?!<S>\x01)"),
        (PROSE, r"(?:<Y>[- ]?w|week )(?P<week>\d\d?)(?!\d)"),
    ),
    (
        "[年月季期周년]",  # 3月15日, 第一季度, 上半年, 2024年
        (NAME, r"<Y> ?[年년] ?<M> ?[月월] ?<D> ?[日号일]?"),
        (_ANY, rf"(?P<month>{CHINESE_NUMBER}) ?[月월]份?(?: ?(?P<day>{CHINESE_COUNT}) ?[日号]|[初底末]|[上中下]旬)?"),
        (
            _ANY,
            r"(?<![上下这每前近哪同])(?:第 ?)?(?P<quarter>(?<!\d)[1-4]|[一二三四]) ?(?:季(?!节)[度报]?|财季|四半期)",
        ),
        (_ANY, r"第(?P<quarter>[1-4一二三四])个(?:季度|财季)"),
        (_ANY, r"(?P<half>[上下])半财?年"),
        (PROSE, rf"第 ?(?P<week>{CHINESE_COUNT}) ?周"),
        (_ANY, rf"(?P<year>{_CHINESE_YEAR}) ?(?:(?P<basis>财年|财政年度|会计年度)|年度?(?!代)|년)"),
    ),
    (
        r"\d[-/._]\d",  # 2024-03, 03/2024
        (NAME, r"<B><Y>[-/._]<m><E>"),
        (NAME, r"<A><P><m>[-/._]<Y>(?!<S>\x01)"),
        (PROSE, r"<B>(?<!fy)<Y>(?:[-/]|\.(?=\d\d?[ 的]?[^\x00-\x7f]))(?P<month>0?[1-9]|1[0-2])(?![-/]?\d)"),
        (PROSE, r"(?<![\d/-])(?P<month>[1-9](?=/)|0[1-9]|1[0-2])[-/]<Y>"),
    ),
    (
        r"\d\d",  # FY24, calendar 2024, '24, 2024
        (_ANY, rf"<F>(?P<year>{YEAR}|\d\d)(?!\d)"),
        (PROSE, r"<Y> ?(?P<basis>fy|fiscal year|financial year|calendar year)(?! ?\d|[a-z])"),
        (PROSE, rf"(?:<A>(?=f\d{{4}})|(?<=\x01) ?)(?P<basis>f)(?P<year>{YEAR}|\d\d)(?!\d)"),
        (PROSE, r"<A>'<y>(?!')"),
        (_ANY, "<Y>"),
    ),
)
# These would be something else in a text, but not in a cell that is known to hold a date.
_CELL_SPELLINGS = (
    r"(?P<day>\d\d?)(?P<any_order>[-/.])<M>(?P=any_order)<y>(?:[ ,]+\d\d?:\d\d.*)?",
    r"<D><S><N><S><y>(?:[ ,]+\d\d?:\d\d.*)?",
    r"<N><S><D><S><y>",
    r"<N>[-' ]{1,2}<y>",
    r"<Y>[-/ ]<M>",
    r"<M>[-/]<Y>",
    r"(?P<year>(?:19|20)\d\d)<m>",
    r"<Y>(?:\.0+)?",
)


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
    day: int | None = None

    @property
    def exists(self) -> bool:
        return 0 < self.number <= (53 if self.unit == "week" else 12 // MONTHS_IN.get(self.unit, 1))

    def within(self, year: Year, calendar: Calendar) -> DateRange:
        if self.unit == "week":
            return calendar.week(year.for_months or year.number, self.number).span
        if self.unit == "month":
            number = year.for_months or year.number - (1 < calendar.fiscal_year_start <= self.number)
            start = date(number, self.number, 1 if self.day is None else self.day)
            return DateRange(start, start + DAY if self.day else add_months(start, self.count))
        months = MONTHS_IN.get(self.unit, 1)
        return (Calendar() if year.plain else calendar).months(
            year.number, months * (self.number - 1), months * self.count
        )


@dataclass(frozen=True, slots=True)
class When:
    """A year, a part of one, both, or else a span that needs neither; and where it stands in its text."""

    year: Year | None = None
    part: YearPart | None = None
    span: DateRange | None = None
    start: int = 0
    end: int = 0
    year_first: bool = False
    any_order: bool = False
    """It is written as 03/04/2024. `part` takes the day to come first, and `swapped` the month."""
    step: tuple[str, int] | None = None
    """For "the previous quarter", which counts from another date if there is one."""

    @property
    def lacks_year(self) -> bool:
        return bool(self.part and not self.year)

    @property
    def is_year(self) -> bool:
        return bool(self.year and not self.part)

    def swapped(self) -> "When":
        return replace(self, part=self.part and YearPart("month", self.part.day or 0, day=self.part.number))

    def month_first(self) -> "When":
        """Where it can be."""
        return self.swapped() if self.any_order and self.part and 0 < (self.part.day or 0) <= 12 else self

    def days(self, calendar: Calendar) -> DateRange | None:
        """None without a year, and for a date that does not exist."""
        part = self.part or YearPart("year", 1)
        try:
            return part.within(self.year, calendar) if self.year and part.exists else self.span
        except (ValueError, OverflowError):
            return None


def fold(text: str) -> str:
    """Lower case, with one spelling for each digit and mark. Every character keeps its position."""
    return text.lower() if text.isascii() else "".join(map(_folded, text))


@lru_cache(maxsize=1 << 14)
def _folded(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character.translate(_MARKS)).lower()
    return plain if len(plain) == 1 else character


def find_written(text: str, style: str, last_year: int = _LAST_SHORT_YEAR) -> list[When]:
    """The dates in a folded text, in order. Most years and their parts come apart, for `with_years` to join."""
    found = []

    def take(match: re.Match[str]) -> str:
        found.append(when := read_spelling(match, last_year))
        return ("\x00" if when.year else "\x01") * len(match[0])

    for cue, *spellings in _SPELLINGS:
        for own, spelling in spellings if (cued := _pattern(cue, style).search)(text) else ():
            if own in (style, _ANY):
                text, count = _pattern(spelling, style).subn(take, text)
                if count and not cued(text):
                    break
    return sorted(found, key=lambda when: when.start)


def read_whole(cell: str) -> When | None:
    """A folded cell that is one date, in a spelling that only a cell may have."""
    match = next(filter(None, (_pattern(spelling, NAME).fullmatch(cell) for spelling in _CELL_SPELLINGS)), None)
    return match and read_spelling(match)


@cache
def _pattern(spelling: str, style: str) -> re.Pattern[str]:
    months = MONTH if style == PROSE else "|".join(month_names())
    terms = _TERMS | {"N": rf"(?<![a-z])(?P<month>{months})(?![a-zà-ÿ])"}
    return re.compile(re.sub(r"<(\w)>", lambda term: terms[term[1]], spelling))


def read_spelling(match: re.Match[str], last_year: int = _LAST_SHORT_YEAR) -> When:
    """From groups that are named for what they hold. A year of two digits is no later than `last_year`."""
    written, year, part = {name: text for name, text in match.groupdict().items() if text}, None, None
    if "year" in written:
        number = full_year(number_of(written["year"]), last_year)
        is_plain = written.get("basis", "").startswith("c")
        year = Year(number, None if "basis" in written and not is_plain else number, is_plain)
    for unit in written.keys() & {"month", "quarter", "half", "week"}:
        part = YearPart(unit, number_of(written[unit]), day=number_of(written["day"]) if "day" in written else None)
    year_first = "year" in written and match.end("year") < match.end()
    return When(year, part, None, *match.span(), year_first, "any_order" in written)


def full_year(number: int, last_year: int) -> int:
    return number if number >= 100 else last_year - (last_year - number) % 100


def number_of(word: str) -> int:
    """Of "3", "3rd", "three", "third", "march", "二十三" or "二〇二三". Of any other word, 0."""
    if word[0].isdecimal():
        return int(word.rstrip("stndrh"))
    if "十" in word:
        tens, _, ones = word.partition("十")
        return 10 * _CHINESE_DIGITS.get(tens, 1) + _CHINESE_DIGITS.get(ones, 0)
    if word[0] in _CHINESE_DIGITS:
        return int("".join(str(_CHINESE_DIGITS[digit]) for digit in word))
    return _NUMBERS.get(word, 0)


def with_years(dates: Sequence[When], text: str, joints: str) -> list[When]:
    """Join each part to a year beside it, the closest pairs first. `joints` are words that may lead to the year."""
    pairs = ((_distance(first, second, text, joints), n) for n, (first, second) in enumerate(pairwise(dates)))
    alone, joined = dict(enumerate(dates)), {}
    for distance, n in sorted(pairs):
        if distance and n in alone and n + 1 in alone:
            first, second = alone.pop(n), alone.pop(n + 1)
            part, year = (second, first.year) if first.year else (first, second.year)
            joined[n] = replace(part, year=year, start=first.start, end=second.end, year_first=first.is_year)
    return [when for _, when in sorted((alone | joined).items())]


def _distance(first: When, second: When, text: str, joints: str) -> int:
    """0 for two that do not belong together."""
    gap = text[first.end : second.start]
    if first.is_year and second.lacks_year and re.fullmatch(r"(?:'s)?[ _.,/'-]{0,3}(?:的 ?|fiscal )?", gap):
        return 1 if not gap else 3 if len(gap) == 1 and gap != "," else 4
    is_joint = first.lacks_year and re.fullmatch(rf"(?!\.\.)[ _.,/'(-]{{0,3}}(?:(?:{joints}) )?", gap)
    if not (first.part and second.is_year and is_joint):
        return 0
    # "Budget 2025 March 2024" is of March 2024, but "2023 Q4 2024 Q1" names two quarters.
    if first.part.unit == "month" and text[first.end - 1].isascii() and (len(gap) < 2 or first.part.day):
        return 2
    return 1 if not gap else 4 if "," in gap else 3
