"""Where sentences begin and end, and which words two wordings of one differ in.

Finding them takes time in proportion to the text.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from eragraph.shared.language import month_names, word_list
from eragraph.shared.terms import UNSPACED, count_words

Span = tuple[int, int]

_CLOSERS = "\"'”’»)\\]」』）》*_"
_BOUNDARY = re.compile(
    rf"(?P<wide>[。！？｡।؟]+(?:[”’」』）》)]|\*\*(?=\s|$))*|(?<=[{UNSPACED}])[!?]+)"
    rf"|(?P<stop>(?<![.!?…])[.!?…]++)[{_CLOSERS}]*+(?=\s)"
    r"|(?P<line>\n)"
)
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*+\n|\f|\u2029")
_LAST_WORD = re.compile(r"[\w.&]*$")
_NEXT_WORD = re.compile(r"\s*+[\"'“‘(\[*_]*+(\w*)(\.?)")
_LIST_ITEM = re.compile(r"[^\S\n]*+(?:[-*•▪◦·]\s|\d{1,2}[.)]\s|\d{1,2}、)")
_INITIALS = re.compile(r"(?:[^\W\d]\.)*[^\W\d]")
_QUOTED_ON = re.compile(r"[とっ]")
# From the best place to cut an overlong sentence to the worst.
_CUTS = tuple(
    re.compile(pattern)
    for pattern in (
        r"[;:](?=\s)|[；：]|\s(?:--|[–—•])(?=\s)",
        r",(?=\s+(?:and|but|which|while|so|as|because|with|including)\s)|，",
        r",(?=\s)|、",
        r"(?=\s)",
    )
)
_UNIT = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]{{1,200}}")

_ABBREVIATIONS = frozenset((*word_list("abbreviations", __file__), *month_names("english short")))
_LEADING = frozenset(word_list("leading_abbreviations"))
_OPENERS = frozenset(word_list("stop_words") + word_list("sentence_openers"))

_LOOK_BACK = 24
"""Longer than any abbreviation."""
_WRAPPED_LINE = 50
"""Text is seldom wrapped narrower than this, so a shorter line beside a far longer one was ended on purpose."""


# A figure keeps its separators and its sign, since 1.5 is not 15 and -2% is not 2%.
_WORD = re.compile(
    rf"[{UNSPACED}]|(?:(?<![\w%])[-−])?\d+(?:[.,/-]\d+)*(?![^\W{UNSPACED}])|[^\W_{UNSPACED}]+|[$€£¥₹%‰<>≤≥]"
)
_FEWEST_UNCHANGED = 4
"""Characters. A shorter run between two changes, such as "the", is marked with them."""


def split_paragraphs(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """The stretches between blank lines."""
    end = len(text) if end is None else end
    return _between(text, start, end, (gap.start() for gap in _PARAGRAPH_BREAK.finditer(text, start, end)))


def split_sentences(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """Offsets of each sentence, without the white space around it. Together they hold all the other characters."""
    return [
        sentence
        for first, last in split_paragraphs(text, start, end)
        for sentence in _between(text, first, last, _sentence_ends(text, first, last))
    ]


def cut_sentence(text: str, start: int, end: int, most_words: int) -> list[Span]:
    """The sentence in pieces of at most `most_words`, cut at clause marks where it has any."""
    if end - start <= 20 * most_words and count_words(text[start:end]) <= most_words:
        return [(start, end)]
    units = [unit.end() for unit in _UNIT.finditer(text, start, end)]
    least = max(1, most_words // 4)
    cuts, used = [], 0
    while len(units) - used > most_words:
        latest = min(used + most_words, len(units) - least) - 1
        cuts.append(_best_cut(text, units[used + least - 1], units[latest], end))
        while used < len(units) and units[used] <= cuts[-1]:
            used += 1
    return _between(text, start, end, cuts)


def trim(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def _between(text: str, start: int, end: int, cuts: Iterable[int]) -> list[Span]:
    spans = (trim(text, first, last) for first, last in pairwise([start, *cuts, end]))
    return [(first, last) for first, last in spans if first < last]


def _sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    for mark in _BOUNDARY.finditer(text, start, end):
        if mark["wide"]:
            ends = not _QUOTED_ON.match(text, mark.end(), end) or mark[0][-1] not in "」』"
        elif mark["line"]:
            ends = _line_ends_sentence(text, mark.start(), start, end)
        else:
            ends = _stop_ends_sentence(text, mark, start, end)
        if ends:
            yield mark.end()


def _stop_ends_sentence(text: str, mark: re.Match[str], start: int, end: int) -> bool:
    following, dotted = _next_word(text, mark.end(), end)
    if mark["stop"] != ".":
        return not following.islower()
    word = _last_word(text, start, mark.start()).lower()
    if word in _LEADING:
        return False
    if word in _ABBREVIATIONS or _INITIALS.fullmatch(word):
        is_initial = dotted and len(following) == 1
        return following.istitle() and following.lower() in _OPENERS and not is_initial
    if word.isdigit() and len(word) <= 2:
        number = mark.start() - len(word)
        if number == start or text[number - 1] == "\n":
            return False
    # Before a lower-case word, a short one may be an abbreviation that is not on the list.
    return not following.islower() or (len(word) > 4 and mark[0] == ".")


def _line_ends_sentence(text: str, at: int, start: int, end: int) -> bool:
    if _LIST_ITEM.match(text, at + 1, end):
        return True
    line = text[max(start, at - _WRAPPED_LINE) : at].rpartition("\n")[2]
    if len(line) >= _WRAPPED_LINE or not line.rstrip()[-1:].isalnum() or line.split()[-1] in _OPENERS:
        return False
    next_line = text[at + 1 : min(end, at + 1 + 2 * _WRAPPED_LINE)].partition("\n")[0].strip()
    return next_line[:1].isupper() and len(next_line) >= 2 * len(line)


def _last_word(text: str, start: int, end: int) -> str:
    word = _LAST_WORD.search(text[max(start, end - _LOOK_BACK) : end])
    return word[0] if word else ""


def _next_word(text: str, start: int, end: int) -> tuple[str, bool]:
    word = _NEXT_WORD.match(text, start, end)
    return (word[1], bool(word[2])) if word else ("", False)


def _best_cut(text: str, earliest: int, latest: int, end: int) -> int:
    for pattern in _CUTS:
        marks = pattern.finditer(text, earliest - 1, min(end, latest + _LOOK_BACK))
        if places := [mark.end() for mark in marks if earliest <= mark.end() <= latest]:
            return places[-1]
    # With no space to cut at, keep an accent, a vowel sign or a joined emoji with its base.
    while latest > earliest and (
        unicodedata.category(text[latest])[0] == "M" or "\u200d" in text[latest - 1 : latest + 1]
    ):
        latest -= 1
    return latest


def word_spans(text: str) -> list[Span]:
    return [word.span() for word in _WORD.finditer(text)]


def comparable(text: str) -> str:
    """Equal for texts that differ only in capitals, spacing and punctuation."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def changed_spans(before: str, after: str) -> Iterator[tuple[Span, Span]]:
    """Each stretch of `before` that was replaced, and the stretch of `after` that replaced it. Either may be empty."""
    old, new = word_spans(before), word_spans(after)
    words = [[text[start:end].casefold() for start, end in spans] for text, spans in ((before, old), (after, new))]
    runs: list[tuple[int, int, int, int]] = []
    for kind, *run in SequenceMatcher(None, words[0], words[1], autojunk=False).get_opcodes():
        if kind != "equal":
            if runs and run[0] - runs[-1][1] == 1 and len(words[0][run[0] - 1]) < _FEWEST_UNCHANGED:
                run[0], _, run[2], _ = runs.pop()
            runs.append((run[0], run[1], run[2], run[3]))
    for old_first, old_end, new_first, new_end in runs:
        yield _stretch(old, old_first, old_end), _stretch(new, new_first, new_end)


def _stretch(words: list[Span], first: int, end: int) -> Span:
    if first < end:
        return words[first][0], words[end - 1][1]
    place = words[first][0] if first < len(words) else words[-1][1] if words else 0
    return place, place
