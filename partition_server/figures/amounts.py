"""The amounts that a text states, as people write them."""

import re
import unicodedata
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from eragraph.shared.api.figures import REPORTED, StatedTime
from eragraph.shared.language import patterns
from eragraph.shared.terms import words

WORDS = patterns("figure_words", beside=__file__)
START, END = r"(?<![a-z])", r"(?![a-z])"
# Stands in for each character of a time, so that the words on either side of it are not read as neighbours.
GAP = "·"


def phrases(*names: str) -> str:
    """A pattern for the named lists. It does not begin or end inside a Latin word."""
    return rf"(?! |(?<=[a-z])[a-z])(?:{'|'.join(WORDS[name] for name in names)})(?!(?<=[a-z])[a-z])"


@lru_cache(maxsize=1 << 10)
def _meaning(kind: str, text: str | None) -> list[str]:
    """The rest of the name of the list that has it: "unit USD 0.01" gives "USD" and "0.01" for "cents"."""
    lists = (name for name in WORDS if text and name.startswith(kind) and re.fullmatch(WORDS[name], text))
    return next(lists, "").split()[1:]


_TURNOVER = re.compile(rf"({phrases('turnover')})(?:[ 了{GAP}]|an?\b|net\b|{phrases('link', 'roughly')})*+$")
_SCALES, _SIGNS, _UNITS = (
    "|".join(WORDS[name] for name in WORDS if name.startswith(kind)) for kind in ("scale", "sign", "unit")
)
# After an amount of money, these are not metres and millimetres.
_SHORT_SCALES = {"m": 1e6, "mm": 1e6, "b": 1e9}
_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_NUMBER_WORDS = {word: value for value, word in enumerate(_ONES.split())} | {
    word: 10 * tens
    for tens, word in enumerate(("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"), 2)
}
_CHINESE_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_CHINESE_PLACES = {"十": 10, "百": 100, "千": 1000}
_WORD = "|".join(sorted(_NUMBER_WORDS, key=len, reverse=True))
_NUMBER = (
    r"(?:\d{1,3}[- ])?\d\d?/(?:16|32|[2348])(?!\d)|\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,3}(?:\.\d{3}){2,4}(?!\d)"
    rf"|\d{{1,15}}(?:\.\d{{1,9}}|,\d\d?(?!\d))?|(?:{_WORD})(?:(?<=ty)[ -](?:{_WORD}))?{END}"
    r"|[一二两三四五六七八九十][零一二三四五六七八九十百千]{0,6}"
)
_AMOUNT = re.compile(
    rf"(?<![a-z\d.#/_'@])(?! )(?<![a-z]-)(?P<minus>(?<![\d%])-|(?:{WORDS['minus']}) ?)?"
    rf"(?:(?P<sign>{_SIGNS}) ?)?(?P<inner>-)?(?P<hundredths>百分之)?(?P<number>{_NUMBER})(?![.,/]?\d)[+多余]?"
    rf"(?: ?(?P<scale>{_SCALES}|(?(sign)(?:mm|m|b)|(?!))){END}[多余]?)?"
    rf"(?:[ -]?(?P<unit>{_UNITS})(?:{END}|(?<![a-z]))| ?(?P<classifier>{WORDS['classifier']}))?"
    r"(?:(?![a-z\d])|(?<![a-z\d]))"
)
_RANGE = re.compile(r" ?(?:to|-|~|至|到) ?")
_SCALE, _SIGN = re.compile(rf"(?<![a-z\d])(?:{_SCALES}){END}"), re.compile(rf"{START}(?:{_SIGNS}){END}")
_UNIT = re.compile(rf"{START}(?:{_UNITS}){END}")

_NAME_BEFORE = re.compile(r"(?<![\w])[A-Z][\w.&]* $|\b(?:version|section|item|note|page|issue|no\.|step|phase) $")
_FRACTIONS = str.maketrans({"½": "-1/2", "¼": "-1/4", "¾": "-3/4", "，": ", "}) | str.maketrans("–−‑’İ", "---'I", "®™")


@dataclass(frozen=True, slots=True)
class Amount:
    start: int
    end: int
    low: float
    high: float
    """The same as `low`, but for a range."""
    unit: str
    scale: float = 1.0
    precision: float = 1.0
    """What its last digit stands for."""


class Figure(NamedTuple):
    """An amount with the words that say what it measures.

    In "In China, sales of tea rose 5% online", the lead is "In China" and the label "sales of tea rose".
    """

    low: float
    high: float
    unit: str
    precision: float
    written: str
    label: str = ""
    """The clause before the value, or a row's label."""
    counted: str = ""
    """The noun after it, as in "12 new stores"; or what sets a cell's column apart, other than its time."""
    lead: str = ""
    """What the sentence has said before that clause; or the headings inside the table that a row stands under."""
    tail: str = ""
    """What narrows it afterwards: "in China"."""
    time: StatedTime | None = StatedTime()
    """None if it is for a time that cannot be placed, such as "the last twelve months"."""
    basis: str = REPORTED
    moved: bool = False
    """It is a rise or a fall, and not a level."""
    step: int = 0
    """1 for a level that something was raised to, and -1 for one that it was lowered to."""
    is_cell: bool = False
    part: str = ""
    """The part of its subject that the text around it is about, or that tells its row from others with its label."""
    doubt: float = 0.0
    """How unsure its time, its scale or its owner is."""

    @property
    def value(self) -> float:
        return (self.low + self.high) / 2

    @property
    def turnover(self) -> str:
        """The verb by which what it counts came or went: "opened", in "We opened 3 shops"."""
        verb = not self.unit and _TURNOVER.search(self.label.lower())
        return verb[1] if verb else ""


