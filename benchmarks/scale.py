"""What grows with more text, more periods, more vectors and more names."""

import random
import re
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa

import eragraph
from benchmarks.bench import ERAGRAPH, METRICS, Bench, Rows, milliseconds, run
from benchmarks.questions import ALL_PERIODS
from eragraph.federator.alignment.aligner import Aligner
from eragraph.partition_server.format.partition import Partition
from eragraph.partition_server.format.vectors import EXACT_ROWS, VectorIndex, serialise_index
from eragraph.shared.embedding import DEFAULT_EMBEDDER, load_embedder
from support.listings import entity, update
from support.servers import Servers

_NEAREST = 10
_COPIES, _YEARS_OF_CALLS, _PHRASES = 10, 11, 20
_TWO_WORDS = re.compile(r"(?<![\w'’-])(?=([a-z]{4,} [a-z]{4,})[ .,])")
_OF_ONE_DAY = {
    "a search": ("What did Norvik say about its margin?", "2020-01-02", 20),
    "a figure": ("What was Norvik's gross margin on 2 January 2020?", None, 1),
}
_SYLLABLES = [start + vowel for start in "bcdfghklmnprstvz" for vowel in "aeiou"]
_ENDINGS = ("", " Inc", " Systems", " Marine Ltd", " Holdings", " Foods")


def measure(bench: Bench) -> Rows:
    yield from _more_text(bench)
    yield from _more_periods(bench)
    yield from _grep_against_rg(bench)
    yield from _more_vectors(bench)
    yield from _more_names(bench)


def _more_text(bench: Bench) -> Rows:
    calls, found = bench.transcripts()[:40], []
    for files in (calls[::10], calls):
        store = bench.folder() / "store"
        build = run(*ERAGRAPH, "index", *files, "--period=2024-Q1", "--store", store)
        with eragraph.open_store(store) as client:
            asking = milliseconds(client.ask, ALL_PERIODS)[0]
        found.append((sum(file.stat().st_size for file in files) / 2**20, build.seconds, build.megabytes, asking))
    for name, small, large in zip(("text, MB", "build, s", "memory, MB", "question, ms"), *found, strict=True):
        yield f"4 and 40 calls in one period: {name}", f"{small:.1f}, {large:.1f}: {large / small:.1f}"


def _more_periods(bench: Bench) -> Rows:
    days, chance = [date(2020, 1, 1) + timedelta(n) for n in range(1000)], random.Random(0)
    texts = [" ".join(f"Our {name} for the day was {chance.randrange(999)} million." for name in METRICS) for _ in days]
    rows = [{"date": str(day), "company": "Norvik", "text": text} for day, text in zip(days, texts, strict=True)]
    stores = {"few": bench.folder() / "store", "many": bench.folder() / "store"}
    eragraph.index(bench.saved(rows[:4]), stores["few"], by="day")
    build = run(*ERAGRAPH, "index", bench.saved(rows), "--by=day", "--store", stores["many"])
    yield "building 1,000 daily periods", f"{build.seconds:.0f} s"
    with Servers(bench.folder()) as servers:
        for way, open_ in (
            ("--store", eragraph.open_store),
            ("serve", lambda s: eragraph.connect(servers.store(s).address)),
        ):
            with open_(stores["few"]) as few, open_(stores["many"]) as many:
                for kind, asked in _OF_ONE_DAY.items():
                    few_ms, many_ms = _asked_of_both({"few": few, "many": many}, *asked)
                    yield (
                        f"`{way}`: {kind} of one period of 4, and of 1,000",
                        f"{few_ms:.1f} ms, {many_ms:.1f} ms: {many_ms / few_ms:.2f}",
                    )


def _asked_of_both(clients: dict[str, eragraph.Client], question: str, period: str | None, times: int) -> list[float]:
    def ask(name: str) -> None:
        assert clients[name].ask(question, period=period).status == "answered"

    return milliseconds(ask, *([name] * times for name in clients))


