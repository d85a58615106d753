"""The passages beside a quote that it needs to be understood: its list, its short section, or what it leans on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from eragraph.federator.members.fanout import FanOut
from eragraph.federator.search.found import Pick
from eragraph.shared.api.partition import Quote, Trait
from eragraph.shared.language import word_list
from eragraph.shared.terms import count_words

_REACH = 8
"""The most passages on each side."""
_SECTION_WORDS, _LEANING_WORDS, _LIST_WORDS = 40, 50, 90
_FEW_WORDS = 7
_LEANING = tuple(f"{opener}{after}" for opener in word_list("leaning_openers") for after in " ,'’")


async def with_neighbours(picks: Sequence[Pick], fan: FanOut, one_speaker: bool) -> list[Pick]:
    """Each pick with what it needs. A heading gives way to the text under it, whose label shows the heading."""
    sides = await _sides([pick for pick in picks if not pick.quote.traits & Trait.ROW], 1, fan, one_speaker)
    further = [pick for pick in picks if pick.key in sides and _reaches_further(pick.quote, *sides[pick.key])]
    sides |= await _sides(further, _REACH, fan, one_speaker)
    return [_completed(pick, *sides[pick.key]) if pick.key in sides else pick for pick in picks]


async def _sides(
    picks: Sequence[Pick], reach: int, fan: FanOut, one_speaker: bool
) -> dict[tuple[str, int], tuple[list[Quote], list[Quote]]]:
    """The passages before and after each pick in its document, the nearest first."""
    quotes = await fan.fetch(
        (pick.period, passage)
        for pick in picks
        for passage in range(pick.quote.passage - reach, pick.quote.passage + reach + 1)
        if 0 <= passage < fan.roster.by_label[pick.period].info.passages
    )

    def side(pick: Pick, step: int) -> list[Quote]:
        own, found = pick.quote, []
        for distance in range(1, reach + 1):
            other = quotes.get((pick.period, own.passage + step * distance))
            if not other or other.document.id != own.document.id or (one_speaker and other.context != own.context):
                break
            found.append(other)
        return found

    return {pick.key: (side(pick, -1), side(pick, 1)) for pick in picks}


def _reaches_further(quote: Quote, before: Sequence[Quote], after: Sequence[Quote]) -> bool:
    """Whether it may need more than the passages next to it: it opens a list, or its section may be short."""
    section = [quote, *(other for other in (*before, *after) if _is_beside(other, quote))]
    is_short = bool(quote.context) and len(section) > 1 and _words(section) <= _SECTION_WORDS
    return is_short or opens(quote) or any(_is_under(other, quote) for other in after)


def opens(quote: Quote) -> bool:
    """Whether it only announces what follows."""
    return bool(quote.traits & (Trait.HEADING | Trait.QUESTION)) or quote.text.endswith((":", "：", "...", "…"))


def _completed(pick: Pick, before: Sequence[Quote], after: Sequence[Quote]) -> Pick:
    quote = pick.quote
    under = [q for q in takewhile(lambda q: _is_under(q, quote), after) if not q.traits & Trait.HEADING]
    if under and quote.traits & Trait.HEADING:
        return _listing(replace(pick, quote=under[0]), under[1:], _SECTION_WORDS)
    if under:
        return _listing(pick, under, _LIST_WORDS)
    if quote.traits & Trait.HEADING:
        return pick
    earlier, later = (list(takewhile(lambda q: _is_beside(q, quote), side)) for side in (before, after))
    if opens(quote):
        # The answer to a question has another speaker.
        return _listing(pick, later or [q for q in after[:2] if not q.traits & Trait.HEADING], _LEANING_WORDS)
    if quote.context and max(len(earlier), len(later)) < _REACH and _words([*earlier, quote, *later]) <= _SECTION_WORDS:
        return replace(pick, beside=(*earlier, *later))
    needed = [q for q in earlier[:1] if leans(quote.text) or count_words(quote.text) < _FEW_WORDS]
    needed += [q for q in later[:1] if leans(q.text)]
    return replace(pick, beside=tuple(_fitting(needed, _LEANING_WORDS - count_words(quote.text))))


def _listing(pick: Pick, items: Sequence[Quote], words: int) -> Pick:
    """What a line announces comes with it, however long the first of it is."""
    kept = tuple(_fitting(items[: _REACH - 1], words - count_words(pick.quote.text)))
    kept = kept or tuple(items[:1] if opens(pick.quote) else ())
    return replace(pick, beside=kept, goes_on=len(kept) < len(items))


def _fitting(quotes: Iterable[Quote], words: int) -> Iterator[Quote]:
    for quote in quotes:
        words -= count_words(quote.text)
        if words < 0:
            return
        yield quote


def _is_under(quote: Quote, above: Quote) -> bool:
    """A context names the headings, lead-ins and outer items above a passage, and may shorten each."""
    return quote.context != above.context and " ".join(above.text.split()).rstrip(":：")[:40] in quote.context


def _is_beside(quote: Quote, other: Quote) -> bool:
    return quote.context == other.context and not quote.traits & (Trait.HEADING | Trait.ROW)


def leans(text: str) -> bool:
    """A long sentence is cut into passages, of which the later start in lower case."""
    return text.startswith(_LEANING) or text.partition(" ")[0].islower()


def _words(quotes: Iterable[Quote]) -> int:
    return sum(count_words(quote.text) for quote in quotes)
