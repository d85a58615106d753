"""A federator's saved answers, over a real store in this process."""

import asyncio
import secrets
import time
from dataclasses import asdict
from datetime import UTC, datetime

from eragraph import open_store
from eragraph.federator.members import Membership
from eragraph.federator.saved.answers import SavedAnswers
from eragraph.partition_server.catalog import Catalog
from eragraph.partition_server.service import PartitionHost, PartitionService


def with_saved(store, state, work, periods=None):
    """Start afresh, as a restarted federator does, with all the store's periods or these, and run `work(saved)`."""

    async def run():
        folders = [store / "partitions" / period for period in periods or ()]
        host = PartitionHost(Catalog(folders=folders) if periods else Catalog([store]))
        try:
            return await work(SavedAnswers(state, Membership.local(PartitionService(host))))
        finally:
            host.close()

    return asyncio.run(run())


def fields_of(answer):
    key = f"{time.time_ns() // 1000:014x}{secrets.token_hex(5)}"
    return {"id": key, "asked_at": datetime.now(UTC).isoformat(), "state": "done", "answer": asdict(answer)}


def ask(store, question, **options):
    with open_store(store) as client:
        return client.ask(question, **options)


def save(store, state, answer):
    """Gives its id."""
    fields = fields_of(answer)
    with_saved(store, state, lambda saved: saved.put(fields))
    return fields["id"]


def read(store, state, key, periods=None):
    return with_saved(store, state, lambda saved: saved.get(key), periods)


def listed(store, state, periods=None):
    return [heading["id"] for heading in with_saved(store, state, SavedAnswers.headings, periods)]
