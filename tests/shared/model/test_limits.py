"""Servers with small contexts, single queues and caps, which complain in the words of the real ones."""

import threading

import pytest

from eragraph.shared.errors import BudgetError
from eragraph.shared.model.calls import each, run
from eragraph.shared.model.spending import Spending
from eragraph.shared.model.texts import CallError, Prompt, PromptTooLongError
from support.model_server import HANG_SECONDS, Response, cutting_to

PROMPT = Prompt("Greet.", "Hello?", 700)
HELLO = "Hello there."


def ask(spending, prompt=PROMPT, on_text=None):
    return run(spending.ask(prompt, on_text))


def words(count):
    return Prompt("Greet.", "word " * count, 700)


def limits_sent(server):
    return [call.body["max_tokens"] for call in server.calls]


@pytest.mark.parametrize(("sent", "read"), [(6_000, 4_096), (4_200, 2_050)])
def test_a_prompt_that_was_cut_in_silence_is_noticed(server, sent, read):
    server.script = cutting_to(read)
    with pytest.raises(PromptTooLongError, match=f"read only {read:,} .*OLLAMA_CONTEXT_LENGTH"):
        ask(Spending(server.model()), words(sent))
    later = Spending(server.model())
    assert ask(later, words(later.prompt_room(700))).text == HELLO


def test_a_prompt_that_was_cut_by_a_little_is_noticed(server):
    server.script = cutting_to(4_096)
    with pytest.raises(PromptTooLongError):
        ask(Spending(server.model()), Prompt("Greet.", "word, " * 2_100, 700))


@pytest.mark.parametrize(
    ("data", "counted"),
    [
        ("本季度收入增长。" * 400, 1_500),
        ("| a | b |\n|------------------|------------------|\n" * 100, 900),
        ("word " * 3_000, 1),
    ],
    ids=["a large vocabulary", "table rules", "a cached prompt"],
)
def test_a_low_count_with_another_cause_is_no_cut(server, data, counted):
    server.script = lambda call: setattr(call, "prompt_tokens", counted)
    assert ask(Spending(server.model()), Prompt("Greet.", data, 700)).text == HELLO


def test_calls_that_time_out_in_a_single_queue_are_made_one_by_one(server):
    def queue(call):
        # Of the first eight, the server gets through two within the time-out.
        server.wait_for(8)
        return Response(then="hang") if any(call is queued for queued in server.calls[2:8]) else None

    server.script, spending = queue, Spending(server.model(timeout=2))
    assert {reply.text for reply in run(each(range(8), lambda _: spending.ask(PROMPT), 8))} == {HELLO}

    server.script, server.most_at_once = lambda call: threading.Event().wait(0.05) or None, 0
    run(each(range(8), lambda _: spending.ask(PROMPT), 8))
    assert server.most_at_once == 1


def test_a_server_that_hangs_on_all_calls_still_fails(server):
    server.script, spending = lambda call: Response(then="hang"), Spending(server.model(timeout=0.3))
    with pytest.raises(CallError, match="--llm-timeout"):
        run(each(range(8), lambda _: spending.ask(PROMPT), 8))
    assert len(server.calls) <= 10
    assert server.calls[0].abandoned.wait(HANG_SECONDS)


@pytest.mark.parametrize("on_text", [None, len])
def test_a_model_that_runs_out_while_reasoning_gets_more_from_then_on(server, on_text):
    server.script = lambda call: Response(thought=20_000)
    assert [ask(Spending(server.model()), on_text=on_text).text for _ in range(2)] == [HELLO, HELLO]
    assert limits_sent(server) == [4_700, 25_700, 25_700]


def test_more_reasoning_stays_within_the_budget(server):
    server.script, spending = lambda call: Response(thought=20_000), Spending(server.model(token_budget=9_000))
    assert ask(spending).starved
    with pytest.raises(BudgetError):
        ask(spending)
    assert sum(call.prompt_tokens + call.completion_tokens for call in server.calls) <= 9_000


@pytest.mark.parametrize(("cap", "sent"), [(None, [4_700, 25_700]), (900, [900]), (30_000, [30_000])])
def test_endless_reasoning_names_the_settings(server, cap, sent):
    server.script = lambda call: Response(thought=90_000)
    with pytest.raises(CallError, match=r"--llm-effort.*--llm-max-tokens"):
        ask(Spending(server.model(max_tokens=cap, reasoning_effort="high")))
    assert limits_sent(server) == sent
    assert server.calls[0].body["reasoning_effort"] == "high"


@pytest.mark.parametrize(
    "complaint",
    [
        "max_tokens is too large: {0}. This model supports at most 4096 completion tokens, whereas you provided {0}.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]",
        "max_tokens={0} cannot be greater than max_model_len=max_total_tokens=4096. Please request fewer tokens.",
        "max_tokens={0} cannot be greater than max_model_len=4096.",
        "This model's maximum context length is 4096 tokens. However, you requested 4705 tokens.",
        "'max_tokens' or 'max_completion_tokens' is too large: {0}. This model's maximum context length is 4096 "
        "tokens and your request has 1005 input tokens ({0} > 4096 - 1005).",
    ],
)
def test_a_limit_that_is_too_large_is_lowered_and_stays_so(server, complaint):
    def script(call):
        limit = call.body["max_tokens"]
        return Response(complaint.format(limit), 400) if limit > 4_096 else None

    server.script = script
    assert [ask(Spending(server.model())).text for _ in range(2)] == [HELLO, HELLO]
    first, second, third = limits_sent(server)
    assert first > 4_096 >= second == third > 4_000


def test_a_figure_in_another_complaint_is_no_cap(server):
    refusal = Response(
        "Error 400: 'max_tokens' is not supported by large-2025-08-07. Use 'max_completion_tokens'.", 400
    )
    server.script = lambda call: refusal if "max_tokens" in call.body else None
    ask(Spending(server.model()))
    assert server.calls[-1].body["max_completion_tokens"] == 4_700


@pytest.mark.parametrize("size", [" (2048 tokens)", ""])
def test_a_prompt_that_is_rejected_for_its_length_shrinks_later_ones(server, size):
    server.script = lambda call: Response(f"the request exceeds the available context size{size}", 400)
    spending = Spending(server.model())
    with pytest.raises(PromptTooLongError, match="--llm-context"):
        ask(spending, words(3_000))
    assert spending.prompt_room(700) < 2_048
