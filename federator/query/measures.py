"""Questions for a figure: one value, a series, or something that is worked out from one.

No list says what a measure is. Any short noun phrase may be one, and the documents' own labels decide.
"""

import re
from dataclasses import dataclass, replace

from eragraph.federator.query.grammar import GAP, Sentence, finder, parts
from eragraph.federator.query.timescope import TimeScope

_MOST_WORDS = 8
_UNITS = {"q": "quarter", "季": "quarter", "y": "year", "年": "year"}
_TABLES = ("table ", "chart ", "plot ", "graph ")
_POWERS_OF_TEN = {
    3: "thousand k 千",
    4: "万",
    6: "million mn mm m 百万",
    7: "千万",
    8: "亿",
    9: "billion bn b",
    11: "千亿",
    12: "trillion tn 万亿",
}
_SCALES = {word: 10**power for power, words in _POWERS_OF_TEN.items() for word in words.split()}

_RANK = finder(r"(?P<runner_up>\b(?:second|third|next)[ -]|第[二三])?(?:(?P<highest>{highest})|{lowest})")
_RANKED = finder(
    r"\b(?:which|what) (?:of the |fiscal )?(?:(?P<known>{period document}|compan|firm|one\b|of\b)|(?!{auxiliary})\w)"
    r"|(?P<when>\bwhen\b|哪|何时|什么时候)"
)
_THRESHOLD = finder(
    r"(?:{rise fall} )?(?:(?P<above>{above})|{below}) ?(?P<minus>[-−])?\D?(?P<number>\d[\d,]*(?:\.\d+)?)"
    rf"(?: ?(?P<scale>(?i:{'|'.join(sorted(_SCALES, key=len, reverse=True))}))(?![A-Za-z]))?"
    r"(?: (?![A-Za-z]))?\S*(?: percent)?"
)
_STEP = finder(r"(?P<rise>{rise})|{fall}")
_ORDER = finder(r"(?:(?P<first>{first})|{last})(?: time)?")
_AGENT = finder(r"\b(?:did|has|have) (?:the|our) \w+ (?=first|last)")
_MOVED = finder(
    r"(?P<plain>\bhow (?:much|far)\b.*{change rise fall}|{rise fall}多少)|^how {auxiliary}.*{change rise fall}"
    r"|(?:{change}|\b(?i:growth|increase|decrease|decline|rise|drop)) (?:in|of)\b|(?![a-z]){change}"
)
_MOVE = finder(r"{change}(?: (?:in|of)\b)?|{rise fall}(?! ?\w)|(?i:{rise fall})(?= (?:in|of) )")
_GROWTH = finder(r"\b(?:percent(?:age)? )?(?:growth|increase)(?: rate| percentage)? (?:in|of)\b")
_RATIO = finder(r"ratio of (?P<over>.+) to (?P<under>.+)|(?P<part>.+){ratio}(?P<whole>.+?)(?:的比[例重].*)?$")
_SUMMARY = finder(r"(?P<average>{average})|{total}")
_BY = finder(r"(?:\b(?:each|every|by|per|which|what)(?: fiscal)? |[每各哪逐历]一?个?)(?P<unit>{period})|annual|yearly")
_FORECAST = finder("{forecast}")
_FRAME = finder(
    r"\b(?:by )?how (?:much|many|far|big|large|high)\b|\bhow\b|(?:which|what) {period document}|{wh auxiliary stating}"
    r"|\b(?:at|as of) (?:the )?(?:end|close)(?: of)?\b|\b(?:year|quarter)[ -]end\b|\b(?:during|over|in) the periods?\b"
    r"|(?:有|发生了?)?(?:什么|怎么?样的?|如何)"
)
_NO_MEASURE = finder(
    r"{mention discuss modal negation overview cause}|\b(?:who|where|about|after|before|because|sa(?:ys?|id))\b"
    r"|\b(?:view|stance|position|opinion|news|comments?)s?\b|[;:(]|为什么|原因|谁|关于|哪些"
)
_ASKS_VALUE = finder(
    r"^(?:(?:in|for|at|by)\W+)?(?:what {auxiliary}|how (?:much|many|big|large|high) |(?!{wh auxiliary}|how ))"
)
_LISTED = finder(r", | and |[、和]")


