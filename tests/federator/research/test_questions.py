"""Questions to a real federator that has a model."""

import asyncio

import pytest

from eragraph.client import embedded_federator, open_store
from eragraph.federator.alignment.decisions import Doubt, Doubted, Verdict
from eragraph.federator.research.judging import alignment_judge
from eragraph.shared.api.answers import Question
from support.commands import run
from support.model_fixtures import build, report_text, write_reports
from support.model_server import HANG_SECONDS, Response

MARGIN = "What was the operating margin of Norvik Shipping?"


@pytest.fixture
def store(server, tmp_path):
    build(server, write_reports(tmp_path / "reports", ("2024-Q1", "2024-Q2")), tmp_path / "store", extractor="llm")
    server.calls.clear()
    return tmp_path / "store"


@pytest.fixture
def client(server, store):
    with open_store(store, model=server.model(), embedder_url=server.url) as opened:
        yield opened


def test_a_global_question_is_refined_judged_and_written(server, client):
    answer = client.ask("What are the main themes?", mode="global")
    assert list(dict.fromkeys(call.kind for call in server.of_kind())) == ["refine", "judge_points", "answer"]
    assert answer.points[0].score == 99
    assert (answer.warnings, answer.usage.prompt_tokens) == ((), server.prompt_tokens())


def test_a_follow_up_is_searched_as_the_model_rewords_it(server, client):
    first = client.ask(f"{MARGIN[:-1]} in 2024-Q2?")
    server.script = lambda call: f'{{"question": "{MARGIN[:-1]} in 2024-Q1?"}}' if call.kind == "refine" else None
    second = client.ask("And the quarter before?", history=[first])
    assert second.coverage.searched == ("2024-Q1",)
    assert "11.15%" in first.answer and "10.15%" in second.answer


def test_no_answer_outlives_the_data(server, client, store, tmp_path):
    assert "10.15%" in client.ask(MARGIN, period="2024-Q1").answer
    (tmp_path / "reports" / "norvik-2024-Q1.txt").write_text(report_text("Norvik Shipping", 7))
    build(server, tmp_path / "reports", store)
    corrected = client.ask(MARGIN, period="2024-Q1").answer
    assert "17.15%" in corrected and "10.15%" not in corrected


@pytest.mark.parametrize("step", ["refine", "judge_points", "answer"])
def test_cancelling_a_question_ends_its_model_calls(server, store, step):
    server.script = lambda call: Response("", then="hang") if call.kind == step else None

    async def cancel():
        async with embedded_federator(store, server.model(), server.url) as federator:
            asking = asyncio.ensure_future(anext(federator.ask(Question("What are the main themes?", mode="global"))))
            await asyncio.to_thread(server.wait_for, 1, step)
            asking.cancel()
            return await asyncio.to_thread(server.of_kind(step)[0].abandoned.wait, HANG_SECONDS)

    assert asyncio.run(cancel())
    assert server.of_kind()[-1].kind == step


def test_the_command_prints_the_quoted_answer_after_a_model_breaks_off(server, store):
    server.script = lambda call: Response("It did well [1]. And then", then="drop") if call.kind == "answer" else None
    done = run("ask", MARGIN, "--mode", "local", "--store", store, "--embedder-url", server.url, *server.flags)
    assert "10.15%" in done.stdout and "11.15%" in done.stdout
    assert "broke off" in done.stderr


def doubt(first, second):
    return Doubt(*(Doubted(name, "organization", "Ships cargo.", ("Bergen",), "2024-Q1") for name in (first, second)))


def test_doubtful_names_are_judged_with_a_reason(server):
    server.script = lambda call: '{"same": "maybe", "reason": "Hm."}' if "Odd" in call.data else None
    doubts = [doubt("Norvik Line", "Norvik Lines"), doubt("Odd", "Odds"), doubt("Halden", "Holden")]
    assert alignment_judge(server.model())(doubts) == [
        Verdict(True, "They begin with Norvik and Norvik."),
        None,
        Verdict(False, "They begin with Halden and Holden."),
    ]


def test_a_judge_that_fails_keeps_what_it_has_and_says_so(server, caplog):
    server.script = lambda call: Response("sk-secret", 401) if len(server.calls) > 1 else None
    verdicts = alignment_judge(server.model(concurrency=1, api_key="sk-secret"))([doubt("A b", "A c")] * 5)
    assert [verdict is None for verdict in verdicts] == [False, True, True, True, True]
    assert "4 doubtful pairs" in caplog.text and "sk-secret" not in caplog.text


def test_a_judgement_is_asked_for_once_and_joins_the_names(server, tmp_path):
    for period, name in (("2024-Q1", "Brightwater Analytics"), ("2024-Q2", "Brightwater Analytica")):
        (tmp_path / f"{period}.txt").write_text(f"The survey was done by {name} in {period}.")
    build(server, sorted(tmp_path.glob("*.txt")), tmp_path / "store")

    def groups(model):
        with open_store(tmp_path / "store", model=model, embedder_url=server.url) as client:
            return len(client.entities("Brightwater"))

    assert (groups(server.model()), server.of_kind()) == (2, [])
    assert [groups(server.model(judge_alignments=True)) for _ in range(2)] == [1, 1]
    assert [call.kind for call in server.of_kind()] == ["judge_alignment"]


def test_the_cap_and_the_effort_are_flags(server, store):
    flags = "--llm-max-tokens", 900, "--llm-effort", "low", "--embedder-url", server.url
    run("ask", MARGIN, "--mode", "local", "--store", store, *server.flags, *flags)
    assert [(call.body["max_tokens"], call.body["reasoning_effort"]) for call in server.of_kind()] == [(900, "low")]
