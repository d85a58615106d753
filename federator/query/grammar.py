"""What the parts of the parser share: patterns made of word lists, and the text that they are matched against."""

import re
from dataclasses import dataclass

from eragraph.federator.query.tokens import MARKS, trimmed
from eragraph.shared.language import patterns

GAP = "|"
"""Stands where words of the asking were taken out, so that what lay on either side of them stays apart."""

_WORDS = patterns("question_words", beside=__file__)
# \b is no use between Chinese and Latin text, and would find a word inside `first_name` or `last-modified`.
_OPENS, _CLOSES = r"(?:(?<![A-Za-z\d_./-])|(?![A-Za-z]))", r"(?:(?![A-Za-z\d_-])|(?<![A-Za-z]))"
_LISTS = re.compile(r"\{([a-z ]+)\}")


def finder(pattern: str) -> re.Pattern[str]:
    """`{name other}` stands for any entry of those lists. A word with a capital is a name, and matches none."""

    def entries(names: re.Match[str]) -> str:
        return f"{_OPENS}(?:{'|'.join(_WORDS[name] for name in names[1].split())}){_CLOSES}"

    return re.compile(_LISTS.sub(entries, pattern))


QUOTED = re.compile(r"(?<![A-Za-z\d])[\"“'‘`]([^\"”`]{1,200}?)[\"”'’`](?![A-Za-z\d])|[“「《]([^”」》]{1,200})[”」》]")
DOCUMENT = finder("{document}")
_QUOTATION = re.compile(r"Quoted(\d+)Words")
_OPENING = finder(
    r"{wh auxiliary polite first last count times highest lowest average total}"
    r"|{change rise fall overview leading stating}"
    r"|(?:how|why|in|at|on|by|of|the|any|all|every|list|date|history|ratio|growth|since|during|across|mentions?)\b"
)
_CLAUSE_OPENING = re.compile(r"(?:^\W*|[:,.] +)([A-Z][a-z]*)\b")
_SECOND_QUESTION = re.compile(
    r"(?:[?？]|,? and (?:(?:in|under|for|at|by) )?(?=(?:what|why|how|who|which|when|where)\b))(?=.*\w)"
)
_POLITE = finder(r"^(?:\W*{polite})+|\bplease\b")


@dataclass(frozen=True, slots=True)
class Sentence:
    """The first question of a text, in which only names have capitals and each quotation is one word."""

    text: str
    quotations: tuple[str, ...]
    asks_more: bool

    @classmethod
    def of(cls, question: str) -> "Sentence":
        quotations: list[str] = []

        def set_aside(quoted: re.Match[str]) -> str:
            quotations.append(quoted[1] or quoted[2])
            return f" Quoted{len(quotations) - 1}Words "

        text = QUOTED.sub(set_aside, question.replace(GAP, " "))
        text, *more = _SECOND_QUESTION.split(_with_plain_capitals(text), maxsplit=1)
        text = _POLITE.sub(" ", text.replace("’s ", "'s "))
        text = text.replace("what's ", "what is ").replace("when's ", "when is ")
        return cls(" ".join(text.split()).strip(MARKS), tuple(quotations), bool(more))

    def restored(self, part: str) -> str:
        return _QUOTATION.sub(lambda found: "".join(self.quotations[int(found[1]) :][:1]), part)


def _with_plain_capitals(text: str) -> str:
    tokens = text.split()
    if not any(map(str.islower, tokens)) and any(token.lower() in ("the", "was", "did", "many") for token in tokens):
        # Typed as a headline or in capitals, where they tell nothing.
        return " ".join(token if _QUOTATION.match(token) else token.lower() for token in tokens)
    for opening in _CLAUSE_OPENING.finditer(text):
        lowered = text[: opening.start(1)] + opening[1].lower() + text[opening.end(1) :]
        if _OPENING.match(lowered, opening.start(1)):
            text = lowered
    return text


def is_quotation(part: str) -> bool:
    return bool(_QUOTATION.fullmatch(part))


def parts(text: str) -> list[str]:
    """What lies between the gaps."""
    return [part for piece in text.split(GAP) if (part := trimmed(piece))]
