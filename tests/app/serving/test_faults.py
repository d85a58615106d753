"""A federator and partition servers as separate processes, some of which fail."""

import json
import re
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from eragraph.client import connect
from eragraph.shared.errors import OverloadedError, UnavailableError
from support.commands import run
from support.quarters import (
    CORRECTED_MARGIN,
    MARGINS,
    QUARTERS,
    QUESTION,
    failures,
    generation,
    is_whole,
    margins,
    put,
)
from support.servers import eventually

LATEST = "What is Norvik's latest operating margin?"


def split(servers, store, period):
    """A server for every other period, and one for this."""
    others = (store / "partitions" / other for other in QUARTERS if other != period)
    return servers.partition(*others), servers.partition(store / "partitions" / period)


@contextmanager
def asking(client, threads=3):
    """Keeps questions going, and gives a function that waits for some more answers and returns them all."""
    answers, done = [], threading.Event()

    def ask():
        while not done.is_set():
            answers.append(client.ask(QUESTION))

    def more():
        wanted = len(answers) + 3 * threads
        eventually(lambda: len(answers) >= wanted or any(task.done() for task in tasks))
        return answers

    with ThreadPoolExecutor(threads) as pool:
        tasks = [pool.submit(ask) for _ in range(threads)]
        try:
            more()
            yield more
        finally:
            done.set()
    for task in tasks:
        task.result()


def test_a_server_that_is_killed_is_named_until_it_returns_even_to_a_new_federator(servers, store, tmp_path):
    rest, newest = split(servers, store, "2024-Q4")
    federator = servers.federator("--state", tmp_path / "state", members=[rest, newest])
    with connect(federator.address) as client:
        with asking(client) as more:
            newest.kill()
            answers = more()
        for answer in answers:
            assert margins(answer).items() <= MARGINS.items()
            assert (answer.status, list(failures(answer))) in (("answered", []), ("partial", ["2024-Q4"]))
            assert answer.status == "partial" or margins(answer) == MARGINS
        federator.restart().ready()
    with connect(federator.address) as client:
        latest = client.ask(LATEST)
        assert latest.status == "partial" and newest.address in failures(latest)["2024-Q4"]
        assert client.ask(QUESTION, period="2024-Q1").status == "answered"
        with pytest.raises(UnavailableError, match="2024-Q4"):
            client.ask(QUESTION, require_all=True)
        with pytest.raises(UnavailableError, match="No period in scope"):
            client.ask(QUESTION, period="2024-Q4")
        newest.restart()
        eventually(lambda: is_whole(client))


def test_a_period_outside_the_dates_that_a_step_may_need_is_named(servers, demo_store):
    rest, first = split(servers, demo_store, "2024-Q1")
    question = "What was the order backlog in Q2 2024 of the company that Brightwater Ferries chose as its supplier?"
    with connect(servers.federator(members=[rest, first]).address) as client:
        assert client.ask(question).path
        first.kill()
        answer = client.ask(question)
        assert (answer.status, list(failures(answer))) == ("partial", ["2024-Q1"])
        assert client.ask("What did Brightwater say about fuel in Q2 2024?").status == "answered"
        # Any report may give a figure for another time than its own.
        assert client.ask("What was Brightwater's operating margin in Q2 2024?").status == "partial"


def test_a_server_that_times_out_makes_the_answer_partial(servers, store):
    rest, frozen = split(servers, store, "2024-Q2")
    with connect(servers.federator(members=[rest, frozen]).address) as client:
        frozen.freeze()
        answer = client.ask(QUESTION)
        assert answer.status == "partial" and list(failures(answer)) == ["2024-Q2"]
        assert set(margins(answer)) == set(QUARTERS) - {"2024-Q2"}
        frozen.thaw()
        eventually(lambda: is_whole(client))


def test_new_generations_and_lost_replicas_cost_no_question(servers, store):
    first, second = servers.partition(store), servers.partition(store)
    corrected = MARGINS | {"2024-Q2": CORRECTED_MARGIN}
    with connect(servers.federator(members=[first, second]).address) as client, asking(client) as more:
        put(store, "2024-Q2", corrected=True)
        eventually(lambda: is_whole(client, corrected))
        first.freeze()
        more()
        first.kill()
        answers = more()
    assert {answer.status for answer in answers} == {"answered"}
    assert all(margins(answer) in (MARGINS, corrected) for answer in answers)


