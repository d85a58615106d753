"""Which of the written dates in a question are meant as dates, and not as amounts, codes or ordinary words."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from eragraph.federator.query.timescope.words import EDGE, JOINED, any_of, compiled, ends_with
from eragraph.federator.search.targets import blanked
from eragraph.shared.dates import MONTH, PROSE, YEAR, When, find_written

# "The last quarter that mentions it" is what is asked for, and no date.
CLAUSE = r" (?:that|in which|to mention)\b"
NUMBERED = rf"[$€£¥#№]\s?|\d[.,:]|{EDGE}{any_of('numbers')}[ :#-]{{0,2}}"
_COUNTING = rf"[.,:]\d{{1,3}}(?!\d)|\+|[ -]?{any_of('counts')}{EDGE}"
_PREPOSITION = rf"{EDGE}{any_of('dated')}[ -]"
_BESIDE_DATE = rf" ?(?:{JOINED}|,) ?(?:{MONTH})\b|\.?,?[ -]?(?:of )?(?:{YEAR}|'\d\d|fy|(?:last|this) year)"
# Further from today than this, four digits are a year only where the wording says so.
_PLAUSIBLE_YEARS = range(-25, 11)
YEARS_AHEAD = 29
"""Two digits that would lie further ahead are a year of the last century."""


def written_dates(text: str, this_year: int) -> Iterator[When]:
    found = find_written(_without_counts(text), PROSE, this_year + YEARS_AHEAD)
    others = blanked(text, ((when.start, when.end) for when in found))
    for last, when in pairwise([When(), *found]):
        if _is_in_a_word(when, text, others):
            continue
        if when.any_order:
            # Month first where it can be, except after the European fashion with stops.
            is_european = "." in text[when.start : when.end] and when.part and when.part.exists
            yield when if is_european else when.month_first()
        elif text[when.start : when.end].isdigit() and when.is_year:
            if (last.lacks_year and when.start - last.end < 2) or _is_year(when, text, this_year):
                yield replace(when, start=len(text[: when.start].removesuffix("the year ")))
        elif not when.part or (when.part.exists and _is_part(when, text)):
            yield when


def _without_counts(text: str) -> str:
    """In "March 20 people left" and "Q2 15%", the number is no day or year."""
    small = (number.span(1) for number in re.finditer(r" (\d\d?)(?![\d/]|\.\d\d?\.\d)", text))
    part = rf"\b(?:(?:{MONTH})\.?(?: the)?|[qh]\d|\d[qh]) "
    return blanked(text, (at for at in small if _is_counting(text, at[1]) and ends_with(part, text, at[0])), "#")


def _is_counting(text: str, end: int) -> bool:
    return text[end:] not in "?" and bool(compiled(_COUNTING).match(text, end))


def _is_in_a_word(when: When, text: str, others: str) -> bool:
    """`others` is the text without its dates, which may touch one another: Q2FY23."""
    edges = others[max(when.start - 1, 0) : when.start] + text[when.start], text[when.end - 1] + others[when.end :][:1]
    return any(len(edge) == 2 and edge.isascii() and edge.isalnum() for edge in edges)


def _is_year(when: When, text: str, this_year: int) -> bool:
    start, number = when.start, int(text[when.start : when.end])
    if re.match(r"[ _./-]?f?[qh][1-4]", text[when.end : when.end + 4]):
        return True
    listed = ends_with(rf"{EDGE}{YEAR} ?(?:{JOINED}|,) ?", text, start)
    if ends_with(NUMBERED, text, start) and not listed:
        return False
    near = number - this_year in _PLAUSIBLE_YEARS
    sure = ends_with(rf"{EDGE}(?:in|during|since|year|(?:{MONTH}) \d\d?,) ", text, start)
    # "In 2023 customers left" counts nobody, but "in 2000 stores" does.
    if _is_counting(text, when.end) and not (sure and near and number % 100):
        return False
    return bool(near or sure or listed or ends_with(_PREPOSITION, text, start))


def _is_part(when: When, text: str) -> bool:
    written, after = text[when.start : when.end], text[when.end : when.end + 16]
    if re.match(r"\d{4}[-/.]?\d|\d\d?[-/]\d{4}$", written):
        is_number = written.isdigit() and (not re.fullmatch(r"20\d{6}", written) or _is_counting(text, when.end))
        return not (is_number or ends_with(NUMBERED, text, when.start))
    if re.search("quarter|qtr|half", written):
        return not re.match(rf"-(?:life|hour|time)|{CLAUSE}", after)
    if when.part and when.part.unit == "month" and written.isascii() and not when.year:
        if not when.part.day:
            return _is_month(when, text)
        if "may" in written and re.match(r" (?!and|to|through|or|of|in)[a-z]", after):
            return bool(ends_with(_PREPOSITION, text, when.start))
    return True


def _is_month(when: When, text: str) -> bool:
    """May, March and Jan are also a verb, a noun and a name, so a month needs a sign that it is one."""
    name, start = text[when.start : when.end], when.start
    if name == "march" and text.endswith("may ", 0, start):
        return False
    is_beside_date = (
        compiled(_BESIDE_DATE).match(text, when.end)
        or (name != "may" and ends_with(rf"{YEAR}[ -]", text, start))
        or ends_with(rf"\b(?:{MONTH})(?: {YEAR})?,? ?(?:{JOINED} ?)?", text, start)
    )
    is_doubtful = len(name) == 3 and ends_with(r"\b(?:and|or|to|by|this|of|for|from) ", text, start)
    return bool(len(name) > 6 or is_beside_date or (ends_with(_PREPOSITION, text, start) and not is_doubtful))
