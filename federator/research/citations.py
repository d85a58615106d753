"""Checking a model's answer against its sources, sentence by sentence, and letting out only what has been checked."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile
from typing import TypeVar

from eragraph.federator.research.calculator import Calculation
from eragraph.shared.api.answers import Answer, Evidence, Result, SeriesPoint
from eragraph.shared.footnotes import MARK
from eragraph.shared.model.numbers import (
    YEAR,
    Figure,
    as_figure,
    claimed_figures,
    is_among,
    is_plain_constant,
    stands_in,
    stands_in_quote,
)
from eragraph.shared.model.texts import CITATION, clip, without_reasoning
from eragraph.shared.sentences import split_sentences
from eragraph.shared.tools.lines import text_of

NO_ANSWER = "NO_ANSWER"
Citing = TypeVar("Citing", Result, SeriesPoint)

_SPACED_CITATION = re.compile(rf"( ?){CITATION.pattern}", re.IGNORECASE)
_NUMBERS = re.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
_NO_ANSWER = re.compile(rf"\W{{0,4}}{NO_ANSWER}[\s*`.:,;—–-]*")
_NAME_WITH_DIGITS = re.compile(r"(?<![\w$€£.,])(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[A-Za-z0-9-]+")
_QUOTATION = re.compile(r'(?<!\w)"([^"\n]+)"|“([^”\n]+)”|「([^」\n]+)」|«([^»\n]+)»|„([^“\n]+)“', re.ASCII)
_OMISSION = re.compile(r"…|\.\.\.|\[[^\]]*\]")
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")
_ROW_END = re.compile(r"\s*\|$|$")
_LONGEST_RANGE, _QUOTED_TOKENS, _MOST_FAULTS = 20, 30, 12

_MAY_END_SENTENCE = re.compile(r"[.!?](?!\d)|[。！？\n\]】]")
_UNFINISHED = re.compile(r"[\[【<][^\]】>]{0,40}$")
_LOOK_BACK = 4
"""A sentence is known to have ended only some characters into the next."""


@dataclass(slots=True)
class Sources:
    """All that a model was shown, and so all that its answer may rest on."""

    evidence: dict[int, Evidence] = field(default_factory=dict)
    asked: list[str] = field(default_factory=list)
    """The question, its periods and what was searched for. A sentence may name these to say that nothing is known."""
    results: list[Result] = field(default_factory=list)
    series: list[SeriesPoint] = field(default_factory=list)
    counts: set[int] = field(default_factory=set)
    """Of documents and passages, by the operations."""
    calculations: list[Calculation] = field(default_factory=list)

    def show(self, evidence: Iterable[Evidence]) -> None:
        self.evidence.update((item.n, item) for item in evidence)

    def bear_out(self, figure: Figure, cited: Collection[int]) -> bool:
        """Whether it stands in some of this evidence, or an operation worked it out."""
        values = [point.value for point in self.series if any(n in cited for n in point.evidence)]
        return (
            any(stands_in_quote(figure, self.evidence[n]) for n in cited)
            or any(stands_in(figure, result.text) for result in self.results)
            or is_among(figure, [*values, *(result.value for result in self.results if result.value is not None)])
            or (figure.is_bare and figure.number in self.counts)
        )

    def unfounded(self, calculation: Calculation, cited: Collection[int], earlier: Sequence[Calculation]) -> list[str]:
        """Its inputs that come from nowhere. From constants alone, any figure could be made."""
        inputs, values = list(map(as_figure, calculation.inputs)), [own.value for own in earlier]
        lacking = [figure for figure in inputs if not (self.bear_out(figure, cited) or is_among(figure, values))]
        return [figure.written for figure in lacking if lacking == inputs or not is_plain_constant(figure)]

    def calculated(self, cited: Collection[int]) -> list[Calculation]:
        founded: list[Calculation] = []
        for calculation in self.calculations:
            if not self.unfounded(calculation, cited, founded):
                founded.append(calculation)
        return founded


@dataclass(frozen=True, slots=True)
class _CheckedSentence:
    text: str
    """As it is shown, with the white space that follows it."""
    cited: tuple[int, ...]
    invented: tuple[int, ...]
    figures: tuple[str, ...]
    quotations: tuple[str, ...]
    """These two are those that its sources do not bear out."""

    @property
    def is_sound(self) -> bool:
        return not (self.invented or self.figures or self.quotations)


@dataclass(frozen=True, slots=True)
class Checked:
    sentences: tuple[_CheckedSentence, ...]
    declines: bool
    """Whether the model said that the evidence does not answer."""
    written: str
    """As the model wrote it."""
    is_cut: bool
    is_count: bool
    """It gives what an operation counted, which no one quote bears out."""

    @property
    def text(self) -> str:
        return "".join(sentence.text for sentence in self.sentences).strip()

    @property
    def cited(self) -> list[int]:
        return list(dict.fromkeys(n for sentence in self.sentences for n in sentence.cited))

    @property
    def is_sound(self) -> bool:
        return all(sentence.is_sound for sentence in self.sentences)

    def warnings(self) -> Iterator[str]:
        if invented := dict.fromkeys(n for sentence in self.sentences for n in sentence.invented):
            yield f"The model cited evidence that it was not given, which was removed: {', '.join(map(str, invented))}."
        if figures := dict.fromkeys(figure for sentence in self.sentences for figure in sentence.figures):
            yield f"The model wrote figures that its sources do not bear out: {'; '.join(figures)}."
        if quotations := dict.fromkeys(text for sentence in self.sentences for text in sentence.quotations):
            yield f"The model quoted words that its sources do not have: {'; '.join(quotations)}."
        if self.is_cut:
            yield "The model's answer was cut off at its length limit."

    @property
    def faults(self) -> str:
        """As the model is told them."""
        return "\n".join(list(dict.fromkeys(self._faults()))[:_MOST_FAULTS])

    def _faults(self) -> Iterator[str]:
        for sentence in self.sentences:
            yield from (f"There is no evidence [{n}]." for n in sentence.invented)
            where = "".join(f"[{n}]" for n in sentence.cited) or "any text that its sentence cites"
            yield from (f"{figure} is not in {where}, nor calculated from cited text." for figure in sentence.figures)
            yield from (f"{quotation} is not word for word in {where}." for quotation in sentence.quotations)


def check_answer(written: str, sources: Sources, is_cut: bool = False) -> Checked:
    """An answer that was cut off loses its unfinished sentence."""
    text = _NO_ANSWER.sub(lambda found: " " if found.start() else "", written)
    sentences = _sentences(text)
    sentences = sentences[:-1] if is_cut and sentences[1:] else sentences
    cited = sources.evidence.keys() & {n for found in CITATION.finditer(text) for n in _numbers(found[1])}
    calculated = sources.calculated(cited)
    return Checked(
        sentences=tuple(_check(sentence, sources, calculated) for sentence in sentences),
        declines=_NO_ANSWER.match(written) is not None,
        written=written,
        is_cut=is_cut,
        is_count=any(figure.is_bare and figure.number in sources.counts for figure in claimed_figures(text)),
    )


def _sentences(text: str) -> list[str]:
    """A citation belongs to the sentence before it, on whichever side of the full stop it stands.

    No sentence ends inside a quotation, or in a table's row.
    """
    blanked = CITATION.sub(lambda found: " " * len(found[0]), text)
    blanked = _QUOTATION.sub(lambda found: re.sub("[.!?。！？]", ",", found[0][:-2]) + found[0][-2:], blanked)
    starts: list[int] = []
    for line in re.finditer(r"\S[^\n]*", blanked):
        spans = [line.span()] if line[0].startswith("|") else split_sentences(blanked, *line.span())
        starts += (start for start, _ in spans)
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)])] if starts else []


def _check(sentence: str, sources: Sources, calculated: Sequence[Calculation]) -> _CheckedSentence:
    cited: dict[int, None] = {}
    invented: dict[int, None] = {}

    def keep_real(found: re.Match[str]) -> str:
        numbers = list(_numbers(found[2]))
        real = [n for n in dict.fromkeys(numbers) if n in sources.evidence]
        cited.update(dict.fromkeys(real))
        invented.update(dict.fromkeys(n for n in numbers if n not in sources.evidence))
        keeps_space = real or CITATION.match(found.string, found.end())
        return (found[1] if keeps_space else "") + "".join(f"[{n}]" for n in real)

    body = sentence.rstrip()
    shown = _SPACED_CITATION.sub(keep_real, body)
    # Taking one citation out can join what stood around it into another.
    while invented and (again := _SPACED_CITATION.sub(keep_real, shown)) != shown:
        shown = again
    figures = _unsupported(shown, cited, sources, calculated) or _misplaced(shown, sources.series)
    quotations = _misquoted(shown, cited, sources)
    if doubted := [*figures, *["the quotation"] * bool(quotations)]:
        shown = _ROW_END.sub(lambda end: f" (unverified: {'; '.join(doubted)}){end[0]}", shown, count=1)
    elif invented and not cited:
        shown = _ROW_END.sub(lambda end: f" (unverified){end[0]}", shown, count=1)
    return _CheckedSentence(shown + sentence[len(body) :], tuple(cited), tuple(invented), figures, quotations)


def _unsupported(
    sentence: str, cited: Collection[int], sources: Sources, calculated: Sequence[Calculation]
) -> tuple[str, ...]:
    """The years and the names of the question need no source. Nor does a year in a heading, which cites nothing."""
    if not claimed_figures(sentence):
        return ()
    asked = " ".join(sources.asked)
    dated = " ".join(f"{item.when} {item.context} {item.text}" for item in sources.evidence.values() if not cited)
    names, years = set(_NAME_WITH_DIGITS.findall(asked)), set(YEAR.findall(f"{asked} {dated}"))
    figures = claimed_figures(_NAME_WITH_DIGITS.sub(lambda name: " " if name[0] in names else name[0], sentence))
    # A sentence may show its working.
    used = [own for own in calculated if any(is_among(figure, [own.value], in_any_scale=True) for figure in figures)]
    working = {float(number) for own in used for number in own.inputs}
    lacking = (
        figure.written
        for figure in figures
        if not (figure.is_bare and (figure.written in years or figure.number in working))
        and not (sources.bear_out(figure, cited) or is_among(figure, [own.value for own in used], in_any_scale=True))
    )
    return tuple(dict.fromkeys(lacking))


def _misplaced(sentence: str, series: Sequence[SeriesPoint]) -> tuple[str, ...]:
    """The one figure of a sentence that names one period, if the series has that figure only for other periods."""
    named, figures = {point.period for point in series if point.period in sentence}, claimed_figures(sentence)
    if len(named) != 1 or len(figures) != 1:
        return ()
    holders = {point.period for point in series if is_among(figures[0], [point.value])}
    return (figures[0].written,) if holders and holders.isdisjoint(named) else ()


def _misquoted(sentence: str, cited: Collection[int], sources: Sources) -> tuple[str, ...]:
    """The words must be the same and in order, with each omission marked. Case and punctuation may differ."""
    if not _QUOTATION.search(sentence):
        return ()
    own = sorted((sources.evidence[n] for n in cited), key=lambda item: (item.document, item.start))
    labels = (text for item in own for text in (text_of(item), item.context, item.title, item.subject))
    texts = [_words(text) for text in ([" ".join(item.text for item in own), *labels] if own else sources.asked)]
    wrong = []
    for quotation in _QUOTATION.finditer(sentence):
        parts = [words for part in _OMISSION.split(quotation[0]) if (words := _words(part)).strip()]
        if not any(_in_order(parts, text) for text in texts):
            wrong.append(clip(quotation[0], _QUOTED_TOKENS))
    return tuple(wrong)


def _words(text: str) -> str:
    """Each character of an unspaced script counts as a word."""
    return " ".join(["", *_WORD.findall(unicodedata.normalize("NFKC", text).casefold()), ""])


def _in_order(parts: Sequence[str], text: str) -> bool:
    done = 0
    for part in parts:
        if (done := text.find(part, done)) < 0:
            return False
        done += len(part) - 1
    return True


def _numbers(listed: str) -> Iterator[int]:
    for found in _NUMBERS.finditer(listed):
        first, last = int(found[1]), int(found[2] or found[1])
        yield from range(first, last + 1) if 0 <= last - first <= _LONGEST_RANGE else (first, last)


def renumbered(answer: Answer) -> Answer:
    """With the evidence that its text cites first, in that order."""
    known = {item.n: item for item in answer.evidence}
    order = dict.fromkeys([*(n for n in map(int, MARK.findall(answer.answer)) if n in known), *known])
    numbers = {old: new for new, old in enumerate(order, 1)}

    def moved(part: Citing) -> Citing:
        return replace(part, evidence=tuple(numbers[n] for n in part.evidence))

    explanation = answer.explanation
    scores = (replace(own, evidence=numbers[own.evidence]) for own in (explanation.scores if explanation else ()))
    return replace(
        answer,
        explanation=explanation and replace(explanation, scores=tuple(scores)),
        answer=MARK.sub(lambda found: f"[{numbers.get(int(found[1]), found[1])}]", answer.answer),
        evidence=tuple(replace(known[old], n=new) for old, new in numbers.items()),
        result=answer.result and moved(answer.result),
        series=tuple(map(moved, answer.series)),
    )


class Sluice:
    """Opens once the text has begun like an answer, with a cited sentence, and shuts at the first that fails.

    Reasoning may come with no opening tag, and is then known for what it is only at its end. It does not begin so.
    """

    def __init__(self, sources: Sources, opening: str = "") -> None:
        self._sources, self._opening = sources, opening
        self._arrived = ""
        self.released = ""

    def feed(self, piece: str) -> str:
        """The further text that can be shown now."""
        self._arrived += piece
        if not _MAY_END_SENTENCE.search(self._arrived[-len(piece) - _LOOK_BACK :]):
            return ""
        checked = check_answer(_UNFINISHED.sub("", without_reasoning(self._arrived)), self._sources)
        whole = list(takewhile(_can_be_shown, checked.sentences[:-1]))
        if checked.declines or not whole or not whole[0].cited:
            return ""
        text = self._opening + "".join(sentence.text for sentence in whole)
        if not text.startswith(self.released):
            return ""
        rest, self.released = text[len(self.released) :], text
        return rest


def _can_be_shown(sentence: _CheckedSentence) -> bool:
    """A quotation that is still open has yet to be checked."""
    return sentence.is_sound and not re.search('["“「«„]', _QUOTATION.sub("", sentence.text))
