"""The quarter or year that a document reports on, and when its subject's fiscal years end."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache

from eragraph.partition_server.figures.amounts import tidy
from eragraph.partition_server.figures.times import QUARTER, UNSAID, read_times, stated_time
from eragraph.shared.api.figures import AT_A_DATE, FiscalYears, StatedTime, month_boundary
from eragraph.shared.api.partition import DocumentInfo
from eragraph.shared.periods import DAY, Calendar, DateRange

_ENDED = re.compile(r"(?<!\S)(?:\S++ ){1,3}ended:? (?:[a-z]+\.? \d\d?|\d\d? [a-z]+),?:? (?:19|20)\d\d")
_NAMED_YEAR = re.compile(r"(?<!\d, )(?<!\d)(20\d\d|19\d\d)(?!\d)")
_A_QUARTER = re.compile(r"quarter|q\d|\dq|季")
_OPENING_PASSAGES = 40
_NEAR = timedelta(days=24)
_SLACK = timedelta(days=400)


@dataclass(frozen=True, slots=True, eq=False)
class OwnTime:
    date: DateRange
    time: StatedTime
    """Empty if the document is no periodic report."""
    fiscal_years: FiscalYears
    shows_fiscal_years: bool = False
    called: StatedTime = UNSAID
    """The first quarter that it names. Under another calendar than the store's, that is its own."""

    @lru_cache(maxsize=1 << 12)  # noqa: B019
    def place(self, time: StatedTime, ahead: bool) -> tuple[StatedTime, bool] | None:
        """A figure's time with what the document's own adds, and whether it ends when that does."""
        own = self.fiscal_years.span(self.time)
        last = (own or self.date).last
        year, quarter = self.fiscal_years.name_of(own.start + (own.end - own.start) * 9 // 10 if own else last)
        if time.quarter and time.quarter == self.called.quarter and time.year in (0, self.called.year or year):
            time = time if self.shows_fiscal_years and time.year else StatedTime(time.months)
        if time.month and not time.year:
            year = last.year + (time.month < last.month if ahead else -(time.month > last.month + 1))
        elif time.quarter and not time.year:
            year += time.quarter < quarter if ahead else -(time.quarter > quarter)
        elif not time.year:
            return self._own(time.months, year, quarter, ahead)
        if not time.year and self.date.is_undated and not own:
            return None
        time = replace(time, year=time.year or year)
        if time.months is None:
            # A bare year over the figures of an interim report does not say which part of it is meant.
            if own and self.shows_fiscal_years and quarter != 4 and not ahead:
                return None
            time = replace(time, months=12)
        span = self.fiscal_years.span(time)
        return time, bool(span and abs(span.last - last) <= _NEAR)

    def _own(self, months: int | None, year: int, quarter: int, ahead: bool) -> tuple[StatedTime, bool] | None:
        if not self.time.year:
            return None if self.date.is_undated else (StatedTime(months), True)
        if months in (None, AT_A_DATE) or months == self.time.months:
            return replace(self.time, months=self.time.months if months is None else months), True
        if months == 3 * (self.called.quarter or quarter):
            return StatedTime(months, year), True
        return (StatedTime(12, year), False) if ahead and months == 12 else None


def own_time(document: DocumentInfo, calendar: Calendar, texts: Sequence[str], contexts: Sequence[str]) -> OwnTime:
    """Its passages' `contexts` are given only if it has tables."""
    opening = (text for text in (document.title, *texts[:_OPENING_PASSAGES]) if _A_QUARTER.search(text.lower()))
    named = (time for text in opening for time in read_times(tidy(text))[1] if time.kind == QUARTER)
    called = next((t for time in named if (t := stated_time(time.kind, time.text)) and t.quarter), UNSAID)
    ended = _times_ended([*texts, *contexts] if contexts else (), document.date)
    if ended:
        ends = Counter(time.last_day or date.min for time in ended.elements())
        last = max(day for day, count in ends.items() if 4 * count >= max(ends.values()))
        own = max((t for t in ended if t.last_day == last), key=lambda t: ended[t] * (3 if t.months == 3 else 1))
        years = _fiscal_years(ended, last, texts)
        time = own if own.months == 12 else replace(own, months=3)
        return OwnTime(document.date, time, years or FiscalYears.of(calendar), bool(years))
    years, dated = FiscalYears.of(calendar), document.date
    if dated.is_undated:
        return OwnTime(dated, UNSAID, years)
    year, quarter = years.name_of(dated.last)
    if dated == years.calendar.quarter(year, quarter).span:
        return OwnTime(dated, StatedTime(3, year, quarter), years, called=called)
    if dated == years.calendar.year(year).span:
        return OwnTime(dated, StatedTime(12, year), years)
    # Results come out in their quarter's last days, or in the next.
    year -= called.quarter > quarter
    is_titled = called.quarter and any(
        stated_time(t.kind, t.text) == called for t in read_times(tidy(document.title))[1]
    )
    if is_titled and (quarter - called.quarter) % 4 <= 1 and called.year in (0, year):
        return OwnTime(dated, StatedTime(3, year, called.quarter), years, called=called)
    day = document.stated_date
    return OwnTime(DateRange(day, day + DAY) if day and dated.start <= day < dated.end else dated, UNSAID, years)


def _times_ended(texts: Iterable[str], dated: DateRange) -> Counter[StatedTime]:
    found: Counter[StatedTime] = Counter()
    for text, count in Counter(texts).items():
        phrases = _ENDED.findall(text.lower()) if "ended" in text.lower() else ()
        for named in (time for phrase in phrases for time in read_times(phrase)[1][-1:]):
            time = stated_time(named.kind, named.text)
            last = time.last_day if time and time.months else None
            if time and last and (dated.is_undated or last - dated.last < _SLACK):
                found[time] += count
    is_current = dated.is_undated or any(dated.start - (time.last_day or date.min) < _SLACK for time in found)
    return found if is_current else Counter()


def _fiscal_years(ended: Counter[StatedTime], last: date, texts: Iterable[str]) -> FiscalYears | None:
    months: Counter[int] = Counter()
    for time, count in ended.items():
        if time.last_day and time.months in (6, 9, 12):
            months[(month_boundary(time.last_day).month - 2 - time.months) % 12 + 1] += count
    if not months:
        return None
    years = FiscalYears(months.most_common(1)[0][0])
    if years.last_month > 5:
        return years
    # A report names its own year most often, and the next one seldom.
    named = Counter(int(year) for text in texts for year in _NAMED_YEAR.findall(text))
    year, _ = years.name_of(month_boundary(last) - DAY)
    return replace(years, lag=int(named[year] < 0.6 * named[year - 1]))
