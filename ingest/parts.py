"""One file with many dates, as one text for each dated part: a changelog, running minutes, a diary, a log or a chat."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from eragraph.ingest.content import Body, outside
from eragraph.ingest.dates import DATE_WORDS, DateMatch, find_dates, find_short_date, settled_order
from eragraph.ingest.dating import Clue, heading_clues, is_other_date, stated_date
from eragraph.ingest.drafts import Draft
from eragraph.ingest.options import DATE_ORDERS, DAY_FIRST
from eragraph.shared.documents import HEADING, PROSE, ROW, Block
from eragraph.shared.language import patterns
from eragraph.shared.periods import Calendar, DateRange
from eragraph.shared.sentences import trim
from eragraph.shared.terms import count_words
from eragraph.shared.versions import VERSION_WORDS, version_in, version_key

_LINE = re.compile(r"\S[^\n]*")
_VERSION = re.compile(r"(?<![\d.])\d+\.(?:\d+|x)|\bv\d", re.IGNORECASE)
_LABELLED_VERSION = re.compile(rf"\W*(?:{VERSION_WORDS['labels']}) \d\S*\s*", re.IGNORECASE)
_UNRELEASED = re.compile(rf"\b(?:{DATE_WORDS['unreleased']})\b", re.IGNORECASE)
_WEEKDAY = re.compile(
    rf"\b(?:{'|'.join(patterns('weekdays').values())}|(?:星期|周)[一二三四五六日天])\b", re.IGNORECASE
)
_DATE_LABEL = re.compile(rf"(?:[^\W\d]+ )?(?:{DATE_WORDS['cues']})", re.IGNORECASE)
_TIME = re.compile(r"(?<![\d:])\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?")
# What parts a date from the entry that it opens, and not from the rest of a sentence.
_AFTER_ENTRY_DATE = re.compile(r"\s*[]:：|–—)<-]|[ ,T_]{1,2}\d\d?:\d\d|\.? +[A-Z\[一-鿿]|\t|  |[，。]")
_SIGNATURE = re.compile(r"-- [^<>]{1,100}<[^<>]{1,100}> +")
"""Debian's changelogs have the date at the end of an entry, after its author."""
_NO_LEVEL = 99
_MOST_HEADING_WORDS = 14
_LINES_UNDER_HEADING = 3
_LONGEST_OPENING = 4000
_PLAINLY_MANY = 20
_NEARLY_ALL = 0.85
_IN_ORDER = 0.75
"""The share of neighbouring lines whose dates must run one way, for them to be entries."""


@dataclass(frozen=True, slots=True)
class _Mark:
    """Where a part may start."""

    start: int
    heading: str
    level: int
    written: str = ""
    readings: tuple[DateRange, ...] = ()
    shape: str = ""
    """Its words apart from the date, weekday and numbers. The entries of one file are headed alike."""
    is_inline: bool = False
    """The entry goes on in the same line, as in a log."""

    @property
    def version(self) -> str:
        heading = self.heading.replace(self.written, "") if self.written else self.heading
        return "" if _UNRELEASED.search(heading) else version_in(heading, is_entry=True)


def split_parts(
    body: Body, calendar: Calendar, order: str | None, given: Sequence[Clue], year: int | None
) -> list[Draft]:
    """Empty for a text that is one document. `given` is its front matter's date, and `year` that of its name."""
    lines = list(_LINE.finditer(body.text))
    headings = list(_headings(body, lines, calendar, year))

    def cut_at(found: Sequence[_Mark]) -> list[Draft]:
        marks = _settled(found, calendar, order)
        return _cut(body, marks, headings) if marks and _make_the_file(marks, headings, body, given, calendar) else []

    if parts := cut_at(_outermost(headings)) or cut_at(_entries(body, lines, calendar, year)):
        return parts
    marks = [] if given else _releases(body, lines, headings)
    is_dated = marks and stated_date(body.text[: marks[0].start] + "\n.", calendar, DAY_FIRST)
    return _cut(body, _settled(marks, calendar, order), headings) if marks and not is_dated else []


