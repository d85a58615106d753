"""Times that only a question names, in English and Chinese: "last year", "early 2023", "the past six months"."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date

from eragraph.federator.query.timescope.words import (
    COUNT,
    JOINED,
    UNIT,
    any_of,
    count_of,
    ends_with,
    find,
    place_in,
    unit_of,
)
from eragraph.federator.query.timescope.written import CLAUSE, NUMBERED, YEARS_AHEAD
from eragraph.shared.dates import (
    CHINESE_COUNT,
    CHINESE_NUMBER,
    FISCAL,
    MONTH,
    MONTHS_IN,
    NTH,
    YEAR,
    When,
    Year,
    YearPart,
    full_year,
    number_of,
    read_spelling,
)
from eragraph.shared.periods import DAY, Calendar, DateRange, add_months

_UNIT, _CHINESE_UNIT = f"(?P<unit>{UNIT})", "(?P<unit>半年|财年|年|季度|月|周|星期|礼拜|天|日)"
_MONTH, _DAY = rf"(?P<month>{MONTH})\.?", r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_MONTH_CUES = " ".join(name[:3] for name in MONTH.split("|"))
_BASIS = "(?:(?P<basis>[fc]y|(?:fiscal|financial|calendar)(?: year)?) ?)"
_SEASON = f"(?P<season>{any_of('season')})"
_STEPS = {
    word: count
    for count, words in enumerate(
        (
            "大前",
            "前 上上 before_last before_yesterday",
            "last previous prior preceding before yesterday 去 昨 上 上一 前一",
            "this current today 今 本 这",
            "next coming upcoming following after 明 下",
            "后",
        ),
        -3,
    )
    for word in words.split()
}
_FROM_ANOTHER_DATE = "next|coming|previous|prior|preceding|following|(?:before|after)$|一|季度|上.*年"
# The first month of a rough part of a year, and their number. Any other is its end.
_ROUGHLY = {"early": (1, 4), "mid": (5, 4), "middle": (5, 4), "中": (5, 4), "late": (9, 4)} | dict.fromkeys(
    ("start", "beginning", "初"), (1, 3)
)


@dataclass(frozen=True, slots=True)
class Clock:
    calendar: Calendar
    today: date

    def step(self, unit: str, count: int, origin: date | None = None) -> DateRange:
        """The period that lies `count` units from the one that holds `origin`, or today."""
        origin = origin or self.today
        if unit in MONTHS_IN:
            day = add_months(origin, count * MONTHS_IN[unit])
        else:
            day = origin + count * (7 if unit == "week" else 1) * DAY
        return self.calendar.period_of(day, unit).span

    def year_from_now(self, count: int) -> Year:
        return Year(self.calendar.fiscal_year_of(self.today) + count, self.today.year + count)

    def stepped(self, unit: str, count: int) -> When:
        """Such as last quarter, or two years ago."""
        if unit in ("year", "decade"):
            return When(self.year_from_now(count * MONTHS_IN[unit] // 12))
        return When(span=self.step(unit, count))

    def last_whole(self, unit: str, count: int) -> When:
        """The whole ones before the current one. Days are so short that today is wanted too."""
        if unit in ("day", "decade"):
            return self.trailing(unit, count)
        return When(span=DateRange(self.step(unit, -count).start, self.step(unit, 0).start))

    def trailing(self, unit: str, count: int) -> When:
        """That long up to today, from the start of a period."""
        if unit == "quarter":
            return self.last_whole(unit, count)
        if unit in ("year", "decade", "half"):
            origin = self.today if unit == "half" else self.step("quarter", 0).start
            start = add_months(origin, -count * MONTHS_IN[unit])
        else:
            start = self.step(unit, -count).start
        return When(span=DateRange(start, self.today + DAY))

    def coming(self, unit: str, count: int) -> When:
        last = self.step("year", 10 * count) if unit == "decade" else self.step(unit, count)
        return When(span=DateRange(self.today + DAY, max(last.end, self.today + 2 * DAY)))


@dataclass(frozen=True, slots=True)
class _Said:
    """A match, with what its groups `which`, `n` and `unit` say."""

    match: re.Match[str]
    which: str
    count: int
    unit: str


_Read = Callable[[_Said, Clock], When | None]
_RULES: dict[str, _Read] = {}
_CUED: defaultdict[str, set[str]] = defaultdict(set)


def _reads(cues: str, pattern: str) -> Callable[[_Read], _Read]:
    """A pattern is tried only on a text that holds one of its cues, which are quicker to seek."""
    for cue in cues.split():
        _CUED[cue].add(pattern)
    return lambda read: _RULES.setdefault(pattern, read)


def relative_dates(text: str, clock: Clock) -> Iterator[When]:
    cued = {pattern for cue in filter(text.__contains__, _CUED) for pattern in _CUED[cue]}
    for pattern in filter(cued.__contains__, _RULES):
        for match in find(pattern, text):
            groups = match.groupdict("")
            count, unit = count_of(groups.get("n", "")), unit_of(groups.get("unit", ""))
            try:
                if when := _RULES[pattern](_Said(match, groups.get("which", ""), count, unit), clock):
                    yield replace(when, start=match.start(), end=match.end())
            except (ValueError, OverflowError):
                continue  # It lies outside the years 1 to 9999.


@_reads("quarter", rf"(?P<quarter>{NTH})(?=(?:(?:-?,? {JOINED}|,) (?:the )?(?:{NTH})){{1,3}}[ -]{FISCAL}quarter)")
@_reads("hal", rf"(?P<half>{NTH})(?=(?:-?,? {JOINED}|,) (?:the )?(?:{NTH})[ -]{FISCAL}hal(?:f|ves))")
@_reads(_MONTH_CUES, rf"{_DAY}(?= ?{JOINED} ?[0-3]?\d(?:st|nd|rd|th)? {_MONTH})")
@_reads("季度", rf"第?(?P<quarter>[1-4一二三四])(?=(?:(?:{JOINED}|,)第?[1-4一二三四]){{1,3}}季度)")
@_reads("月", rf"(?P<month>{CHINESE_NUMBER})(?=(?:(?:{JOINED}|,){CHINESE_COUNT}){{1,6}}月)")
@_reads("年", r"(?:^|(?<=[在从到至和与比]))(?P<year>2\d)年(?![前后来间内以])")
@_reads(
    "年",
    r"(?<![\d.近去来这了续满的])(?P<year>[12]\d) ?"
    r"(?:(?P<basis>财年)|年(?=的?(?:[第上下q]|[一二三四]季|\d\d?月|[初底末到至])))",
)
def _shortened(said: _Said, clock: Clock) -> When | None:
    """As in "the first and third quarters", "3 to 9 March" or "23年底"."""
    when = read_spelling(said.match, clock.today.year + YEARS_AHEAD)
    return None if when.part and not when.part.exists else when


@_reads("- /", rf"{_BASIS}?(?P<year>{YEAR}|(?<=fy)\d\d)[-/](?P<last>\d\d)(?![-/]\d)")
def _two_years(said: _Said, clock: Clock) -> When | None:
    match, calendar = said.match, clock.calendar
    first = full_year(int(match["year"]), clock.today.year + YEARS_AHEAD)
    last = first - first % 100 + int(match["last"])
    if last <= first or (last % 100 <= 12 and not match["basis"]) or ends_with(NUMBERED, match.string, match.start()):
        return None
    if last == first + 1 and calendar.fiscal_year_start > 1:
        return When(Year(last, None))
    return When(span=calendar.months(first, 0, 12 * (last - first + 1)))


@_reads("0s", r"(?:19|20)\d0s")
def _decade(said: _Said, clock: Clock) -> When:
    return When(span=Calendar().months(int(said.match[0][:4]), 0, MONTHS_IN["decade"]))


@_reads(
    _MONTH_CUES,
    rf"{_MONTH} {_DAY} ?{any_of('through')} ?(?P<last>[0-3]?\d)(?:st|nd|rd|th)?,? (?P<year>{YEAR})",
)
def _days(said: _Said, clock: Clock) -> When:
    match = said.match
    first, last = sorted(
        date(int(match["year"]), number_of(match["month"]), int(match[day])) for day in ("day", "last")
    )
    return When(span=DateRange(first, last + DAY))


@_reads(
    "ended ending",
    rf"(?:(?P<n>{COUNT})[ -])?{FISCAL}{_UNIT}(?: period)? end(?:ed|ing)(?: on| in)? "
    rf"(?:(?P<first>[0-3]?\d) )?{_MONTH}(?: {_DAY})?,? (?P<year>{YEAR})",
)
def _ended(said: _Said, clock: Clock) -> When:
    match = said.match
    day = date(int(match["year"]), number_of(match["month"]), int(match["day"] or match["first"] or 28))
    if said.unit not in MONTHS_IN:
        return When(span=DateRange(day + DAY - said.count * (7 if said.unit == "week" else 1) * DAY, day + DAY))
    # Years of 52 weeks end a few days either side of a month's end.
    end = add_months(day, day.day > 7)
    return When(span=DateRange(add_months(end, -said.count * MONTHS_IN[said.unit]), end))


@_reads(
    "first",
    rf"(?P<which>first) (?P<n>{COUNT}) {FISCAL}(?P<unit>quarters|months)"
    r"(?! (?:after|following|of (?!the year|fy|fiscal|calendar|last|this|'?\d)))",
)
@_reads(
    "first last final latter back",
    rf"(?P<which>first|last|final|latter|back) (?:(?P<n>{COUNT}) )?{FISCAL}(?P<unit>quarters?|months?|half)"
    rf"(?= (?:(?:of|in) (?:the year|fy|fiscal|calendar|last year|this year|'?\d\d)|fy|{YEAR}))",
)
@_reads(
    "前 头 后", rf"(?:(?<=年)|(?<=年的)|(?=前三季度))(?P<which>前|头|最后|后)(?P<n>{CHINESE_COUNT})个?(?P<unit>季度|月)"
)
def _from_an_end(said: _Said, clock: Clock) -> When | None:
    months = said.count * MONTHS_IN[said.unit]
    first = 1 if said.which in ("first", "前", "头") else 13 - months
    return When(part=YearPart("stretch", first, months)) if months <= 12 else None


@_reads(
    "early mid late start beginning end",
    r"(?P<which>early|mid|middle|late|start|beginning|end|year[ -]end)"
    r"(?=(?: of| in)?[ -](?:fy|fiscal|(?:last|this|next) year|'\d\d|\d{4}(?![ -]?[qh]\d|-\d\d\b)))",
)
@_reads("年", r"(?<=年)年?(?P<which>初(?![创步始级])|底(?![层部])|末|中(?=[的期旬到至 ,?]|$))")
def _roughly(said: _Said, clock: Clock) -> When:
    return When(part=YearPart("stretch", *_ROUGHLY.get(said.which, (10, 3))))


@_reads("spring summer autumn fall winter", rf"{_SEASON}(?=(?: of)? (?:{YEAR}|'\d\d|(?:last|this) year))")
@_reads("春 夏 秋 冬", rf"(?<=年)的?{_SEASON}")
def _season(said: _Said, clock: Clock) -> When:
    return When(part=YearPart("month", 3 * place_in("season", said.match["season"]), 3))


@_reads(
    "last this current next coming",
    rf"(?P<which>last|this|current|next|(?:up)?coming) {FISCAL}{_UNIT}(?<!s)(?! of\b|{CLAUSE})",
)
@_reads(
    "previous prior preceding following", rf"(?P<which>previous|prior|preceding|following)[ -]{FISCAL}{_UNIT}(?<!s)"
)
@_reads("before after", rf"(?<=the ){_UNIT}(?<!s) (?P<which>before|after)(?=\s*(?:[?.,]|$))")
@_reads("before", rf"{_UNIT} (?P<which>before last(?! {UNIT})|(?<=day )before yesterday)")
@_reads("yesterday today's", r"(?P<which>yesterday|today(?='s))")
@_reads("年", r"(?<![以之目此提过失从])(?P<which>大前|[前去今明后])(?P<unit>年)")
@_reads("年", r"(?P<which>[本上])一?个?(?P<unit>财年|年度?)")
@_reads("天 日", r"(?<![以之目提到至])(?P<which>[前昨今])(?P<unit>[天日])")
@_reads(
    "季度 月 周 星期 礼拜",
    r"(?<![以线马加晚早之一如成基版日])(?P<which>上上|[上本这下]|前一(?!一))一?个?(?P<unit>季度|月|周(?![期边围刊报])|星期|礼拜)",
)
def _adjacent(said: _Said, clock: Clock) -> When:
    unit, count, words = said.unit or "day", _STEPS[said.which.replace(" ", "_")], said.match[0]
    if unit == "decade" and abs(count) < 2:
        return clock.trailing(unit, 1) if count < 1 else clock.coming(unit, 1)
    if unit == "year" and "calendar" in words and said.which not in ("previous", "prior", "preceding", "following"):
        return When(Year(clock.today.year + count, clock.today.year + count, plain=True))
    return replace(
        clock.stepped(unit, count), step=(unit, count) if count and re.search(_FROM_ANOTHER_DATE, words) else None
    )


@_reads(
    "same",
    r"same (?P<unit>quarter|month|period|time) "
    r"(?:of |in )?(?:last year|a year (?:ago|earlier|before)|the (?:previous|prior) year)",
)
@_reads("ago prior", r"(?:year[ -]ago|prior[ -]year) (?P<unit>quarter|month|period)")
@_reads("同期", "(?:去年|上年)同期")
def _a_year_back(said: _Said, clock: Clock) -> When:
    return When(span=clock.step(said.unit or clock.calendar.by, 0, add_months(clock.today, -12)), step=("year", -1))


@_reads("ago back earlier", rf"(?P<n>{COUNT}|an?) {_UNIT} (?P<which>ago|back|earlier)(?! than)")
@_reads("前", rf"(?P<n>{CHINESE_NUMBER}) ?(?:个(?=[月季星礼])|(?=[年周天])){_CHINESE_UNIT}[以之]?前")
def _ago(said: _Said, clock: Clock) -> When:
    if re.search("few|several", said.match["n"]):
        return clock.trailing(said.unit, said.count + 1)
    is_step = said.which == "earlier" or said.match["n"] == "a"
    return replace(clock.stepped(said.unit, -said.count), step=(said.unit, -said.count) if is_step else None)


@_reads(
    "last previous prior preceding past trailing next coming",
    rf"(?P<which>last|previous|prior|preceding|past|trailing|next|coming) (?P<n>{COUNT})[ -]{FISCAL}{_UNIT}",
)
@_reads("past", rf"past {FISCAL}{_UNIT}(?<!s)")
@_reads("last", r"(?:over|within|in|during) the last (?P<unit>year|month|week)(?! of\b)")
@_reads(
    "过去 近 这 前 来 今后",
    r"(?P<which>过去|最近|近|这|前|未来|今后|接下来)的? ?"
    rf"(?P<n>{CHINESE_COUNT}|几|(?=半)) ?个?{_CHINESE_UNIT}[来内里]?",
)
def _run(said: _Said, clock: Clock) -> When | None:
    unit, count = said.unit, said.count
    if said.which in ("next", "coming", "未来", "今后", "接下来"):
        return clock.coming(unit, count)
    if said.which in ("last", "previous", "prior", "preceding", "前"):
        return replace(clock.last_whole(unit, count), step=(unit, -1) if (said.which, count) == ("前", 1) else None)
    # The latest quarter depends on the documents and not on today.
    return None if (said.which, unit, count) == ("最近", "quarter", 1) else clock.trailing(unit, count)


@_reads("date td", r"(?P<which>year|quarter|month|[yqm](?=td))(?:td|[ -]to[ -]date)")
@_reads("年初", r"(?<![\d今去年])年初(?:至今|以来|到现在)")
def _to_date(said: _Said, clock: Clock) -> When | None:
    """Beside a year, as in "2023 year to date", it names a figure and not a time."""
    if said.which and re.search(rf"{YEAR}|\bq[1-4]|fy ?\d\d", said.match.string):
        return None
    unit = {"q": "quarter", "m": "month"}.get(said.which[:1], "year")
    return When(span=DateRange(clock.step(unit, 0).start, clock.today + DAY))


@_reads("last this next", rf"(?!this may)(?P<which>last|this|next) (?:(?P<month>{MONTH})|{_SEASON})(?! \d)")
def _nearest(said: _Said, clock: Clock) -> When:
    month, season = said.match["month"], said.match["season"]
    part = YearPart("month", number_of(month)) if month else YearPart("month", 3 * place_in("season", season), 3)
    spans = [part.within(clock.year_from_now(shift), clock.calendar) for shift in (-2, -1, 0, 1)]
    if said.which == "last":
        return When(span=max(span for span in spans if span.end <= clock.today))
    if said.which == "next":
        return When(span=min(span for span in spans if span.start > clock.today))
    return When(span=next((span for span in spans if span.start <= clock.today < span.end), spans[2]))
