"""What a question costs: warm, cold and under load."""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from uuid import uuid4

import eragraph
from benchmarks.bench import ERAGRAPH, METRICS, Bench, Rows, milliseconds, resident_megabytes, seconds
from support.servers import Servers

_CLIENTS, _LOAD_SECONDS = 16, 20
# These ask for no figure and no overview, and so are plain searches.
ALL_PERIODS = [
    "Which studio makes Minecraft?",
    "Who leads the security business?",
    "Where were new data centres opened?",
    "Which carmakers use Azure?",
    "Who competes with Teams?",
]
ONE_PERIOD = [f"{question[:-1]} in FY2023 Q2?" for question in ALL_PERIODS]
# Any later call may restate a figure, so these read every period.
ONE_FIGURE = [f"What was Microsoft's {metric} in FY2023 Q2?" for metric in METRICS]
SERIES = ("Azure revenue growth", *METRICS)
# No two share a noun, so that each has its sentences still to be read.
NEW_SERIES = (
    "effective tax rate",
    "commercial bookings growth",
    "annuity mix",
    "earnings per share",
    "unearned revenue",
)
OVERVIEWS = ["What are the main themes?", "What are the key risks?", "What were the major trends in demand?"]


def measure(bench: Bench) -> Rows:
    store = bench.store("microsoft-calls")
    with eragraph.open_store(store) as client:
        yield from _warm("--store", client)
    with Servers(bench.folder()) as servers:
        for name, flags in (("serve", ()), ("serve --processes 1", ("--processes=1",))):
            server = servers.store(store, *flags)
            with eragraph.connect(server.address) as client:
                yield from _warm(name, client)
            if not flags:
                yield from _under_load(server.address)
            server.stop()
    cold = seconds(*ERAGRAPH, "ask", ONE_PERIOD[0], "--store", store)
    library = seconds(sys.executable, "-c", "import sentence_transformers")
    yield (
        "cold `ask --store`, and importing sentence-transformers",
        f"{cold:.2f} s, {library:.2f} s: {cold / library:.2f}",
    )
    yield "`--help`", f"{seconds(*ERAGRAPH, '--help'):.2f} s"
    yield "`partitions`", f"{seconds(*ERAGRAPH, 'partitions', '--store', store):.2f} s"
    for corpus in ("microsoft-calls", "earnings-2024"):
        yield f"a quarter's server, {corpus}", f"{_server_megabytes(bench, corpus):.0f} MB"


def _warm(name: str, client: eragraph.Client) -> Rows:
    one, every, figure, overview = milliseconds(client.ask, ONE_PERIOD, ALL_PERIODS, ONE_FIGURE, OVERVIEWS)
    yield f"`{name}`: local, one period and all", f"{one:.1f} ms, {every:.1f} ms: {every / one:.1f}"
    (fresh,) = milliseconds(lambda question: client.ask(f"{question} {uuid4().hex[:8]}"), ALL_PERIODS)
    yield f"`{name}`: local, all periods, with a word never asked before", f"{fresh:.1f} ms"
    yield f"`{name}`: one quarter's figure", f"{figure:.1f} ms"
    yield f"`{name}`: global, all periods", f"{overview:.0f} ms"
    yield from _series(name, client)


def _series(name: str, client: eragraph.Client) -> Rows:
    """Each against a plain question over the same periods."""
    calls = {
        "ask": lambda measure: client.ask(f"What was {measure} in each quarter?").series,
        "figures": lambda measure: client.figures(measure).series,
    }
    (plain,) = milliseconds(client.ask, ALL_PERIODS)
    for command, call in calls.items():
        (taken,) = milliseconds(call, SERIES)
        yield f"`{name}`: a series over all periods, by `{command}`", f"{taken:.1f} ms: {taken / plain:.1f}"
    times = []
    for measure in NEW_SERIES:
        began = time.perf_counter()
        assert calls["ask"](measure)
        times.append(1000 * (time.perf_counter() - began))
    taken = statistics.median(times)
    yield f"`{name}`: a series of a measure never asked before", f"{taken:.1f} ms: {taken / plain:.1f}"


def _under_load(address: str) -> Rows:
    end = time.perf_counter() + _LOAD_SECONDS

    def keep_asking(_: int) -> list[float]:
        times, questions = [], cycle(ONE_PERIOD)
        with eragraph.connect(address) as client:
            while (began := time.perf_counter()) < end:
                assert client.ask(next(questions)).status == "answered"
                times.append(1000 * (time.perf_counter() - began))
        return times

    with ThreadPoolExecutor(_CLIENTS) as pool:
        times = [taken for own in pool.map(keep_asking, range(_CLIENTS)) for taken in own]
    slow = statistics.quantiles(times, n=100)[-1]
    yield (
        f"{_CLIENTS} gRPC clients, one period",
        f"{len(times) / _LOAD_SECONDS:.0f} a second, 99th percentile {slow:.0f} ms",
    )


def _server_megabytes(bench: Bench, corpus: str) -> float:
    with Servers(bench.folder()) as servers:
        partition = servers.partition(max((bench.store(corpus) / "partitions").iterdir()))
        with eragraph.connect(servers.federator(members=[partition]).address) as client:
            assert client.ask("What was the gross margin?").evidence and client.ask(OVERVIEWS[0]).points
        return resident_megabytes(partition.process.pid)