def _grep_against_rg(bench: Bench) -> Rows:
    """The calls again under other years. Both sides are warm, and each phrase is asked once."""
    files, store = bench.work / "calls10-docs", bench.work / "calls10"
    files.mkdir(exist_ok=True)
    for copy in range(_COPIES):
        for call in bench.transcripts():
            year = int(re.findall(r"FY(\d\d)", call.name)[0])
            name = call.name.replace(f"FY{year}", f"FY{2000 + year - _YEARS_OF_CALLS * copy}")
            (files / name).write_bytes(call.read_bytes())
    run(*ERAGRAPH, "index", files, "--fiscal-year-start=7", "--store", store)
    with Servers(bench.folder()) as servers, eragraph.connect(servers.store(store).address) as client:
        # Every period is read and quoted once, as every file is read once for `rg`.
        for _ in range(2):
            total = client.grep("the", each_document=True, limit=500).of
        for kind, phrases in _phrases([call.read_text(encoding="utf-8") for call in bench.transcripts()]).items():
            ours, theirs = map(statistics.median, zip(*(_both_greps(p, client, files) for p in phrases), strict=True))
            yield (
                f"served `grep` and `rg`, {total} calls, {kind}",
                f"{ours:.1f} ms, {theirs:.1f} ms: {ours / theirs:.2f}",
            )


def _phrases(calls: Sequence[str]) -> dict[str, list[str]]:
    chance, texts = random.Random(0), [" ".join(call.lower().split()) for call in calls]
    words = Counter(word for text in texts for word in set(re.findall(r"\w+", text)))
    pairs = Counter(pair for text in texts for pair in set(_TWO_WORDS.findall(text)))
    rare_words = sorted(word for word, count in words.items() if count == 1 and re.fullmatch("[a-z]{5,}", word))
    rare_pairs = sorted(pair for pair, count in pairs.items() if count == 1)
    turned = [" ".join(reversed(pair.split())) for pair in chance.sample(rare_pairs, 2 * _PHRASES)]
    return {
        "a word of one call in 41": chance.sample(rare_words, _PHRASES),
        "two words that stand together in one call in 41": chance.sample(rare_pairs, _PHRASES),
        "two words that never stand together": [p for p in turned if not any(p in text for text in texts)][:_PHRASES],
        "a word of no call": ["".join(chance.choices(_SYLLABLES, k=4)) for _ in range(_PHRASES)],
    }


def _both_greps(phrase: str, client: eragraph.Client, files: Path) -> tuple[float, float]:
    began = time.perf_counter()
    found = client.grep(phrase)
    between = time.perf_counter()
    lines = subprocess.run(["rg", "-i", "-w", "-F", "--null", phrase, files], capture_output=True).stdout.splitlines()
    ended = time.perf_counter()
    # Ours also finds a phrase that is broken over two lines.
    assert found.count >= len({line.partition(b"\0")[0] for line in lines}), phrase
    return 1000 * (between - began), 1000 * (ended - between)


def _more_vectors(bench: Bench) -> Rows:
    stores = map(bench.store, ("microsoft-calls", "earnings-2024"))
    vectors = np.concatenate(
        [Partition(f.parent).passage_vectors.vectors() for s in stores for f in s.glob("partitions/*/*/manifest.json")]
    )
    index = VectorIndex(pa.py_buffer(serialise_index(vectors, graph_rows=EXACT_ROWS)))
    asked = [row["question"] for row in bench.lines("earnings-2024/questions.jsonl")]
    queries, chance = load_embedder(DEFAULT_EMBEDDER).embed_queries(asked), np.random.default_rng(0)
    filters = {
        "no filter": np.arange(len(vectors)),
        "a random filter": np.sort(chance.choice(len(vectors), EXACT_ROWS + 1, replace=False)),
        "a filter that hides most of the asked corpus": np.arange(EXACT_ROWS + 1),
    }
    for name, rows in filters.items():
        # Equal sentences tie, so a row counts if it is as near as the tenth nearest.
        bars = np.sort(vectors[rows] @ queries.T, axis=0)[-_NEAREST] - 1e-6
        hits = [vectors[index.nearest(q, _NEAREST, rows)] @ q >= bar for q, bar in zip(queries, bars, strict=True)]
        yield f"HNSW over {len(vectors):,} passages, {name}", f"recall at {_NEAREST}: {np.mean(hits):.3f}"


def _more_names(bench: Bench) -> Rows:
    chance = random.Random(0)
    stems = list(dict.fromkeys("".join(chance.choices(_SYLLABLES, k=4)).title() for _ in range(40_000)))
    listings = {
        str(year): [
            entity(stem + chance.choice(_ENDINGS), topic=len(set(stem)) % 8) for stem in chance.sample(stems, 5000)
        ]
        for year in range(2000, 2020)
    }
    began = time.perf_counter()
    update(Aligner(bench.folder(), None), listings)
    yield "aligning 100,000 made-up entities of 20 periods", f"{time.perf_counter() - began:.0f} s"
