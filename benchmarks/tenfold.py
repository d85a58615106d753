"""The annual reports, and ten times as many: what the build and each operation cost at both sizes."""

import re
import shutil
from pathlib import Path

from benchmarks.bench import ERAGRAPH, Bench, Rows, run

# Each copy lies in a decade of its own, since a period embeds the same sentence only once.
_COPIES = ("", "ALDER", "BIRCH", "CEDAR", "ELM", "HAZEL", "LARCH", "MAPLE", "ROWAN", "WILLOW")
_YEAR = re.compile(r"20\d\d")


def measure(bench: Bench) -> Rows:
    reports = bench.data / "annual-reports" / "docs"
    for copies in (1, len(_COPIES)):
        store = bench.work / f"annual{copies}"
        build = run(*ERAGRAPH, "index", repeated(reports, copies, bench.folder()), "--store", store)
        yield f"{copies} times: build", f"{build.processor_seconds:.0f} s of processor time, {build.megabytes:.0f} MB"


def repeated(reports: Path, copies: int, folder: Path) -> Path:
    """The same reports again, under other names and years."""
    for decade, prefix in enumerate(_COPIES[:copies]):
        for report in reports.iterdir():
            shutil.copyfile(report, folder / f"{prefix}{_earlier(report.name, 10 * decade)}")
    return folder


def _earlier(name: str, years: int) -> str:
    return _YEAR.sub(lambda year: str(int(year[0]) - years), name)
