"""The annual reports, and ten times as many: what the build and each operation cost at both sizes."""

import json
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path

import eragraph
from benchmarks.bench import ERAGRAPH, Bench, Rows, Run, resident_megabytes, run
from support.servers import Servers

# Each copy lies in a decade of its own, since a period embeds the same sentence only once.
_COPIES = ("", "ALDER", "BIRCH", "CEDAR", "ELM", "HAZEL", "LARCH", "MAPLE", "ROWAN", "WILLOW")
_YEAR = re.compile(r"20\d\d")
_MATTERS = ("supply chain disruptions", "foreign currency", "climate change", "share repurchases")
_MEASURES = ("net income", "total assets", "operating income", "capital expenditures")
_COMPANIES = ("Boeing", "Corning", "Amazon", "Netflix")
_YEARS = (("2018", "2022"), ("2020", "2022"), ("2017", "2019"), ("2015", "2017"))

# Each is run with 0 for its first time, and then with the other numbers, so that nothing is asked twice.
OPERATIONS: dict[str, Callable[[eragraph.Client, int], object]] = {
    "search": lambda client, n: client.search(f"effects of {_MATTERS[n]}", mode="local"),
    "a plain question": lambda client, n: client.ask(f"How are results affected by {_MATTERS[n]}?"),
    "a question about one company": lambda client, n: client.ask(f"Who are the competitors of {_COMPANIES[n]}?"),
    "a global question": lambda client, n: client.ask(f"What are the main themes about {_MATTERS[n]}?"),
    "grep": lambda client, n: client.grep(_MATTERS[n]),
    "read": lambda client, n: client.read(client.documents(period="2022", with_text=False)[n].id, page=2),
    "figures": lambda client, n: client.figures(_MEASURES[n], subjects=_COMPANIES[n]),
    "timeline": lambda client, n: client.timeline(_MATTERS[n]),
    "diff": lambda client, n: client.diff(*_YEARS[n], subjects=_COMPANIES[n]),
    "themes": lambda client, n: client.themes(period=f"..{2024 - n}"),
}


def measure(bench: Bench) -> Rows:
    small, large = (_costs(bench, copies) for copies in (1, len(_COPIES)))
    yield "", "the reports", "ten times", "ratio"
    for name in small:
        yield name, f"{small[name]:,.0f}", f"{large[name]:,.0f}", f"{large[name] / small[name]:.1f}"


def _costs(bench: Bench, copies: int) -> dict[str, float]:
    store, build = _built(bench, copies)
    costs = {
        "build, processor s": build.processor_seconds,
        "build, peak MB": build.megabytes,
        "store, MB": sum(file.stat().st_size for file in store.glob("partitions/*/*/*")) / 2**20,
    }
    shutil.rmtree(store / "state", ignore_errors=True)
    with Servers(bench.folder()) as servers:
        began, server = time.perf_counter(), servers.store(store, "--processes=2")
        with eragraph.connect(server.address) as client:
            costs["starting `serve`, with alignment, s"] = time.perf_counter() - began
            costs["servers when ready, MB"] = _megabytes(server.process.pid)
            for name, operation in OPERATIONS.items():
                first, *later = (_milliseconds(operation, client, n) for n in range(len(_MATTERS)))
                costs |= {f"{name}, first, ms": first, f"{name}, warm, ms": statistics.median(later)}
        return costs | {"servers after all that, MB": _megabytes(server.process.pid)}


def _built(bench: Bench, copies: int) -> tuple[Path, Run]:
    """The larger takes over an hour, so a store that was finished is kept, with what it cost."""
    store, cost = bench.work / f"annual{copies}", bench.work / f"annual{copies}.time"
    if not cost.exists():
        shutil.rmtree(store, ignore_errors=True)
        files = repeated(bench.data / "annual-reports" / "docs", copies, bench.folder())
        cost.write_text(json.dumps(astuple(run(*ERAGRAPH, "index", files, "--store", store))))
    return store, Run(*json.loads(cost.read_text()))


def _milliseconds(operation: Callable[[eragraph.Client, int], object], client: eragraph.Client, n: int) -> float:
    began = time.perf_counter()
    operation(client, n)
    return 1000 * (time.perf_counter() - began)


def _megabytes(supervisor: int) -> float:
    children = map(int, subprocess.check_output(["pgrep", "-P", str(supervisor)]).split())
    return sum(map(resident_megabytes, (supervisor, *children)))


def repeated(reports: Path, copies: int, folder: Path) -> Path:
    """The same reports again, under other names and years."""
    for decade, prefix in enumerate(_COPIES[:copies]):
        for report in reports.iterdir():
            shutil.copyfile(report, folder / f"{prefix}{_earlier(report.name, 10 * decade)}")
    return folder


def _earlier(name: str, years: int) -> str:
    return _YEAR.sub(lambda year: str(int(year[0]) - years), name)
