"""Asking a store or a running federator from Python."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from eragraph.shared.api.answers import Answer, Question, Step, Turn
from eragraph.shared.api.federator import (
    AlignedEntity,
    Diff,
    FederatorApi,
    Figures,
    IndexedDocument,
    ListDocumentsRequest,
    ListEntitiesRequest,
    ListPartitionsRequest,
    Matches,
    Neighbourhood,
    NeighbourhoodRequest,
    PartitionStatus,
    Reading,
    SearchResults,
    Themes,
    Timeline,
    whole_answer,
)
from eragraph.shared.api.partition import PartitionApi
from eragraph.shared.api.queries import (
    DiffQuery,
    FiguresQuery,
    GrepQuery,
    ReadQuery,
    SearchQuery,
    ThemesQuery,
    TimelineQuery,
    make,
)
from eragraph.shared.errors import UsageError
from eragraph.shared.model.settings import Model
from eragraph.shared.rpc.security import Security


class Client:
    """Made by `open_store` or `connect`. Threads may share one. Close it, or use it in a `with` statement.

    An operation's `options` are the other fields of its query, such as `period`, `subjects` and `title`.
    """

    def __init__(self, opened: "OpenFederator") -> None:
        self._run, self._api, self._close = opened.run, opened.api, opened.close

    def ask(
        self,
        question: str,
        *,
        history: Sequence[Answer] = (),
        on_text: Callable[[str], object] | None = None,
        on_step: Callable[[Step], object] | None = None,
        **options: Any,
    ) -> Answer:
        """As `eragraph ask`. `history` holds earlier answers, for a follow-up.

        `on_text` gets the text as it streams, and `on_step` each of a model's calls to a tool.
        """
        turns = tuple(Turn(earlier.question, earlier.answer) for earlier in history)
        asked = make(Question, text=question, history=turns, **options)
        return self._run(whole_answer(self._api, asked, on_text, on_step))

    def search(self, text: str, **options: Any) -> SearchResults:
        """The best passages for a text, from which no date and no operation is read."""
        return self._run(self._api.search(make(SearchQuery, text=text, **options)))

    def grep(self, phrases: str | Sequence[str], **options: Any) -> Matches:
        """Every place where a phrase, or any of several, stands."""
        return self._run(self._api.grep(make(GrepQuery, phrases=phrases, **options)))

    def figures(self, measures: str | Sequence[str], **options: Any) -> Figures:
        """The dated values of a measure, or of several, and what is worked out from them."""
        return self._run(self._api.figures(make(FiguresQuery, measures=measures, **options)))

    def read(self, id: str, **options: Any) -> Reading:
        """The text around a quote; or a document, or its `page`, `section` or `outline`."""
        return self._run(self._api.read(make(ReadQuery, id=id, **options)))

    def partitions(self) -> list[PartitionStatus]:
        """Every known period, oldest first."""
        return self._run(self._api.list_partitions(ListPartitionsRequest()))

    def documents(
        self, *, period: str | None = None, id: str | None = None, with_text: bool = True, allow_partial: bool = False
    ) -> list[IndexedDocument]:
        """Raises if a period cannot be asked, unless `allow_partial` says to leave it out."""
        return self._run(
            self._api.list_documents(ListDocumentsRequest(period, id, with_text, allow_partial=allow_partial))
        )

    def entities(self, name: str | None = None, *, limit: int | None = None) -> list[AlignedEntity]:
        """Aligned entities, most mentioned first: all of them, or those with this id or this text in a name."""
        return self._run(self._api.list_entities(ListEntitiesRequest(name, limit)))

    def timeline(self, name: str, **options: Any) -> Timeline:
        """A name or a phrase in every period."""
        return self._run(self._api.get_timeline(make(TimelineQuery, name=name, **options)))

    def diff(self, before: str, after: str, **options: Any) -> Diff:
        """What was gained, lost, changed and reworded between two times or two documents."""
        return self._run(self._api.get_diff(make(DiffQuery, before=before, after=after, **options)))

    def themes(self, **options: Any) -> Themes:
        """Communities followed from period to period."""
        return self._run(self._api.get_themes(make(ThemesQuery, **options)))

    def neighbourhood(self, name: str, *, period: str | None = None, limit: int = 20) -> Neighbourhood:
        """The graph around one entity."""
        return self._run(self._api.get_neighbourhood(NeighbourhoodRequest(name, period, limit)))

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_store(store: str | os.PathLike[str], *, model: Model | None = None, embedder_url: str | None = None) -> Client:
    """Ask a store from this process, with no server. Periods indexed later are seen at once."""
    return Client(OpenFederator(embedded_federator(store, model, embedder_url)))


def connect(address: str, *, security: Security | None = None) -> Client:
    """Ask the federator at `HOST:PORT`, which uses its own model settings."""
    return Client(OpenFederator(remote_federator(address, security or Security())))


@asynccontextmanager
async def remote_federator(address: str, security: Security) -> AsyncIterator[FederatorApi]:
    from eragraph.shared.rpc.client import RemoteFederator

    remote = RemoteFederator(address, security)
    try:
        yield remote
    finally:
        await remote.close()


Result = TypeVar("Result")


class OpenFederator:
    """A federator on an event loop of its own, so that any thread may call, even a notebook's, which runs a loop."""

    def __init__(self, opening: AbstractAsyncContextManager[FederatorApi]) -> None:
        self._stack = AsyncExitStack()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="eragraph", daemon=True)
        self._thread.start()
        try:
            self.api = self.run(self._stack.enter_async_context(opening))
        except BaseException:
            self.close()
            raise

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Ctrl-C cancels the work."""
        if self._loop.is_closed():
            work.close()
            raise UsageError("This client is closed.")
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def close(self) -> None:
        if self._loop.is_closed():
            return
        try:
            self.run(self._finish())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _finish(self) -> None:
        await self._stack.aclose()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._loop.shutdown_asyncgens()


@asynccontextmanager
async def embedded_federator(
    store: str | os.PathLike[str], model: Model | None = None, embedder_url: str | None = None
) -> AsyncIterator[FederatorApi]:
    """A federator and every partition of a store, in this process."""
    from eragraph.federator.members import Membership
    from eragraph.federator.service import Federator
    from eragraph.partition_server.service import PartitionHost, PartitionService
    from eragraph.partition_server.store import is_remote
    from eragraph.partition_server.store.layout import overrides_file, read_store_settings, state_folder

    with ExitStack() as stack:
        if is_remote(store):
            from eragraph.partition_server.store.mirror import mirrored
            from eragraph.purging import purge_copy

            folder = stack.enter_context(mirrored(store, changed=purge_copy))
        else:
            folder = Path(store).expanduser()
        read_store_settings(folder)
        host = PartitionHost.for_store(folder)
        stack.callback(host.close)
        membership = Membership.local(PartitionService(host))
        federator = Federator(membership, state_folder(folder), overrides_file(folder), model, embedder_url)
        try:
            yield federator
        finally:
            await federator.close()


def stored_periods(store: Path) -> list[PartitionStatus]:
    """A local store's periods, from their manifests. Opening a federator for this would take five times as long."""
    from eragraph.federator.members.roster import Claim, Settlement, settle
    from eragraph.partition_server.catalog import Catalog
    from eragraph.partition_server.store.layout import read_store_settings

    read_store_settings(store)
    claims = [Claim("this store", entry.info) for entry in Catalog(stores=[store]).entries().values()]
    never_called = cast(PartitionApi, None)
    return settle(claims, never_called, Settlement()).roster.statuses()
