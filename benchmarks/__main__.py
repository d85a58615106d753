"""Measures eragraph, and its peers, on a folder of public data. docs/benchmarks.md says what the folder holds."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks import building, fit, growth, peers, quality, questions, research, scale, tenfold, tokens
from benchmarks.bench import Bench
from eragraph import Model

PARTS = {
    "fit": fit.measure,
    "quality": quality.measure,
    "building": building.measure,
    "questions": questions.measure,
    "growth": growth.measure,
    "scale": scale.measure,
    "tenfold": tenfold.measure,
    "tokens": tokens.measure,
    "peers": peers.measure,
    "research": research.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, default=[part for part in PARTS if part not in ("fit", "research")]
    )
    parser.add_argument("--work", type=Path, help="keep the stores and the peers' environments here, between runs")
    parser.add_argument("--llm", metavar="MODEL", help="for research: the model to score")
    parser.add_argument("--llm-url", metavar="URL", help="its server, if not OpenAI; the key is ERAGRAPH_LLM_KEY")
    parser.add_argument("--judge", metavar="MODEL", help="another model on that server, to judge answers in prose")
    parser.add_argument("--most-questions", type=int, metavar="N", help="for research: only the first N of each set")
    given = parser.parse_args()
    key = os.environ.get("ERAGRAPH_LLM_KEY")
    model, judge = (Model(name, given.llm_url, key) if name else None for name in (given.llm, given.judge))
    with tempfile.TemporaryDirectory() as scratch:
        work = (given.work or Path(scratch)).resolve()
        bench = Bench(given.data.resolve(), work, Path(scratch), model, judge, given.most_questions)
        bench.work.mkdir(parents=True, exist_ok=True)
        for part in given.only:
            print(f"\n## {part.capitalize()}\n")
            for row in PARTS[part](bench):
                print(f"| {' | '.join(row)} |", flush=True)


main()