def weigh(*weights: tuple[float, object]) -> float:
    """The sum of those whose condition holds."""
    return sum([weight for weight, holds in weights if holds])


@lru_cache(maxsize=1 << 10)
def tidy(text: str) -> str:
    """One spelling for each digit and mark. Lower case leaves its length as it is."""
    text = re.sub(r"-(?<!\d-)(?=[13]/[24])", "", text if text.isascii() else text.translate(_FRACTIONS))
    return " ".join(unicodedata.normalize("NFKC", text).split())


def read_amounts(text: str) -> list[Amount]:
    """`text` is tidy, and its times are hidden. The numbers in names, such as "Falcon 9", are none."""
    lower, found = text.lower(), list[Amount]()
    # The second number of "2-3" follows a hyphen, as that of "COVID-19" does.
    for match in _AMOUNT.finditer(re.sub(r"-(?<=[\d%]-)(?=[$€£]?\d+(?![\d/]))", "~", lower)):
        amount = _amount(match)
        if found and _is_range(lower, found[-1], amount):
            first = found.pop()
            scale = amount.scale if first.scale == 1 and first.low * amount.scale <= amount.low else 1
            amount = replace(amount, start=first.start, low=first.low * scale, unit=amount.unit or first.unit)
        elif not _counts(match, text) and not match.string.startswith("~", match.end()):
            continue
        found.append(amount)
    return found


@lru_cache(maxsize=1 << 10)
def units_in(heading: str) -> tuple[float, str]:
    """What a table's heading says of the cells below: "(€ millions)" gives 1e6 and "EUR"."""
    # "€m" and "$000" are two words each.
    lower = re.sub(r"(?<=[$€£¥₹]) ?'?000\b", " thousand", re.sub(r"(?<=[$€£¥₹])(?=[a-z])", " ", heading.lower()))
    scale, sign, unit = (pattern.search(lower) for pattern in (_SCALE, _SIGN, _UNIT))
    name, factor = _meaning("unit", unit and unit[0]) or ("", "1")
    if sign:
        following = re.split("[,;)]", lower[sign.end() :])[0].strip()
        name, factor = _meaning("sign", sign[0])[0], str(_SHORT_SCALES.get(following, 1))
    return float(factor) * float((_meaning("scale", scale and scale[0]) or ["1"])[0]), name


def _amount(match: re.Match[str]) -> Amount:
    scale = _SHORT_SCALES.get(match["scale"]) or float((_meaning("scale", match["scale"]) or ["1"])[0])
    unit, factor = _meaning("unit", match["unit"]) or ("%" if match["hundredths"] else "", "1")
    if match["sign"]:
        unit, factor = _meaning("sign", match["sign"])[0], "1"
    value = _number(match["number"]) * scale * float(factor) * (-1 if match["minus"] or match["inner"] else 1)
    value = float(f"{value:.12g}")
    decimals = re.search(r"\.(\d+)$|,(\d\d?)$|/()", match["number"])
    places = len(decimals[1] or decimals[2] or "000") if decimals else 0
    return Amount(*match.span(), value, value, unit, scale, scale * float(factor) / 10**places)


def _number(text: str) -> float:
    if "/" in text:
        return float(sum(map(Fraction, re.split("[- ]", text))))
    if text[0].isdigit():
        grouped = re.fullmatch(r"\d+(?:,\d{3})+(?:\.\d+)?", text)
        return float(text.replace(".", "") if text.count(".") > 1 else text.replace(",", "" if grouped else "."))
    if text.isascii():
        return sum(_NUMBER_WORDS[word] for word in re.split("[- ]", text))
    total = digit = 0
    for character in text:
        if character in _CHINESE_PLACES:
            total, digit = total + (digit or 1) * _CHINESE_PLACES[character], 0
        else:
            digit = _CHINESE_DIGITS[character]
    return total + digit


_LEADS_TO_A_LEVEL = re.compile(rf"(?:{phrases('up', 'down')}|from|by|[从由])(?: {phrases('roughly')})?[ {GAP}]*$")


def _is_range(lower: str, first: Amount, second: Amount) -> bool:
    """ "From 30 to 45 days" and "rose 2% to 45%" are none."""
    if first.low != first.high or (first.unit and second.unit and first.unit != second.unit):
        return False
    before = lower[max(0, first.start - 40) : first.start]
    if lower[first.end : second.start] == " and ":
        return before.endswith("between ")
    joint = _RANGE.fullmatch(lower, first.end, second.start)
    near = abs(second.low) <= 1.5 * abs(first.low) and not re.search("from|[从由]", before[-12:])
    return bool(joint) and (first.low < second.low) and (near or not _LEADS_TO_A_LEVEL.search(before))


def _counts(match: re.Match[str], text: str) -> bool:
    number, measured = match["number"], match["sign"] or match["unit"] or match["scale"] or match["hundredths"]
    if not number[0].isdigit():
        # "One of our plants" and 一个 count nothing, but "two years" and "three stores" do.
        if number.isascii():
            return bool(measured) or (number != "one" and not text.startswith("-", match.end()))
        return bool(match["unit"] or match["hundredths"]) and match[0] not in ("一点", "一天", "一年")
    if re.fullmatch(r"\d+[A-Z]", text[match.start() : match.end()]):
        # "4K" and "7M" are names.
        return False
    if measured or match["classifier"]:
        return True
    if match.start() <= 1 and text.startswith((".", ")"), match.end()):
        return False
    name = _NAME_BEFORE.search(text, max(0, match.start() - 30), match.start())
    opens = name and not name.start() and (name[0].endswith("ed ") or not words(name[0]))
    return not text.startswith("-", match.end()) and (not name or bool(opens) or "," in number)