@pytest.mark.slow
def test_replicas_are_restarted_in_turn_unnoticed(servers, store):
    replicas = servers.partition(store), servers.partition(store)
    federator = servers.federator(members=replicas)
    with connect(federator.address) as client, asking(client) as more:
        for turn, replica in enumerate(replicas):
            assert replica.stop() == 0
            eventually(lambda r=replica: any(e["member"] == r.address for e in federator.logged("member down")))
            replica.restart()
            eventually(lambda turn=turn: len(federator.logged("member up")) == 3 + turn)
        answers = more()
    assert all(answer.status == "answered" and margins(answer) == MARGINS for answer in answers)


def test_members_that_do_not_fit_are_refused_by_name_until_the_file_is_mended(servers, store, tmp_path):
    rival = shutil.copytree(store, tmp_path / "rival")
    put(rival, "2024-Q2", corrected=True)
    put(store, "2024-Q3", embedder="another-embedder")
    (generation(store, "2024-Q4") / "passages.faiss").write_bytes(b"")
    mixed, second = servers.partition(store), servers.partition(rival / "partitions" / "2024-Q2")
    members = tmp_path / "members"
    members.write_text(f"{mixed.address}\n{second.address}\n")
    with connect(servers.federator("--members", members).address) as client:
        answer = client.ask(QUESTION)
        reasons = failures(answer)
        assert list(margins(answer)) == ["2024-Q1"]
        assert mixed.address in reasons["2024-Q2"] and second.address in reasons["2024-Q2"]
        assert "another-embedder" in reasons["2024-Q3"] and "eragraph rebuild" in reasons["2024-Q3"]
        assert "checksum" in reasons["2024-Q4"]
        members.write_text(f"{mixed.address}\n")
        put(store, "2024-Q3")
        put(store, "2024-Q4")
        eventually(lambda: is_whole(client))


@pytest.mark.slow
def test_members_by_dns_and_members_that_never_came_up(servers, store):
    live, labelled, unlabelled = (servers.partition(store) for _ in range(3))
    members = [f"dns:localhost:{live.address.split(':')[1]}", f"2025-Q1={labelled.address}", unlabelled.address]
    labelled.kill()
    unlabelled.kill()
    with connect(servers.federator(members=members).address) as client:
        answer = client.ask(QUESTION, period="2024")
        assert margins(answer) == MARGINS and list(failures(answer)) == [unlabelled.address]
        assert "2025-Q1" in failures(client.ask(LATEST))


@pytest.mark.slow
def test_a_federator_with_too_much_in_hand_refuses(servers, store):
    partitions = servers.partition(store)
    with connect(servers.federator("--max-calls", 1, members=[partitions]).address) as client:
        partitions.freeze()
        with ThreadPoolExecutor(2) as pool:
            outcomes = [task.exception() for task in [pool.submit(client.ask, QUESTION) for _ in range(2)]]
        assert sorted(isinstance(outcome, OverloadedError) for outcome in outcomes) == [False, True]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_partition_server_stays_light(servers, store):
    partitions = servers.partition(store, env={"PYTHONPROFILEIMPORTTIME": "1"})
    address = servers.federator(members=[partitions]).address
    for mode in ("local", "global"):
        assert json.loads(run("ask", QUESTION, "--mode", mode, "--server", address, "--json").stdout)["evidence"]
    loaded = set(re.findall(r"\| +([\w.]+)$", partitions.stderr(), re.MULTILINE))
    heavy = {"torch", "sentence_transformers", "onnxruntime", "aiohttp", "igraph", "networkx", "pandas", "fastapi"}
    assert "faiss" in loaded
    assert sorted(loaded & {*heavy, "tokenizers", "huggingface_hub", "eragraph.federator.service"}) == []
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{partitions.process.pid}/status").read_text())
    assert int(peak[1]) < 130 * 1024
