"""Reading the best dozen quotes together with the question, by a cross-encoder."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from eragraph.federator.search.found import Pick
from eragraph.federator.search.links import chain_of
from eragraph.federator.search.rank import UNIT, score
from eragraph.federator.search.select import in_varied_order
from eragraph.shared.embedding import DEFAULT_EMBEDDER, load_cross_encoder, suits

READ = 12
# A chain stays the answer unless one passage comes out this far above it.
_CHAIN_LEAD = 2 * UNIT
# The model reads a text's start, which must not be all title and heading.
_TITLE_WORDS, _HEADING_WORDS = 12, 20


@dataclass(frozen=True, slots=True)
class Reranked:
    picks: Sequence[Pick]
    path: tuple[str, ...]
    judgement: float | None = None
    """What the cross-encoder made of the answer, if it read it."""

    @property
    def answer(self) -> Pick:
        return self.picks[max(0, len(self.path) - 1)]


async def rerank(question: str, picks: Sequence[Pick], path: tuple[str, ...]) -> Reranked:
    """Only the first dozen change places, so a search without the model finds the same quotes."""
    places = [n for n, pick in enumerate(picks[:READ]) if not pick.cell.asked]
    if not (judgements := await asyncio.to_thread(_judge, question, [picks[n] for n in places])):
        return Reranked(picks, path)
    judged = {picks[n].key: judgement for n, judgement in zip(places, judgements, strict=True)}
    # The signal counts down from the best judgement, so that scores keep their scale.
    rescored = [_rescored(pick, judged.get(pick.key, min(judgements)) - max(judgements)) for pick in picks]
    rivals = [rescored[n].score for n in places if n >= len(path)]
    if path and rescored[len(path) - 1].score >= max(rivals, default=0) - _CHAIN_LEAD:
        return Reranked(rescored, path, judged[picks[len(path) - 1].key])
    for n, pick in zip(places, in_varied_order([rescored[n] for n in places]), strict=True):
        rescored[n] = replace(pick, leads=n == places[0])
    return Reranked(rescored, (), judged[rescored[places[0]].key])


def _judge(question: str, picks: Sequence[Pick]) -> list[float]:
    """For each, a tenth of the log odds that it answers. Empty if the model is not to be had, or lacks the language."""
    texts = [" ".join(map(_wording, chain_of(pick))) for pick in picks]
    is_english = suits(DEFAULT_EMBEDDER, [question]) and suits(DEFAULT_EMBEDDER, texts)
    model = load_cross_encoder() if is_english else None
    return [model.score(question, text) / 10 for text in texts] if model else []


def _rescored(pick: Pick, judgement: float) -> Pick:
    signal = {"cross_encoder": judgement}
    return replace(pick, score=pick.score + score(signal), signals={**pick.signals, **signal})


def _wording(pick: Pick) -> str:
    quote, document = pick.quote, pick.quote.document
    title, heading = document.title.split()[:_TITLE_WORDS], quote.context.split()[-_HEADING_WORDS:]
    day = document.stated_date or document.date.start
    text = " ".join(each.text for each in pick.excerpt)
    if document.title.rstrip("…") in text:
        title = []
    when = document.version if document.date.is_undated else f"{day:%B %Y}"
    label = (document.subject, " ".join(title), when, " ".join(heading))
    return f"{', '.join(dict.fromkeys(filter(None, label)))}: {text}"