@dataclass(frozen=True, slots=True)
class Measure:
    """The parts of a `FiguresQuery` that phrasing gives."""

    measures: tuple[str, ...] = ()
    compute: str | None = None
    by: str | None = None
    basis: str | None = None
    above: float | None = None
    below: float | None = None
    step: str | None = None
    is_explicit: bool = False
    """A figure is what it asks for, whatever the documents have."""
    ranks_unknown: bool = False
    """It asks which of some things is highest, and they are neither times nor plainly the documents' subjects."""
    refusal: str = ""
    """Why this is not worked out."""


def read_measure(sentence: Sentence, bare: Sentence, time: TimeScope) -> Measure | None:
    """`bare` is the sentence without its subjects and its words of time."""
    if _NO_MEASURE.search(bare.text):
        return None
    measure, text = _operation(sentence.text, bare.text, time)
    if not measure:
        return None
    names = [" ".join(parts(_FRAME.sub(GAP, _FORECAST.sub(GAP, each)))) for each in text.split("/ /")]
    if measure.compute in (None, "value") and sentence.text.startswith(_TABLES):
        names = parts(_LISTED.sub(GAP, names[0]))
    if not names or not all(0 < len(name.split()) <= _MOST_WORDS and name.count(",") < 2 for name in names):
        return None
    if sentence.text.startswith("how many") and measure.compute == "value":
        names = [f"number of {name}" for name in names]
    by = _BY.search(sentence.text)
    unit = _UNITS.get((by["unit"] or "year")[0]) if by else None
    basis = "forecast" if _FORECAST.search(bare.text) else None
    return replace(measure, measures=tuple(map(bare.restored, names)), by=unit, basis=basis)


def _operation(whole: str, text: str, time: TimeScope) -> tuple[Measure | None, str]:
    """And the text without the words that ask for it."""
    ranked, order = _RANKED.search(whole), _ORDER.search(whole)
    end = "last" if order and not order["first"] else "first"
    if ranked and ranked["when"] and (threshold := _THRESHOLD.search(text)):
        value = float(threshold["number"].replace(",", "")) * _SCALES.get((threshold["scale"] or "").lower(), 1)
        value = -value if threshold["minus"] else value
        above, below = (value, None) if threshold["above"] else (None, value)
        return Measure(compute=end, above=above, below=below, is_explicit=True), _ORDER.sub(GAP, _cut(text, threshold))
    if (time.each or _RANK.search(text)) and (growth := _GROWTH.search(text)):
        text, whole = f"{_cut(text, growth)} growth", _GROWTH.sub(GAP, whole)
    if rank := _RANK.search(text):
        refusal = "only the highest and the lowest are ranked" if rank["runner_up"] else ""
        is_known = bool(ranked and (ranked["known"] or ranked["when"]))
        is_explicit = is_known or whole.endswith((" been", " ever"))
        measure = Measure(compute="highest" if rank["highest"] else "lowest", is_explicit=is_explicit, refusal=refusal)
        if ranked and not is_known:
            return replace(measure, ranks_unknown=True), _cut(text, rank).split(GAP, 1)[1]
        return measure, _cut(text, rank)
    if ranked and ranked["when"]:
        text = _AGENT.sub(GAP, text)
        if order and (step := _STEP.search(text)):
            return Measure(compute=end, step="rise" if step["rise"] else "fall"), _ORDER.sub(GAP, _cut(text, step))
        return None, text
    if (moved := _MOVED.search(whole)) or (time.ends and not time.each and (time.compared or text.endswith("growth"))):
        text = _GROWTH.sub(GAP, text if moved else text.removesuffix("growth"))
        return Measure(compute="change", is_explicit=bool(moved and moved["plain"])), _MOVE.sub(GAP, text)
    if ratio := _RATIO.search(text):
        return Measure(compute="ratio", is_explicit=True), "/ /".join(filter(None, ratio.groups()))
    if not _ASKS_VALUE.match(whole):
        return None, text
    if summary := _SUMMARY.search(text):
        return Measure(compute="average" if summary["average"] else "total"), _cut(text, summary)
    if time.each or whole.startswith(_TABLES) or (time.ends and len(time.spans) == 1):
        return Measure(), text
    is_dated = len(time.spans or time.near) == 1 or time.latest == 1
    is_list = whole.startswith(("what were", "what are")) and _LISTED.search(text)
    if is_list or not (is_dated or time.spans):
        return None, text
    return Measure(compute="value" if is_dated else None), text


def _cut(text: str, found: re.Match[str]) -> str:
    return f"{text[: found.start()]}{GAP}{text[found.end() :]}"
