"""Checking a model's answer against its evidence, sentence by sentence, and letting out only what has been checked."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from eragraph.shared.api.answers import Evidence, Result, SeriesPoint
from eragraph.shared.model.texts import missing_figures, without_reasoning
from eragraph.shared.sentences import split_sentences

NO_ANSWER = "NO_ANSWER"

CITATION = re.compile(
    r"[\[【]\^?(?:(?:source|evidence)s?:? ?)?(\d{1,9}(?: ?[,;，–-] ?\d{1,9}){0,30})[\]】]", re.IGNORECASE
)
_SPACED_CITATION = re.compile(rf"( ?){CITATION.pattern}", re.IGNORECASE)
_NUMBERS = re.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
_NO_ANSWER = re.compile(rf"\W{{0,4}}{NO_ANSWER}[\s*`.:,;—–-]*")
_NOT_A_FIGURE = re.compile(r"^\s*\d{1,2}[.)]\s|\b(?:FY)?\d{4}-(?:Q[1-4]|W\d\d|\d\d(?:-\d\d)?)\b")
_YEAR = re.compile(r"\d{4}")
_LONGEST_RANGE = 20
_SCALES = ((1e12, " trillion"), (1e9, " billion"), (1e6, " million"))

_MAY_END_SENTENCE = re.compile(r"[.!?](?!\d)|[。！？\n\]】]")
_UNFINISHED = re.compile(r"[\[【<][^\]】>]{0,40}$")
_LOOK_BACK = 4
"""A sentence is known to have ended only some characters into the next."""


@dataclass(frozen=True, slots=True)
class _CheckedSentence:
    text: str
    """As it is shown, with the white space that follows it."""
    cited: tuple[int, ...]
    invented: tuple[int, ...]
    unsupported: tuple[str, ...]
    """Its figures that the text it cites does not hold."""


@dataclass(frozen=True, slots=True)
class Checked:
    sentences: tuple[_CheckedSentence, ...]
    declines: bool
    """Whether the model said that the evidence does not answer."""

    @property
    def text(self) -> str:
        return "".join(sentence.text for sentence in self.sentences).strip()

    @property
    def cites(self) -> bool:
        return any(sentence.cited for sentence in self.sentences)

    def warnings(self) -> Iterator[str]:
        if invented := dict.fromkeys(n for sentence in self.sentences for n in sentence.invented):
            yield f"The model cited evidence that it was not given, which was removed: {', '.join(map(str, invented))}."
        if figures := dict.fromkeys(figure for sentence in self.sentences for figure in sentence.unsupported):
            yield f"The model wrote figures that its sources do not bear out: {'; '.join(figures)}."


def check_answer(
    text: str,
    evidence: Sequence[Evidence],
    periods: Sequence[str] = (),
    result: Result | None = None,
    series: Sequence[SeriesPoint] = (),
) -> Checked:
    """`evidence` is what the model was shown. The years of `periods` and the result's figures need no source."""
    declines = _NO_ANSWER.match(text) is not None
    text = _NO_ANSWER.sub(lambda found: " " if found.start() else "", text)
    sources = {item.n: source_text(item) for item in evidence}
    for point in series:
        for n in sources.keys() & point.evidence:
            sources[n] += f" {_spellings(point.value)}"
    given = " ".join(_YEAR.findall(" ".join(periods)))
    if result:
        given += f" {result.text} {'' if result.value is None else _spellings(result.value)}"
    return Checked(tuple(_check(sentence, sources, given, series) for sentence in _sentences(text)), declines)


def spoken(value: float) -> str:
    """A value in base units as people write it: 19000000000 is "19 billion"."""
    scale, word = next(((scale, word) for scale, word in _SCALES if abs(value) >= scale), (1, ""))
    return _digits(value / scale) + word


def _spellings(value: float) -> str:
    return f"{spoken(value)} {_digits(value)}"


