"""How long each view of the web page takes to load once the server is warm.

    python -m benchmarks.views http://127.0.0.1:8640 NAME

Each time runs from the start of a fresh page load in Chromium until nothing on the page is still loading. For an
answer, it includes asking the question. NAME is an entity of the store.
"""

import statistics
import sys
import time

import httpx
from playwright.sync_api import Page

from support.browser import chromium

RUNS = 7
# The page's own clock, read when it has drawn something and shows no sign of loading.
DRAWN = """() => document.querySelector("main > :not(noscript)")
    && !document.querySelector(".loading, [aria-busy]") && performance.now()"""


def load(page: Page, server: str, view: str) -> float:
    page.goto("about:blank")
    began = time.perf_counter()
    if view.endswith("?"):
        view = "answers/" + httpx.post(f"{server}/api/answers", json={"question": view}).json()["id"]
    asking = time.perf_counter() - began
    page.goto(f"{server}/#/{view}", wait_until="commit")
    milliseconds = page.wait_for_function(DRAWN).json_value()
    if (trouble := page.locator(".notice.bad, .empty")).count():
        sys.exit(f"{view} shows: {trouble.first.inner_text()}")
    return milliseconds + asking * 1000


def main(server: str, name: str) -> None:
    periods = [partition["period"] for partition in httpx.get(f"{server}/api/partitions").json()]
    document, middle = httpx.get(f"{server}/api/documents").json()[-1]["id"], len(periods) // 2
    views = {
        "Ask": "ask",
        "Answer, local, all periods": f"How did {name} revenue change over time?",
        "Answer, global, all periods": "What are the main themes?",
        "Timeline": f"timeline?name={name}",
        "Graph, one period": f"graph?name={name}&period={periods[-1]}",
        "Graph, all periods": f"graph?name={name}",
        "Themes": "themes",
        "Compare, two periods": "compare",
        "Compare, two halves": f"compare?before=..{periods[middle - 1]}&after={periods[middle]}..",
        "Documents, with one open": f"documents?doc={document}",
        "Periods": "periods",
    }
    print(f"| View | Median of {RUNS}, ms | Slowest, ms |\n|---|---|---|")
    with chromium() as browser:
        page = browser.new_page()
        for title, view in views.items():
            _, *warm = (load(page, server, view) for _ in range(RUNS + 1))
            print(f"| {title} | {statistics.median(warm):.0f} | {max(warm):.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
