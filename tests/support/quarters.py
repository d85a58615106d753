"""Tiny quarters, built once for a test run, from which stores are put together without building again."""

import atexit
import json
import shutil
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

QUARTERS = ("2024-Q1", "2024-Q2", "2024-Q3", "2024-Q4")
QUESTION = "What was Norvik's operating margin in each quarter of 2024?"
MARGINS = {"2024-Q1": "11.2%", "2024-Q2": "12.6%", "2024-Q3": "13.4%", "2024-Q4": "14.9%"}
CORRECTED_MARGIN = "12.1%"


def _report(period, margin):
    text = (
        f"Our operating margin was {margin}. Norvik shipped more turbines to Halden Marine than ever before. "
        "Halden Marine ordered new gearboxes for its ferries. The plant in Bergen added a second shift."
    )
    return {"date": period, "company": "Norvik", "title": f"Norvik call {period}", "text": text}


@cache
def _built():
    from eragraph.building.indexing import index

    folder = Path(tempfile.mkdtemp(prefix="quarters-"))
    atexit.register(shutil.rmtree, folder)
    rows = "".join(json.dumps(_report(*item)) + "\n" for item in MARGINS.items())
    for name, text in (("first", rows), ("corrected", rows.replace(MARGINS["2024-Q2"], CORRECTED_MARGIN))):
        (folder / "calls.jsonl").write_text(text)
        index([folder / "calls.jsonl"], folder / name, subject_column="company")
    return folder


def make_store(store, periods=QUARTERS):
    (store / "partitions").mkdir(parents=True)
    shutil.copy(_built() / "first" / "store.json", store)
    for period in periods:
        put(store, period)
    return store


def put(store, period, corrected=False, embedder=None):
    """Publish a quarter as a build would. With `embedder`, it claims to have been built with that one."""
    from eragraph.partition_server.format.manifest import read_manifest
    from eragraph.partition_server.format.writer import write_generation
    from eragraph.partition_server.store import Publication
    from eragraph.partition_server.store.local import LocalStore
    from support.stores import contents_of

    source, target = generation(_built() / ("corrected" if corrected else "first"), period), LocalStore(store)
    with target.writing([period], target.settings(), print) as writer:
        staged = writer.staging / period
        if embedder:
            manifest = read_manifest(source)
            settings = replace(manifest.settings, embedder=embedder)
            write_generation(staged, manifest.period, settings, contents_of(source))
        else:
            shutil.copytree(source, staged)
        writer.publish(Publication({period: staged}))


def take_out(store, period):
    from eragraph import remove

    remove(store, period=period)


def generation(store, period):
    folder = store / "partitions" / period
    return folder / (folder / "CURRENT").read_text().strip()


def margins(answer):
    """For each period, the margin that an `Answer` quotes."""
    quoted = (item for item in answer.evidence if "operating margin was" in item.text)
    return {item.period: item.text.partition("margin was ")[2].partition("%")[0] + "%" for item in quoted}


def failures(answer):
    return {failure.period: failure.reason for failure in answer.coverage.failed}


def is_whole(client, expected=MARGINS):
    """Whether the question now gets exactly these margins, and no failure."""
    answer = client.ask(QUESTION)
    return answer.status == "answered" and margins(answer) == expected
