"""The model's part in the build of one period, and what that is likely to cost."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from eragraph.partition_server.contents import Chunk, Community, Entity, Hint, Passage, Relation
from eragraph.partition_server.format.manifest import BuildSettings
from eragraph.partition_server.indexing.analysis import Analyses, analyse
from eragraph.partition_server.indexing.graph import merge_graph
from eragraph.partition_server.indexing.leiden import find_communities
from eragraph.partition_server.indexing.llm import merging, reports
from eragraph.partition_server.indexing.llm.asking import Asker, Failures, ReplyCache
from eragraph.partition_server.indexing.llm.extraction import (
    Excerpt,
    Extraction,
    ExtractionPrompts,
    excerpts,
    extract_chunk,
    hint_prompt,
    hint_wording,
    read_hints,
)
from eragraph.partition_server.indexing.passages import make_chunks
from eragraph.partition_server.indexing.rules.extract import extract
from eragraph.partition_server.indexing.rules.reports import write_reports
from eragraph.shared.documents import Document
from eragraph.shared.model.calls import each, run
from eragraph.shared.model.settings import Usage
from eragraph.shared.model.spending import Spending
from eragraph.shared.model.texts import CallError, Prompt, PromptTooLongError, clip, instructions
from eragraph.shared.terms import count_tokens

Outcome = TypeVar("Outcome")
Progress = Callable[[str, int, int], None]

# What depends on the model's replies is assumed, for each token of a chunk: about 27 records from 1,200 tokens,
# and a quarter as many from a round of gleaning.
RECORDS_SHARE, GLEANED_SHARE, FOUND_SHARE = 1.0, 0.25, 0.12
SUMMARY_CALL, TEXT_FOR_A_SUMMARY = Usage(1, 0, 550, 140), 2_500
REPORT_CALL, TEXT_FOR_A_REPORT = Usage(1, 0, 1_200, 400), 1_200
HINT_TOKENS = 150


class ModelSteps:
    """Each step says in `warnings` what it had to do without, and fails only if that is too much."""

    def __init__(
        self, settings: BuildSettings, spending: Spending, cache: Path, progress: Progress | None = None
    ) -> None:
        self._settings, self._spending, self._progress = settings, spending, progress
        self._prompts = spending.model.prompts
        self._cache = ReplyCache(cache, spending.model.name)
        self._asker = Asker(spending, self._cache)
        self.warnings: list[str] = []

    def extract(
        self, documents: Sequence[Document], passages: Sequence[Passage], chunks: Sequence[Chunk]
    ) -> tuple[list[Entity], list[Relation]]:
        prompts = ExtractionPrompts(self._settings, self._prompts)
        texts = excerpts(documents, passages, chunks, self._settings)
        results = self._run(
            "extracting",
            [range(len(texts))],
            lambda n: extract_chunk(texts[n], prompts, self._asker),
            lambda n: texts[n].place,
            Failures(len(texts), "chunks", "their text can be searched, but is not in the graph"),
        )
        found = [results[n] for n in sorted(results)]
        self._note_losses(found)
        entities, relations = merging.merge_extractions(
            found, self._settings.entity_types, self._settings.merge_descriptions
        )
        names = [entity.name for entity in entities]
        names += [f"{names[relation.source]} - {names[relation.target]}" for relation in relations]
        described = self._describe(documents, passages, names, [*entities, *relations])
        return (
            [replace(entity, description=described[n]) for n, entity in enumerate(entities)],
            [replace(relation, description=described[n]) for n, relation in enumerate(relations, len(entities))],
        )

    def report(
        self,
        documents: Sequence[Document],
        passages: Sequence[Passage],
        entities: Sequence[Entity],
        relations: Sequence[Relation],
        communities: Sequence[Community],
    ) -> list[Community]:
        """Bottom-up, so that a broad community is reported from the reports of its parts."""
        written = list(communities)
        wording = instructions("report", self._prompts)
        briefs_within = cache(partial(reports.Briefs, documents, passages, entities, relations, wording))
        parts = reports.parts_of(communities)

        async def write(n: int) -> None:
            briefs = briefs_within(self._spending.prompt_room(reports.REPLY_TOKENS))
            if brief := briefs.brief(written[n], [written[part] for part in parts[n]]):
                read = partial(reports.read_report, written[n], brief)
                written[n] = await self._asker.ask(brief.prompt, brief.documents, read)

        levels = sorted({community.level for community in communities}, reverse=True)
        self._run(
            "reporting",
            [[n for n, community in enumerate(communities) if community.level == level] for level in levels],
            write,
            lambda n: f'"{written[n].title}"',
            Failures(len(communities), "reports", "those are made of quotes instead"),
        )
        return written

    def hints(self, documents: Sequence[Document], passages: Sequence[Passage], chunks: Sequence[Chunk]) -> list[Hint]:
        wording, texts = hint_wording(self._prompts), excerpts(documents, passages, chunks, self._settings)
        results = self._run(
            "hinting",
            [range(len(texts))],
            lambda n: self._asker.ask(hint_prompt(wording, texts[n]), (texts[n].document.id,), read_hints),
            lambda n: texts[n].place,
            Failures(len(texts), "chunks", "those have no summary or questions"),
        )
        return [Hint(n, text) for n in sorted(results) for text in results[n]]

    def prune(self) -> None:
        """To be called once every step is done."""
        self._cache.prune()

    def _describe(
        self,
        documents: Sequence[Document],
        passages: Sequence[Passage],
        names: Sequence[str],
        things: Sequence[Entity | Relation],
    ) -> list[str]:
        wording = instructions("summarise", self._prompts, words=merging.SUMMARY_WORDS)
        long = [n for n, thing in enumerate(things) if merging.is_long(thing.description)]

        def summarise(n: int) -> Awaitable[str]:
            sources = reports.documents_of(documents, passages, things[n].passages)
            return merging.summarise(names[n], things[n].description, sources, wording, self._asker)

        failures = Failures(len(long), "lists of descriptions", "those are cut short instead")
        results = self._run("summarising", [long], summarise, lambda n: f'"{names[n]}"', failures)
        return [results.get(n) or clip(thing.description, merging.SUMMARY_TOKENS) for n, thing in enumerate(things)]

    def _run(
        self,
        stage: str,
        waves: Sequence[Sequence[int]],
        work: Callable[[int], Awaitable[Outcome]],
        place: Callable[[int], str],
        failures: Failures,
    ) -> dict[int, Outcome]:
        """The results of the items that did not fail. Those of one wave run side by side."""
        results: dict[int, Outcome] = {}
        done, total = 0, sum(map(len, waves))

        async def refitted(n: int) -> Outcome:
            room = self._spending.prompt_room(0)
            try:
                return await work(n)
            except PromptTooLongError:
                if self._spending.prompt_room(0) == room:
                    raise
                return await work(n)

        async def attempt(n: int) -> None:
            nonlocal done
            try:
                results[n] = await refitted(n)
            except CallError as error:
                failures.add(place(n), error)
            done += 1
            if self._progress:
                self._progress(stage, done, total)

        for wave in waves:
            run(each(wave, attempt, self._spending.model.concurrency))
        self.warnings += failures.warnings(self._spending.has_been_useful)
        return results

    def _note_losses(self, found: Sequence[Extraction]) -> None:
        kept = sum(len(extraction.entities) + len(extraction.relations) for extraction in found)
        if lost := sum(extraction.lost for extraction in found):
            self.warnings.append(
                f"{lost:,} of the model's {kept + lost:,} records were left out: unreadable, or not from the text."
            )
        if failed := sum(extraction.gleaning_failed for extraction in found):
            self.warnings.append(
                f"Gleaning failed for {failed:,} of {len(found):,} chunks; they keep what came before."
            )


def estimate(documents: Sequence[Document], settings: BuildSettings, cache: Path, prompts: Path | None = None) -> Usage:
    """Errs on the high side for an edited period, since which communities will change is not known beforehand."""
    replies = ReplyCache(cache, settings.llm)
    found = analyse(documents, by_rules=settings.extractor != "llm" and settings.reporter == "llm")
    texts = excerpts(documents, found.passages, make_chunks(documents, found.tokens, settings), settings)
    total = Usage()
    if settings.extractor == "llm":
        wording = ExtractionPrompts(settings, prompts)
        total = sum((_extraction(text, wording, replies) for text in texts), total)
        size, is_cached = sum(count_tokens(text.text) for text in texts), not total.calls
        if settings.merge_descriptions == "join":
            total += _times(SUMMARY_CALL, size // TEXT_FOR_A_SUMMARY, is_cached)
        if settings.reporter == "llm":
            total += _times(REPORT_CALL, -(-size // TEXT_FOR_A_REPORT), False)
    elif settings.reporter == "llm":
        total += _reports_on_fast_graph(documents, found, prompts)
    if settings.chunk_hints:
        asked = hint_wording(prompts)
        total = sum((_call(hint_prompt(asked, text), HINT_TOKENS, replies) for text in texts), total)
    return total


def _extraction(text: Excerpt, prompts: ExtractionPrompts, replies: ReplyCache) -> Usage:
    size = count_tokens(text.text)
    first = _call(prompts.first(text), round(size * RECORDS_SHARE), replies)
    found = round(size * FOUND_SHARE)
    glean = Usage(1, 0, prompts.glean(text, Extraction()).tokens + found, round(size * GLEANED_SHARE))
    check = Usage(1, 0, prompts.check(text, Extraction()).tokens + found, 1)
    rounds, is_cached = prompts.gleanings, not first.calls
    return first + _times(glean, rounds, is_cached) + _times(check, max(rounds - 1, 0), is_cached)


def _reports_on_fast_graph(documents: Sequence[Document], found: Analyses, prompts: Path | None) -> Usage:
    """This graph costs nothing, so it is built, and its prompts are counted."""
    passages = found.passages
    entities, relations = extract(documents, passages, found.worth, found.readings)
    # An estimate embeds nothing, so its communities are near those of the build, and not the same.
    meanings = np.zeros((len(passages), 1), np.float32)
    communities = find_communities(merge_graph(entities, relations, meanings))
    quoted = write_reports(documents, passages, found.worth, entities, communities, meanings)
    wording = instructions("report", prompts)
    room = reports.MATERIAL_TOKENS + count_tokens(wording)
    briefs = reports.Briefs(documents, passages, entities, relations, wording, room)
    total = Usage()
    for community, parts in zip(quoted, reports.parts_of(quoted), strict=True):
        if brief := briefs.brief(community, [quoted[n] for n in parts]):
            total += Usage(1, 0, brief.prompt.tokens, REPORT_CALL.completion_tokens)
    return total


def _call(prompt: Prompt, written: int, replies: ReplyCache) -> Usage:
    return _times(Usage(1, 0, prompt.tokens, written), 1, replies.get(prompt) is not None)


def _times(call: Usage, count: int, is_cached: bool) -> Usage:
    if is_cached:
        return Usage(cached_calls=count)
    return Usage(count, 0, count * call.prompt_tokens, count * call.completion_tokens)
