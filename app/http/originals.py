"""A PDF's pages as they are printed, from the file that the store was built from.

A request names a document, and the store names its file. A page is shown only if it says what the store now holds.
"""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import anyio
import anyio.to_process
from fastapi import APIRouter, Query
from fastapi import Path as PathPart

from eragraph.http.contents import AnyPeriods, DocumentId, one_document
from eragraph.shared.api.federator import FederatorApi, IndexedDocument
from eragraph.shared.errors import InputError, NotFoundError, UnavailableError

DRAWING_SECONDS = 60

Offset = Annotated[int, Query(ge=0, le=2**31, description="Of the text to mark, in code points.")]


@dataclass(frozen=True, slots=True)
class PrintedPage:
    image: str
    """A PNG, in base 64."""
    marks: Sequence[tuple[float, float, float, float]]
    """The left, top, right and bottom of each marked line, as shares of the image."""


def original_routes(federator: FederatorApi, store: Path | None) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Contents"])
    # PDFium is not thread-safe, and a hostile file can crash or stall it. So it has one process to itself.
    turns = anyio.CapacityLimiter(1)

    @router.get("/documents/{id}/pages/{page}")
    async def get_printed_page(
        id: DocumentId,
        page: Annotated[int, PathPart(ge=1, le=2**31)],
        period: AnyPeriods = None,
        start: Offset = 0,
        end: Offset = 0,
    ) -> PrintedPage:
        """A page of a PDF as it is printed. 404 if the original is not at hand, or differs from the stored text."""
        document = await one_document(federator, id, period, with_blocks=True)
        if store is None:
            raise NotFoundError("A federator alone does not have the original files.")
        try:
            async with turns:
                with anyio.fail_after(DRAWING_SECONDS):
                    work = partial(_printed, store, document, page, range(start, end))
                    return await anyio.to_process.run_sync(work, cancellable=True)
        except (TimeoutError, anyio.BrokenWorkerProcess) as error:
            raise UnavailableError(f"Page {page} could not be drawn.") from error

    return router


def _printed(store: Path, document: IndexedDocument, page: int, quote: range) -> PrintedPage:
    from eragraph.ingest.formats.pdf.printed import print_page
    from eragraph.ingest.read import load_original
    from eragraph.partition_server.store import current_ids, current_places, find_store
    from eragraph.partition_server.store.layout import upload_file

    found = find_store(store)
    places = dict(zip(current_ids(found, document.period), current_places(found, document.period), strict=False))
    place = places.get(document.id, "")
    place = str(upload_file(store.absolute(), place) or place)
    try:
        drawn = print_page(load_original(place), page, document.text, document.blocks, quote)
    except InputError as error:
        raise NotFoundError("The original is no longer where it was read from, or is not a PDF.") from error
    return PrintedPage(b64encode(drawn.png).decode(), drawn.marks)
