"""A measure as it was asked for, and the names under which documents may print it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from eragraph.shared.api.figures import ADJUSTED, CONSTANT_CURRENCY, REPORTED, MeasureName
from eragraph.shared.errors import UsageError
from eragraph.shared.terms import stem, words

_MOST_NAMES, _ROUNDS = 120, 3
_SYNONYM, _SHORTENED = 0.02, 0.07


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z-])(?:{words})(?![a-z-])", re.IGNORECASE)


_GROWTH = _any_of("growth(?: rate)?|增速|增长率")
_RISE = _any_of("increase|rise|change|增长|变化|涨幅")
_FALL = _any_of("decline|decrease|drop|下降|跌幅")
_YEARLY = _any_of("year[ -](?:over|on)[ -]year|yoy|同比")
_SEQUENTIAL = _any_of("sequential|quarter[ -](?:over|on)[ -]quarter")
_UNITS = {"%": _any_of("(?:in )?percent(?:age)?(?! of)|%(?! of)"), "money": _any_of("(?:in )?dollars")}
_COUNT = _any_of("number of|count|headcount|employ(?:ees)?$|staff$|people|workforce")
_BASES = {
    CONSTANT_CURRENCY: _any_of("(?:in )?constant[ -]currency"),
    ADJUSTED: _any_of("adjusted|non-?gaap|non-?ifrs|underlying"),
    REPORTED: _any_of("gaap|as reported"),
}
_OWNER = re.compile(r"(?<=attributable) to (?!non).*", re.IGNORECASE)
# A table prints "Marketing" for "marketing costs", and "Stores" for "stores operated".
_UNPRINTED = _any_of(
    r"(?:expenses?|costs?|spend(?:ing)?|operated?|own(?:ed)?|held|hold|made|make|earn(?:ed)?"
    r"|burn|use|produce|provide|bring|carry|owe|book|incur)$"
    r"|^(?:pa(?:y|id)|spen[dt]|ma[kd]e|earn(?:ed)?|have) (?:in|on|for)"
)
_OUTLAYS = ("expense", "cost", "spend", "spending")
_TAKINGS = _any_of("(?:revenues?|sales)$")
_FLOW = _any_of(
    "revenues?|sales|turnover|income|profit|earnings|expenses?|costs?|spending|expenditures?|capex|opex|flows?"
    "|operations|dividends|repurchases|buybacks|ebitda|ebit|收入|营收|利润|销量"
)
_NO_FLOW = _any_of("deferred|unearned|retained|accrued|prepaid|recurring|run|rate|margin|per|average|balance")

Synonym = tuple[frozenset[str], str, bool]
"""The stems of a name, another name for it, and whether that holds only where it is the whole measure."""


@dataclass(frozen=True, slots=True)
class Measure:
    text: str
    names: tuple[MeasureName, ...]
    moved: bool = False
    """Its rises and falls are wanted, and not its level."""
    falls: bool = False
    """The largest decline is the lowest of the movements."""
    unit: str | None = None
    """"%", "money", or "" for a count, if its name says which."""
    basis: str | None = None
    is_flow: bool = False
    """Its values for the quarters add up to the year's."""

    @property
    def is_outlay(self) -> bool:
        return self.text.lower().removesuffix("s").endswith(_OUTLAYS)


def read_measure(text: str, glossary: Sequence[Synonym], spellings: Iterable[str] = ()) -> Measure:
    """`spellings` are the same text with a name as the documents also write it."""
    moved = any(pattern.search(text) for pattern in (_GROWTH, _RISE, _FALL))
    unit = next((unit for unit, pattern in _UNITS.items() if pattern.search(text)), None)
    unit = unit or ("%" if _GROWTH.search(text) else "" if _COUNT.search(text) and not moved else None)
    basis = next((basis for basis, pattern in _BASES.items() if pattern.search(text)), None)
    name = _bare(text)
    if not words(name):
        raise UsageError(f'"{text}" names nothing to measure. Say what of, as in "revenue growth".')
    names = {name: 0.0} | {other: _SYNONYM for other in map(_bare, spellings) if other != name}
    if words(short := _UNPRINTED.sub("", name).strip()) and short != name:
        names[short] = _SHORTENED
    names = with_synonyms(names, glossary)
    # "Exports grew 30%" is said of their revenue.
    if moved and words(business := _TAKINGS.sub("", name).strip()) and business.lower() not in ("net", "total"):
        names.setdefault(business, _SYNONYM)
    listed = tuple(MeasureName(*entry) for entry in names.items())
    is_flow = bool(_FLOW.search(name)) and not (_NO_FLOW.search(name) or moved)
    return Measure(" ".join(text.split()), listed, moved, bool(_FALL.search(text)), unit, basis, is_flow)


def _bare(text: str) -> str:
    for pattern in (_GROWTH, _RISE, _FALL, _YEARLY, _OWNER, *_UNITS.values(), *_BASES.values()):
        text = pattern.sub(" ", text)
    return " ".join(_SEQUENTIAL.sub("qoq", text).split())


def with_synonyms(names: dict[str, float], glossary: Sequence[Synonym]) -> dict[str, float]:
    found, newest = {_stems(name): (name, doubt) for name, doubt in reversed(names.items())}, list(names.items())
    for _ in range(_ROUNDS):
        others = [(other, doubt + _SYNONYM) for name, doubt in newest for other in _synonyms(name, glossary)]
        newest = [found.setdefault(_stems(other[0]), other) for other in others if _stems(other[0]) not in found]
        # Capex is capital spending, but no capital cost: only an outlay that was asked for has other words.
        glossary = [entry for entry in glossary if entry[2] or entry[1].lower() not in _OUTLAYS]
    return dict(sorted(found.values(), key=lambda entry: entry[1])[:_MOST_NAMES])


def _synonyms(name: str, glossary: Sequence[Synonym]) -> Iterator[str]:
    held, is_ascii = _stems(name), name.isascii()
    whole = held - {"total", "number"}
    for stems, other, is_whole in glossary:
        if stems == whole or (stems <= held and not is_whole):
            rest = [word for word in _split(name) if not _stems(word) or _stems(word) - stems]
            if not _stems(other) & _stems(" ".join(rest)):
                yield " ".join([*rest, other])
        elif not is_ascii and len(stems) == 1 and (own := min(stems)) in name and other not in name:
            yield name.replace(own, other)


def _split(name: str) -> list[str]:
    return re.findall(r"[^\s,'’-]+", re.sub(r"\b(pre|non|after)-", r"\1", name))


@lru_cache(maxsize=1 << 12)
def _stems(name: str) -> frozenset[str]:
    return frozenset(stem(word.lower()) for word in _split(name) if words(word) or word.lower() == "other")


def read_glossary(own: Path | None) -> list[Synonym]:
    """The built-in one, and the user's if there is one."""
    found = _entries(Path(__file__).with_name("glossary.txt").read_text(encoding="utf-8"), "glossary.txt")
    try:
        return [*_entries(own.read_text(encoding="utf-8-sig"), str(own)), *found] if own and own.exists() else found
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{own} cannot be read as UTF-8 text: {error}.") from error


@lru_cache(maxsize=4)
def _entries(text: str, source: str) -> list[Synonym]:
    found: list[Synonym] = []
    for number, line in enumerate(text.splitlines(), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        names = [name.strip() for name in re.split("[=>]", line)]
        if len(names) < 2 or not all(map(_stems, names)):
            raise UsageError(f'{source}, line {number}: write two or more names with "=" between them.')
        firsts = names[:1] if ">" in line else names
        found += ((_stems(name), other, ">" in line) for name in firsts for other in names if other != name)
    return found