@lru_cache(maxsize=4096)
def _date_in(line: str, calendar: Calendar, year: int | None) -> DateMatch | None:
    """The one date in a short line, at most a period long. "Monday 15 January" takes the year that is given."""
    if not any(map(str.isdigit, line)):
        return None
    # "## 2024.1.5 (2024-02-01)" opens with a version; two dates of any other kind are a range or a comparison.
    dates = [one for one in find_dates(line, calendar) if one.readings and not one.year]
    if len(dates) == 2 and re.fullmatch(r"\d{4}(?:\.\d+)+", line[dates[0].start : dates[0].end]):
        del dates[0]
    dates = dates or [one for one in find_short_date(line, calendar) if "/" in line[one.start : one.end]]
    if not dates and year and (head := re.match(r"[^\d]{0,22}\d\d?(?:st|nd|rd|th|\.)?(?: [^\W\d]{3,})?", line)):
        for end in (head.end(), len(head[0].rpartition(" ")[0])):
            days = [one for one in find_dates(f"{line[:end]} {year}", calendar) if one.is_day]
            dates = dates or [replace(one, end=end) for one in days]
    fits = len(dates) == 1 and dates[0].readings and calendar.fits(dates[0].readings[0])
    return dates[0] if fits and not is_other_date(line[: dates[0].start]) else None


