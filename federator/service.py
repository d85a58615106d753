"""The federator service. Embedded use calls it directly, and gRPC and HTTP call it through the same interface."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from eragraph.federator import listing
from eragraph.federator.alignment.aligner import Aligner
from eragraph.federator.answerer import Answerer, Background, QuotingAnswerer
from eragraph.federator.ask import answer_question, search_passages
from eragraph.federator.members import Membership
from eragraph.federator.members.fanout import FanOut
from eragraph.federator.members.snapshot import Snapshot, Snapshots
from eragraph.federator.operations.diff import diff
from eragraph.federator.operations.figures import figures
from eragraph.federator.operations.grep import grep
from eragraph.federator.operations.read import read
from eragraph.federator.operations.themes import themes
from eragraph.federator.operations.timeline import neighbourhood, timeline
from eragraph.federator.research.brief import assemble_brief
from eragraph.federator.search.terms import QueryVectors
from eragraph.federator.versions.register import Register
from eragraph.shared.api import federator as api
from eragraph.shared.api.answers import Answer, Question, Update
from eragraph.shared.api.queries import (
    Asked,
    DiffQuery,
    FiguresQuery,
    GrepQuery,
    ReadQuery,
    SearchQuery,
    ThemesQuery,
    TimelineQuery,
    check,
)
from eragraph.shared.embedding import Embedder, load_embedder
from eragraph.shared.errors import EragraphError, ModelError, StaleGenerationError, UsageError
from eragraph.shared.model.settings import Model

Reply = TypeVar("Reply")

_ALIGN_SECONDS = 30


class Federator:
    """Implements `FederatorApi`. `state` is a folder for what it derives, and `overrides` the user's corrections."""

    def __init__(
        self,
        membership: Membership,
        state: Path | None = None,
        overrides: Path | None = None,
        model: Model | None = None,
        embedder_url: str | None = None,
    ) -> None:
        self._membership, self._model, self._embedder_url = membership, model, embedder_url
        self._embedders: dict[str, Embedder] = {}
        judge = None
        if model and model.judge_alignments:
            from eragraph.federator.research.judging import alignment_judge

            judge = alignment_judge(model)
        glossary = overrides.with_name("glossary.txt") if overrides else None
        self._snapshots = Snapshots(membership, Aligner(state, overrides, judge), Register(overrides), glossary)

    async def warm(self) -> None:
        """Align and load the embedder now, so that the first question does not wait for them."""
        roster = (await self._snapshots.snapshot()).roster
        if roster.embedder:
            # Listing and timelines need no embedder, and each question reports this failure itself.
            with suppress(ModelError):
                await QueryVectors(partial(self._embedder, roster.embedder)).embed(["ready"])

    async def keep_aligning(self) -> None:
        """The names of a removed document must leave the state folder even if no question comes."""
        while True:
            await asyncio.sleep(_ALIGN_SECONDS)
            # Each question reports such a failure itself.
            with suppress(EragraphError, OSError):
                await self._snapshots.snapshot()

    async def close(self) -> None:
        await self._membership.close()

    async def ask(self, request: Question) -> AsyncIterator[Update]:
        check_question(request)
        answerer = await self._answerer(request)
        refined = await answerer.refine(request)

        async def draft(snapshot: Snapshot, fan: FanOut) -> tuple[Answer, tuple[Background, ...]]:
            if request.brief:
                return await assemble_brief(request, refined, self._vectors(snapshot), snapshot, fan), ()
            return await answer_question(request, refined, answerer, self._vectors(snapshot), snapshot, fan)

        async with aclosing(answerer.write(*await self._consistently(draft))) as updates:
            async for update in updates:
                yield update

    async def list_partitions(self, request: api.ListPartitionsRequest) -> list[api.PartitionStatus]:
        return (await self._membership.roster()).statuses()

    async def list_documents(self, request: api.ListDocumentsRequest) -> list[api.IndexedDocument]:
        try:
            return await listing.documents(request, FanOut(await self._membership.roster(), retry_stale=True))
        except StaleGenerationError:
            return await listing.documents(request, FanOut(await self._membership.refresh()))

    async def list_entities(self, request: api.ListEntitiesRequest) -> list[api.AlignedEntity]:
        return await asyncio.to_thread(listing.entities, request, await self._snapshots.snapshot())

    async def get_settings(self, request: api.SettingsRequest) -> api.SettingsReply:
        return api.SettingsReply(listing.settings(await self._membership.roster()))

    async def search(self, request: SearchQuery) -> api.SearchResults:
        def search(query: SearchQuery, snapshot: Snapshot, fan: FanOut) -> Awaitable[api.SearchResults]:
            return search_passages(query, snapshot, fan, self._vectors(snapshot))

        return await self._run(search, request)

    async def grep(self, request: GrepQuery) -> api.Matches:
        return await self._run(grep, request, with_names=request.forms or bool(request.subjects))

    async def figures(self, request: FiguresQuery) -> api.Figures:
        return await self._run(figures, request)

    async def read(self, request: ReadQuery) -> api.Reading:
        return await self._run(read, request, with_names=bool(request.subjects))

    async def get_timeline(self, request: TimelineQuery) -> api.Timeline:
        return await self._run(timeline, request)

    async def get_diff(self, request: DiffQuery) -> api.Diff:
        return await self._run(diff, request)

    async def get_themes(self, request: ThemesQuery) -> api.Themes:
        return await self._run(themes, request)

    async def get_neighbourhood(self, request: api.NeighbourhoodRequest) -> api.Neighbourhood:
        return await self._consistently(partial(neighbourhood, request))

    async def _run(
        self, operation: Callable[[Asked, Snapshot, FanOut], Awaitable[Reply]], query: Asked, with_names: bool = True
    ) -> Reply:
        check(query)
        return await self._consistently(partial(operation, query), with_names)

    async def _consistently(
        self, work: Callable[[Snapshot, FanOut], Awaitable[Reply]], with_names: bool = True
    ) -> Reply:
        """Keep to one set of generations, and start again, once, if one of them is cleared away meanwhile."""
        present = self._snapshots.snapshot if with_names else self._snapshots.without_names
        snapshot = await present()
        try:
            return await work(snapshot, snapshot.fan_out(retry_stale=True))
        except StaleGenerationError:
            await self._membership.refresh()
        snapshot = await present()
        return await work(snapshot, snapshot.fan_out(retry_stale=False))

    async def _answerer(self, question: Question) -> Answerer:
        if self._model is None:
            return QuotingAnswerer()
        from eragraph.federator.research.model_answerer import ModelAnswerer

        return ModelAnswerer(self._model, question.token_budget, self, (await self._membership.roster()).calendar)

    def _vectors(self, snapshot: Snapshot) -> QueryVectors:
        return QueryVectors(partial(self._embedder, snapshot.roster.embedder))

    def _embedder(self, name: str) -> Embedder:
        if name not in self._embedders:
            self._embedders[name] = load_embedder(name, self._embedder_url)
        return self._embedders[name]


MAX_TURNS = 200


def check_question(question: Question) -> None:
    if not question.text.strip():
        raise UsageError("The question is empty.")
    check(question)
    if question.token_budget is not None and question.token_budget < 1:
        raise UsageError(f"The token budget must be at least 1, not {question.token_budget:,}.")
    if len(question.history) > MAX_TURNS:
        raise UsageError(f"A question may have at most {MAX_TURNS} earlier turns, not {len(question.history):,}.")
