"""eragraph beside GraphRAG, LightRAG and a plain vector index: build a quarter, ask it, and add another."""

import json
import os
import statistics
import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from typing import Any

from benchmarks.bench import METRICS, Bench, Rows, run
from benchmarks.stand_in import own_seconds, stand_in
from support.model_server import ModelServer

PACKAGES = {"graphrag": ["graphrag==3.3.0"], "lightrag": ["lightrag-hku==1.5.7", "openai"]}
SIDES = {
    "eragraph": ("eragraph", {"extractor": "fast"}),
    "eragraph, `--extractor llm`": ("eragraph", {"extractor": "llm"}),
    "GraphRAG": ("graphrag", {}),
    "LightRAG": ("lightrag", {}),
    "vectors": ("vectors", {}),
}
# The peers must not look for price lists, or report their use.
_QUIET = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


def measure(bench: Bench) -> Rows:
    with stand_in() as server:
        columns = {name: _measure_side(bench, server, side, settings) for name, (side, settings) in SIDES.items()}
    yield "", *columns
    yield ("---",) * (len(columns) + 1)
    for row in columns["eragraph"]:
        yield row, *(column.get(row, "") for column in columns.values())


class _Side:
    """One tool, whose every step is a process of its own. sides/ has the scripts."""

    def __init__(self, bench: Bench, server: ModelServer, name: str, settings: dict[str, Any]) -> None:
        self.folder, self._job = bench.folder(), bench.folder() / "job.json"
        self._command = _python(bench, name), Path(__file__).parent / "sides" / f"{name}_side.py", self._job
        self._given = {"folder": str(self.folder), "url": server.url, **settings}

    def step(self, action: str, items: list[Any]) -> tuple[dict[str, list[list[float]]], float]:
        """When each thing that it did began and ended, and its peak memory."""
        self._job.write_text(json.dumps({**self._given, "action": action, "items": items}))
        megabytes = run(*self._command, env=os.environ | _QUIET).megabytes
        return json.loads(self._job.with_suffix(".times").read_text()), megabytes

    def files(self) -> dict[Path, bytes]:
        index = (file for file in (self.folder / "index").rglob("*") if file.is_file() and "state" not in file.parts)
        return {file: sha256(file.read_bytes()).digest() for file in index}


def _measure_side(bench: Bench, server: ModelServer, name: str, settings: dict[str, Any]) -> dict[str, str]:
    side, found = _Side(bench, server, name, settings), {}

    def build(action: str, label: str, rows: list[dict[str, Any]]) -> None:
        server.calls.clear()
        spans, megabytes = side.step(action, rows)
        found[label] = f"{own_seconds(server, *spans[action][0]):.1f} s, {megabytes:.0f} MB"
        share = server.prompt_tokens() / sum(server.count(row["text"]) for row in rows)
        found[f"{label}: prompt tokens for each token of text"] = f"{share:.1f}"

    build("build", "build a quarter", first := bench.calls("Q1"))
    asked = [
        f"What was the {METRICS[(n + turn) % len(METRICS)]} of {row['company']} in Q1 2024?"
        for turn in range(2)
        for n, row in enumerate(first)
    ]
    server.calls.clear()
    for kind, spans in side.step("ask", asked)[0].items():
        # The first half warms it. No question of the second was asked before.
        warm = spans[len(spans) // 2 :]
        found[kind] = f"{1000 * statistics.median(own_seconds(server, *span) for span in warm):.1f} ms"
        calls = [[call for call in server.of_kind() if start <= call.began < end] for start, end in warm]
        if tokens := statistics.median(sum(call.prompt_tokens for call in made) for made in calls):
            found[f"{kind}: prompt tokens"] = f"{tokens:,.0f}"
    before = side.files()
    build("add", "add a quarter", bench.calls("Q2"))
    after = side.files()
    found["files rewritten by that"] = f"{sum(after.get(file) != before[file] for file in before)} of {len(before)}"
    return found


def _python(bench: Bench, name: str) -> Path:
    if name not in PACKAGES:
        return Path(sys.executable)
    python, mark = bench.work / name / "bin" / "python", bench.work / name / "installed"
    if not mark.exists():
        subprocess.run([sys.executable, "-m", "venv", bench.work / name], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES[name]], check=True)
        mark.touch()
    return python
