"""The data, the stores that are built from it, and the ways of timing."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from eragraph import Model

Rows = Iterator[Sequence[str]]
ERAGRAPH = (sys.executable, "-m", "eragraph")
METRICS = ("gross margin", "revenue growth", "operating income", "free cash flow", "capital expenditure")
ROUNDS = 5


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    scratch: Path
    model: Model | None = None
    judge: Model | None = None
    most_questions: int | None = None

    def lines(self, name: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self.data / name).read_text(encoding="utf-8").splitlines()]

    def calls(self, quarter: str) -> list[dict[str, Any]]:
        """One quarter of `earnings-2024`, as rows that need no flag."""
        rows = (row for row in self.lines("earnings-2024/transcripts.jsonl") if row["quarter"].upper() == quarter)
        return [{"date": f"{row['year']}-{quarter}", "company": row["company"], "text": row["text"]} for row in rows]

    def transcripts(self) -> list[Path]:
        return sorted((self.data / "microsoft-calls" / "docs").iterdir())

    def source(self, corpus: str) -> tuple[str | Path, ...]:
        """The arguments of `index`."""
        if corpus == "microsoft-calls":
            return self.data / corpus / "docs", "--fiscal-year-start=7"
        return self.data / corpus / "transcripts.jsonl", "--date-column=year,quarter", "--subject-column=company"

    def store(self, corpus: str) -> Path:
        run(*ERAGRAPH, "index", *self.source(corpus), "--store", self.work / corpus)
        return self.work / corpus

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def saved(self, rows: Iterable[Mapping[str, Any]]) -> Path:
        (path := self.folder() / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    processor_seconds: float


def run(*command: str | Path, env: Mapping[str, str] | None = None) -> Run:
    """A process's time and peak memory."""
    with tempfile.TemporaryFile("w+") as log:
        # A process starts with the peak memory of its parent, so a small one is put between.
        launcher = Path(__file__).with_name("launcher.py")
        done = subprocess.run([sys.executable, "-S", launcher, *command], stdout=subprocess.PIPE, stderr=log, env=env)
        if done.returncode:
            log.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read()[-3000:]}")
    return Run(*json.loads(done.stdout))


def seconds(*command: str | Path) -> float:
    return statistics.median(run(*command).seconds for _ in range(ROUNDS))


def milliseconds(ask: Callable[[str], object], *batches: Sequence[str]) -> list[float]:
    """The median of each batch of warm questions. They take turns, so that a slow moment weighs on all alike."""
    times: list[list[float]] = [[] for _ in batches]
    for round_ in range(ROUNDS + 1):
        for batch, taken in zip(batches, times, strict=True):
            for question in batch:
                began = time.perf_counter()
                ask(question)
                taken += [1000 * (time.perf_counter() - began)] * bool(round_)
    return [statistics.median(taken) for taken in times]


def passages(store: Path) -> list[str]:
    files = sorted(store.glob("partitions/*/*/passages.parquet"))
    return [text for file in files for text in pq.read_table(file, columns=["text"])["text"].to_pylist()]


def resident_megabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
