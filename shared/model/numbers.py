"""Whether a figure that a model wrote stands in a text, or is a value that was worked out."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from eragraph.shared.api.answers import Evidence
from eragraph.shared.documents import ROW_COLUMNS
from eragraph.shared.model.texts import CITATION

_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12, "万亿": 1e12, "万": 1e4, "亿": 1e8}
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "mm": 1e6, "b": 1e9, "bn": 1e9}
_FIGURE = re.compile(
    r"(?=[$€£¥\d])(?P<money>[$€£¥] ?\(?)?(?P<digits>\d+(?:[.,]\d+)*)\)?"
    rf"(?: ?(?P<percent>%|per ?cent)|[ -]?(?P<scale>{'|'.join(_SCALES)})"
    rf"|(?(money)(?P<short>{'|'.join(_SHORT_SCALES)})\b))?",
    re.IGNORECASE,
)
_NOT_A_FIGURE = re.compile(
    r"^[\s#]*\d{1,2}[.)]\s|\b(?:FY)?\d{4}-(?:Q[1-4]|W\d\d|\d\d(?:-\d\d)?)\b|\b(?:[QHW]|FY)\d+\b", re.ASCII
)
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_NAMED_SCALE = re.compile(r"(?<!\d[ -])\b(thousand|million|billion)|(万|亿)元", re.IGNORECASE)
_ROW = re.compile(rf"{ROW_COLUMNS}|\d\)?; [$(\d]")
_RANGE = re.compile(r" ?(?:to|and|[-–~至到]) ?")
YEAR = re.compile(r"(?<![\d.,$])(?:1[89]|20)\d\d(?!\d|[.,]\d)")
_MOST_DECIMALS = 20
_PLAIN_CONSTANTS = frozenset({*range(13), 24, 30, 52, 60, 90, 360, 365, 366, 0.5, *(10**n for n in range(13))})


@dataclass(frozen=True, slots=True)
class Figure:
    written: str
    number: float | str
    """A text where it is no number, as in 1.2.3."""
    decimals: int = 0
    scale: float = 1
    is_percent: bool = False
    is_money: bool = False

    @property
    def is_bare(self) -> bool:
        return self.scale == 1 and not (self.is_percent or self.is_money)

    def rounds(self, value: float) -> bool:
        """Whether it is that value, exactly or to two digits at least. Its sign is left to the words around it."""
        if isinstance(self.number, str):
            return False
        step, gap = self.scale / 10.0**self.decimals, abs(abs(value) - self.number * self.scale)
        return gap <= step * (0.500001 if self.number * 10**self.decimals >= 10 or self.decimals else 1e-6)


@lru_cache(maxsize=256)
def claimed_figures(claim: str) -> tuple[Figure, ...]:
    """Citations, the numbers of a list and the labels of periods claim nothing."""
    return figures_in(_NOT_A_FIGURE.sub(" ", CITATION.sub(" ", claim)))


def figures_in(text: str) -> tuple[Figure, ...]:
    """Both "12.60" and "12,6" are 12.6, and "1,200" is 1200. In "5 to 6 million", both are millions."""
    text = unicodedata.normalize("NFKC", text)
    figures, following = list[Figure](), len(text)
    for found in reversed(list(_FIGURE.finditer(text))):
        digits, word = found["digits"], (found["scale"] or found["short"] or "").lower()
        plain = digits.replace(",", "" if _THOUSANDS.fullmatch(digits) else ".")
        number = float(plain) if plain.count(".") < 2 else plain
        scale, is_percent = (_SCALES | _SHORT_SCALES).get(word, 1), bool(found["percent"])
        opens_range = figures and _RANGE.fullmatch(text, found.end(), following) and not YEAR.fullmatch(digits)
        if opens_range and scale == 1 and not is_percent and bool(found["money"]) >= figures[-1].is_money:
            scale, is_percent = figures[-1].scale, figures[-1].is_percent and not found["money"]
        decimals = min(len(plain.partition(".")[2]), _MOST_DECIMALS)
        figures.append(Figure(digits, number, decimals, scale, is_percent, bool(found["money"])))
        following = found.start()
    return tuple(reversed(figures))


@lru_cache(maxsize=256)
def _read(source: str) -> tuple[tuple[Figure, ...], set[float], bool]:
    """Its figures, the scales that it names apart from them, and whether it is a table's row, which may lack signs."""
    named = {_SCALES[(english or chinese).lower()] for english, chinese in _NAMED_SCALE.findall(source)}
    return figures_in(source), named, bool(named or _ROW.search(source))


def stands_in(figure: Figure, source: str) -> bool:
    """With its digits, and no other scale or kind; or restated in another scale, as 1,577 million is 1.6 billion."""
    figures, named, is_row = _read(source)
    for own in figures:
        if own.is_percent != figure.is_percent and not (figure.is_bare or (own.is_bare and is_row)):
            continue
        scales = {own.scale} if own.scale > 1 else named
        may_be_scaled = figure.scale in scales if scales else is_row or own.is_money
        if own.number == figure.number and (figure.scale == 1 or may_be_scaled):
            return True
        if isinstance(own.number, float) and not (own.is_percent or figure.is_percent):
            values = (own.number * scale for scale in scales or {1} if scale != figure.scale)
            if any(figure.rounds(v) if figure.scale > 1 else round(v, 3) == figure.number for v in values):
                return True
    return False


def stands_in_quote(figure: Figure, quote: Evidence) -> bool:
    """Its date and its title hold days, years and versions, but no amounts."""
    labels = " | ".join((quote.subject, quote.period, quote.when))
    text = " | ".join((quote.text, quote.context, quote.title))
    return stands_in(figure, text) or (figure.is_bare and stands_in(figure, labels))


def is_among(figure: Figure, values: Iterable[float], in_any_scale: bool = False) -> bool:
    """A calculator knows no units: its 0.051 may be 5.1%, and its 1577 may be 1.6 billion."""
    factors: Iterable[float] = [1]
    if in_any_scale:
        factors = (1, 100) if figure.is_percent else (1, *_SCALES.values()) if figure.scale > 1 else (1,)
    return any(figure.rounds(value * factor) for value in values for factor in factors)


def as_figure(number: str) -> Figure:
    """One of a calculator's inputs."""
    decimals = 0 if "e" in number.lower() else min(len(number.partition(".")[2]), _MOST_DECIMALS)
    return Figure(number, float(number), decimals)


def is_plain_constant(figure: Figure) -> bool:
    """A small count, a length of time, or a power of ten."""
    return figure.number in _PLAIN_CONSTANTS