def _shape(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", _WEEKDAY.sub("", text))).casefold()


def _year_in(line: str, calendar: Calendar) -> int | None:
    dates = [found for found in find_dates(line[:100], calendar) if found.readings]
    return dates[-1].year or dates[-1].readings[0].start.year if dates else None


def _headings(body: Body, lines: Sequence[re.Match[str]], calendar: Calendar, year: int | None) -> Iterator[_Mark]:
    """Every heading, with the date that stands in it or on a line of its own just under it."""
    for n, line in enumerate(lines):
        if (level := body.levels.get(line.start())) is None:
            continue
        text = line[0].strip()
        mark = _Mark(line.start(), text, level)
        if count_words(text) <= _MOST_HEADING_WORDS and (found := _date_in(text, calendar, year)):
            rest = _shape(text[: found.start]) + "|" + _shape(text[found.end :])
            mark = replace(mark, written=text[found.start : found.end], readings=found.readings, shape=rest)
        elif under := _date_under(body, lines[n + 1 : n + 2 + _LINES_UNDER_HEADING], mark, calendar):
            mark = replace(mark, written=under[0], readings=under[1].readings, shape="under")
        year = _year_in(text, calendar) or year
        yield mark


def _date_under(
    body: Body, lines: Sequence[re.Match[str]], heading: _Mark, calendar: Calendar
) -> tuple[str, DateMatch] | None:
    """A day, or under a version any date that fits in a period."""
    for n, line in enumerate(line for line in lines if any(map(str.isalnum, line[0]))):
        text = line[0].strip()
        found = _date_in(text, calendar, None) if len(text) < 100 else None
        is_text = body.levels.get(line.start(), _NO_LEVEL) > max(heading.level, 6)
        if found and is_text and (found.is_day or heading.version):
            before = _shape(text[: found.start])
            is_alone = not n and not before and count_words(text[found.end :]) < 5
            is_remark = not n and not text.endswith(".") and _DATE_LABEL.fullmatch(before.rpartition(" ")[2])
            if is_alone or is_remark or _DATE_LABEL.fullmatch(before):
                return text[found.start : found.end], found
        if line.start() in body.levels:
            break
    return None


def _outermost(headings: Sequence[_Mark]) -> list[_Mark]:
    """A dated heading within a dated part is one of its topics, unless both are versions or it is a day of a month."""
    dated = [mark for mark in headings if mark.readings]
    days = [mark for mark in dated if mark.readings[0].is_day or _is_version(mark)]
    dated = days if len(days) > 1 else dated
    # A title dates the file, and holds all the rest.
    if len(dated) > 2 and dated[0] is headings[0] and all(dated[0].level < mark.level for mark in headings[1:]):
        del dated[0]
    starts = {mark.start for mark in dated}
    marks: list[_Mark] = []
    within: _Mark | None = None
    for mark in headings:
        within = within if within and mark.level > within.level else None
        if mark.start in starts and (not within or (_is_version(mark) and _is_version(within))):
            marks.append(within := mark)
    return marks


def _is_version(mark: _Mark) -> bool:
    return bool(_VERSION.search(mark.heading.replace(mark.written, "") if mark.written else mark.heading))


def _releases(body: Body, lines: Sequence[re.Match[str]], headings: Sequence[_Mark]) -> list[_Mark]:
    """The entries of a changelog that has no dates: headings, or else lines, that differ only in a version number."""
    plain = (
        _Mark(line.start(), line[0].strip(" #*=:"), _NO_LEVEL)
        for n, line in enumerate(lines)
        if _LABELLED_VERSION.fullmatch(line[0])
        or (_is_unindented(line) and line[0][:2] not in ("- ", "* ") and line[0][-1] != "," and not _runs_on(lines, n))
    )
    for marks, fewest in ((headings, 2), (plain, 3)):
        alike = defaultdict(list)
        for mark in marks:
            if len(mark.heading) < 80 and re.search(r"\d", mark.heading) and mark.version:
                alike[_shape(mark.heading.partition(mark.version)[0]).partition(" ")[0]].append(mark)
        found = max(alike.values(), key=len, default=[])
        # "2.1 Fees" is a section, and sections count upward.
        keys = [version_key(mark.version) for mark in found]
        falling, steps = sum(a > b for a, b in pairwise(keys)), len(found) - 1
        are_bare = sum(not _shape(mark.heading.partition(mark.version)[2]) for mark in found) > steps * _NEARLY_ALL
        are_named = bool(found) and (_shape(found[0].heading) or found[0].level < _NO_LEVEL)
        is_ordered = falling >= _IN_ORDER * steps or (are_bare and are_named and falling <= (1 - _IN_ORDER) * steps)
        if len(set(keys)) >= fewest and is_ordered and 2 * found[0].start < len(body.text):
            return found
    return []


def _entries(body: Body, lines: Sequence[re.Match[str]], calendar: Calendar, year: int | None) -> list[_Mark]:
    """In a text without dated headings: the largest set of like lines that hold a date alone, or open with one."""
    alike: dict[tuple[str, bool], list[_Mark]] = defaultdict(list)
    versions: list[_Mark] = []
    titles: list[_Mark] = []
    unindented = 0
    for n, line in enumerate(lines):
        unindented = n if _is_unindented(line) else unindented
        signature = _SIGNATURE.match(line[0])
        whole = line[0][signature.end() if signature else 0 :]
        text = _stamp(whole)
        found = _date_in(text, calendar, year) or _date_in(text := whole[:60].rstrip(), calendar, year)
        if not found or not (found.is_day or _VERSION.search(text[: found.start])):
            year = _year_in(text, calendar) or year if len(text) < 20 else year
            continue
        lead, rest = _shape(text[: found.start]), text[found.end :]
        mark = _Mark(line.start(), line[0].strip(" #*=:-"), _NO_LEVEL, whole[found.start : found.end], found.readings)
        is_short = count_words(line[0][:400]) <= _MOST_HEADING_WORDS
        if is_short and n == unindented and line[0][0] not in "-*+" and _is_version(mark):
            versions.append(mark)
        if is_short and _is_title(line) and not re.search(r"[.。]$|^[^\d]+:", line[0]):
            titles.append(mark)
        is_logged = text[: found.start].isupper() and " " not in lead and _TIME.search(rest[:12])
        if (is_logged or not (lead or signature)) and _shape(whole[found.end : found.end + 100]):
            # Only a stamp with a time is taken for an entry where a sentence may have been wrapped.
            if _AFTER_ENTRY_DATE.match(rest) and (not _runs_on(lines, n) or _TIME.search(rest) or alike["", True]):
                alike["", True].append(replace(mark, heading=mark.written, is_inline=True))
        elif not (_runs_on(lines, n) or (lead and (text.endswith(".") or not is_short))):
            first = lines[unindented if signature else _opening(lines, n) if _DATE_LABEL.fullmatch(lead) else n]
            alike[lead, False].append(replace(mark, start=first.start(), heading=first[0].strip(" #*=:-"), shape=lead))
    # People vary their headings: "Kick-off, 15 January 2024", "20 May 2024 – fees"; "v2.0 (Ida), 2024-05-20".
    varied = (marks for marks in (versions, titles) if len(marks) > 2 and _share_in_order(marks) >= _NEARLY_ALL)
    return max((*alike.values(), *varied), key=len, default=[])


def _stamp(line: str) -> str:
    """The start of a line, with any time of day blanked: the lines of a log then repeat, and each day is read once."""
    text = _TIME.sub(lambda time: re.sub(r"\d", "0", time[0]), line[:60].rstrip())
    if re.match(r"\W{0,3}(?:\w{3} )?\d{1,4}\W\w{1,9}\W\d{1,4}", text):
        # A date further on is one that the entry speaks of.
        return text[: end.end()] if (end := re.search(r"\d:00(?::00)?|\d: ", text)) else text
    return text


def _runs_on(lines: Sequence[re.Match[str]], n: int) -> bool:
    """Whether a line goes on with a sentence that was wrapped at the end of the one before, however it is indented."""
    before, line = lines[n - 1], lines[n]
    if not n or len(before[0]) <= 50 or line.string.count("\n", before.end(), line.start()) > 1:
        return False
    last, word = before[0][-1], line[0].split()[0]
    return last.islower() or last == "," or (last.isalnum() and word.isalpha() and word.islower())


def _opening(lines: Sequence[re.Match[str]], n: int) -> int:
    """The line that starts an entry whose "Date: …" stands under its name, and perhaps under other fields."""
    first = n
    while first > max(n - _LINES_UNDER_HEADING, 0):
        before = lines[first - 1]
        is_apart = lines[first].start() > before.end() + 1
        if (
            len(before[0]) > 80
            or before[0].rstrip()[-1] in ".!?。"
            or (is_apart and (first < n or not _is_title(before)))
        ):
            break
        first -= 1
    return first


def _is_unindented(line: re.Match[str]) -> bool:
    return line.string[line.start() - 1 : line.start()] in ("", "\n")


def _is_title(line: re.Match[str]) -> bool:
    """Whether it opens a paragraph, and is no list item."""
    return line.string[max(line.start() - 2, 0) : line.start()] in ("", "\n\n") and line[0][0].isalnum()


def _settled(marks: Sequence[_Mark], calendar: Calendar, given: str | None) -> list[_Mark]:
    """One 25/03/2024 settles every 03/04/2024 of the file. So does their being in order when read one way only."""
    if all(len(mark.readings) < 2 for mark in marks):
        return list(marks)
    settled = settled_order({mark.written for mark in marks}, calendar, given)
    ways = {
        order: [replace(mark, readings=mark.readings[pick:][:1]) for mark in marks]
        for order, pick in zip(DATE_ORDERS, (0, -1), strict=True)
    }
    in_order = [order for order, way in ways.items() if _share_in_order(way) == 1]
    order = settled or (in_order[0] if len(in_order) == 1 else None)
    return ways[order] if order else list(marks)


def _share_in_order(marks: Sequence[_Mark]) -> float:
    steps = [a.readings[:1] < b.readings[:1] for a, b in pairwise(marks) if a.readings[:1] != b.readings[:1]]
    return max(sum(steps), len(steps) - sum(steps)) / len(steps) if steps else 1


def _make_the_file(
    marks: Sequence[_Mark], headings: Sequence[_Mark], body: Body, given: Sequence[Clue], calendar: Calendar
) -> bool:
    """Whether the parts are what the file consists of, and not a chronology or a schedule within one document."""
    undated = _undated(marks, headings)
    if len({mark.readings for mark in marks}) + bool(undated) < 2:
        return False
    start = min(mark.start for mark in (marks[0], *undated))
    starts = {mark.start for mark in (*marks, *undated)}
    level = max(mark.level for mark in marks)
    others = sum(h.start > start and h.level <= level and h.start not in starts and not h.readings for h in headings)
    opening = _prose_between(body, 0, start)
    share = 1 - opening / max(_prose_between(body, 0, len(body.text)), 1)
    if level == _NO_LEVEL:
        spans = pairwise([*(mark.start for mark in marks), len(body.text)])
        bare = sum("\n" not in body.text[first:last].strip() for first, last in spans)
        is_jumbled = len(marks) < _PLAINLY_MANY and _share_in_order(marks) < _IN_ORDER
        if is_jumbled or (not marks[0].is_inline and 2 * bare > len(marks)):
            return False
    clues = (*given, *heading_clues("", body.text[:start] + "\n.", calendar, DAY_FIRST))
    own = next((span for clue in clues for span in clue.readings if calendar.fits(span)), None)
    within = [own.covers(mark.readings[0]) for mark in marks] if own else []
    # A table of dates in a dated document, such as a statement of account, was not written at those dates.
    if own and (
        (all(within) and not undated)
        or any(block.kind == ROW and block.start == marks[0].start for block in body.blocks)
    ):
        return False
    if own is None or any(within):
        return share > 0.4 and others <= (2 if level < _NO_LEVEL else 1) * len(marks)
    # With a date of its own, it must plainly be a record kept up to then.
    are_alike = len({mark.shape for mark in marks}) == 1 or all(map(_is_version, marks))
    return are_alike and share > 0.7 and 2 * others < len(marks) and min(m.readings[0] for m in marks) < own


def _prose_between(body: Body, start: int, end: int) -> int:
    return sum(max(min(b.end, end) - max(b.start, start), 0) for b in body.blocks if b.kind in (PROSE, ROW))


def _undated(marks: Sequence[_Mark], headings: Sequence[_Mark]) -> list[_Mark]:
    """Headings beside the dated ones that start a part of their own: "Unreleased", or a version with no date."""
    starts, versioned = {mark.start for mark in marks}, any(map(_is_version, marks))
    level = max(mark.level for mark in marks)
    return [
        replace(mark, readings=())
        for mark in headings
        if mark.start not in starts
        and 0 < mark.level <= level < _NO_LEVEL
        and (_UNRELEASED.search(mark.heading) or (versioned and _is_version(mark) and mark.start > headings[0].start))
    ]


def _cut(body: Body, marks: Sequence[_Mark], headings: Sequence[_Mark]) -> list[Draft]:
    """A short opening goes with the oldest part, the one that no new entry displaces. A long one is an undated part."""
    cuts = [(mark.start, mark.start) for mark in marks]
    blocks = [piece for block in body.blocks for piece in outside(body.text, block, cuts)]
    days = [marks[0], *(b for a, b in pairwise(marks) if not (b.is_inline and a.readings == b.readings))]
    starts = sorted((*days, *_undated(marks, headings)), key=lambda mark: mark.start)
    if marks[0].level == _NO_LEVEL:
        lines = _LINE.finditer(body.text, 0, starts[0].start)
        early = (line for line in lines if len(line[0]) < 40 and _UNRELEASED.search(line[0]))
        starts[:0] = [_Mark(line.start(), line[0].strip(" #*=:"), _NO_LEVEL) for line in early][:1]
    if starts[0].start > _LONGEST_OPENING:
        starts.insert(0, _Mark(0, body.text[:100].strip().partition("\n")[0], _NO_LEVEL))
    oldest = min(days, key=lambda mark: (mark.readings[:1], version_key(mark.version)))
    ends, block_starts = [*(mark.start for mark in starts[1:]), len(body.text)], [block.start for block in blocks]
    parts = []
    for mark, end in zip(starts, ends, strict=True):
        spans = [(mark.start, end), *([(0, starts[0].start)] if mark is oldest else [])]
        text, kept = "", list[Block]()
        for first, last in reversed(spans):
            own = blocks[bisect_left(block_starts, first) : bisect_left(block_starts, last)]
            # A heading with nothing under it, such as "2023" above that year's entries, is no part of this one.
            while own and own[-1].start in body.levels and own[-1].start != mark.start:
                last = own.pop().start
            if own and first and mark.level == _NO_LEVEL and not mark.is_inline:
                own = _outside_section(own)
            if own:
                text += "\n\n" if text else ""
                shift = len(text) - first
                kept += [replace(b, start=b.start + shift, end=min(b.end, last) + shift) for b in own]
                text += body.text[first : max(trim(body.text, first, last)[1], min(own[-1].end, last))]
        clues = (Clue("heading", mark.written, mark.readings, binding=True),) if mark.readings else ()
        parts.append(
            Draft(Body(text, tuple(kept)), clues=clues, needs_own_date=True, part=mark.heading, version=mark.version)
        )
    return parts


def _outside_section(blocks: Sequence[Block]) -> list[Block]:
    """A date on a line of its own ends the last entry's section, which the format's reader could not know."""
    stale, reach = blocks[0].context, next((n for n, b in enumerate(blocks) if b.kind == HEADING), len(blocks))
    freed = (replace(b, context=b.context.removeprefix(stale).removeprefix(" > ")) for b in blocks[:reach])
    return [*freed, *blocks[reach:]]