def _digits(value: float) -> str:
    return f"{value:.9f}".rstrip("0").rstrip(".") if abs(value) < 1e6 else f"{value:.0f}"


def _misplaced(sentence: str, series: Sequence[SeriesPoint]) -> list[str]:
    """The one figure of a sentence that names one period, if the series has that figure only for other periods."""
    named, figures = {point.period for point in series if point.period in sentence}, unsupported_figures(sentence, "")
    if len(named) != 1 or len(figures) != 1:
        return []
    holders = {point.period for point in series if not missing_figures(figures[0], _spellings(point.value))}
    return figures if holders and holders.isdisjoint(named) else []


def source_text(item: Evidence) -> str:
    return " ".join((item.text, item.context, item.title, item.subject, item.period, item.when))


def unsupported_figures(claim: str, source: str) -> list[str]:
    return missing_figures(_NOT_A_FIGURE.sub(" ", CITATION.sub(" ", claim)), source)


def _sentences(text: str) -> list[str]:
    """A citation belongs to the sentence before it, on whichever side of the full stop it stands."""
    blanked = CITATION.sub(lambda found: " " * len(found[0]), text)
    lines = re.finditer(r"[^\n]+", blanked)
    starts = [start for line in lines for start, _ in split_sentences(blanked, *line.span())]
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)])] if starts else []


def _check(sentence: str, sources: dict[int, str], given: str, series: Sequence[SeriesPoint]) -> _CheckedSentence:
    cited: dict[int, None] = {}
    invented: dict[int, None] = {}

    def keep_real(found: re.Match[str]) -> str:
        numbers = list(_numbers(found[2]))
        real = [n for n in dict.fromkeys(numbers) if n in sources]
        cited.update(dict.fromkeys(real))
        invented.update(dict.fromkeys(n for n in numbers if n not in sources))
        keeps_space = real or CITATION.match(found.string, found.end())
        return (found[1] if keeps_space else "") + "".join(f"[{n}]" for n in real)

    body = sentence.rstrip()
    shown = _SPACED_CITATION.sub(keep_real, body)
    # Taking one citation out can join what stood around it into another.
    while invented and (again := _SPACED_CITATION.sub(keep_real, shown)) != shown:
        shown = again
    unsupported = unsupported_figures(shown, " ".join([given, *(sources[n] for n in cited)])) or _misplaced(
        shown, series
    )
    if unsupported:
        shown += f" (unverified: {'; '.join(unsupported)})"
    elif invented and not cited:
        shown += " (unverified)"
    return _CheckedSentence(shown + sentence[len(body) :], tuple(cited), tuple(invented), tuple(unsupported))


def _numbers(listed: str) -> Iterator[int]:
    for found in _NUMBERS.finditer(listed):
        first, last = int(found[1]), int(found[2] or found[1])
        yield from range(first, last + 1) if 0 <= last - first <= _LONGEST_RANGE else (first, last)


class Sluice:
    """Opens once the text has begun like an answer, with a cited sentence.

    Reasoning may come with no opening tag, and is then known for what it is only at its end. It does not begin so.
    """

    def __init__(self, check: Callable[[str], Checked], opening: str = "") -> None:
        self._check, self._opening = check, opening
        self._arrived = ""
        self._released = ""

    def feed(self, piece: str) -> str:
        """The further text that can be shown now."""
        self._arrived += piece
        if not _MAY_END_SENTENCE.search(self._arrived[-len(piece) - _LOOK_BACK :]):
            return ""
        whole = self._check(_UNFINISHED.sub("", without_reasoning(self._arrived))).sentences[:-1]
        if not whole or not whole[0].cited:
            return ""
        return self.rest_of(self._opening + "".join(sentence.text for sentence in whole))

    def rest_of(self, text: str) -> str:
        """What `text` adds to that shown so far. Nothing, if it has turned out differently."""
        if not text.startswith(self._released):
            return ""
        rest, self._released = text[len(self._released) :], text
        return rest
