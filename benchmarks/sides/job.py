"""What every side shares: its orders, and the clock. Each runs in its own tool's environment."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

JOB = json.loads(Path(sys.argv[1]).read_text())
ACTION, URL, FOLDER = JOB["action"], JOB["url"], Path(JOB["folder"])
INDEX = FOLDER / "index"
DIMENSIONS = 384
RETRIEVE, LOCAL, GLOBAL = "find the context", "a local question", "a global question"
QUESTIONS = JOB["items"]
OVERVIEWS = [
    *("What are the main themes?", "What are the key risks?", "What were the major trends in demand?"),
    *("What were the main trends in pricing?", "What were the key themes in hiring?"),
    *("What were the main topics?", "What were the main challenges?", "What were the major trends in costs?"),
    *("What were the main trends in inventory?", "What were the key themes in technology?"),
]

_spans: dict[str, list[tuple[float, float]]] = {}


def title(row: dict[str, str]) -> str:
    return f"{row['company']} {row['date']}"


@contextmanager
def timed(kind: str) -> Iterator[None]:
    began = time.time()
    yield
    _spans.setdefault(kind, []).append((began, time.time()))
    Path(sys.argv[1]).with_suffix(".times").write_text(json.dumps(_spans))
