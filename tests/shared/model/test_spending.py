import asyncio
import json
import os
import subprocess
import sys
import threading
import traceback
from email.utils import formatdate

import pytest

from eragraph.shared.errors import BudgetError, ModelError
from eragraph.shared.model.calls import each, run
from eragraph.shared.model.endpoint import FAULT_ATTEMPTS, RATE_LIMIT_ATTEMPTS, seconds_to_wait
from eragraph.shared.model.settings import Model, Usage
from eragraph.shared.model.spending import Spending
from eragraph.shared.model.texts import CallError, Prompt
from support.model_server import HANG_SECONDS, ModelServer, Response

PROMPT = Prompt("Greet.", "Hello?", 40)
KEY = "sk-secret-0123456789"


def ask(spending, on_text=None, prompt=PROMPT):
    return run(spending.ask(prompt, on_text))


def test_a_request_holds_only_what_is_needed_and_usage_is_the_servers(server):
    server.count = len
    spending = Spending(server.model(api_key=KEY))
    assert ask(spending).text == "Hello there."
    [call] = server.calls
    assert set(call.body) == {"model", "messages", "max_tokens", "temperature"}
    assert call.body["temperature"] < 0.5
    assert call.headers["authorization"] == f"Bearer {KEY}"
    assert spending.usage == Usage(calls=1, prompt_tokens=12, completion_tokens=12)


def test_a_streamed_reply_arrives_in_pieces_with_its_usage(server):
    server.count, pieces = len, []
    spending = Spending(server.model())
    assert ask(spending, pieces.append).text == "Hello there."
    assert pieces == ["Hello", " ther", "e."]
    assert spending.usage == Usage(calls=1, prompt_tokens=12, completion_tokens=12)


@pytest.mark.parametrize("on_text", [None, len])
def test_a_truncated_reply_is_marked(server, on_text):
    server.script = lambda call: Response("Half a", finish="length")
    reply = ask(Spending(server.model()), on_text)
    assert (reply.text, reply.truncated, reply.starved) == ("Half a", True, False)


@pytest.mark.parametrize(
    ("response", "calls", "is_one_call", "words"),
    [
        (Response(f"Incorrect key {KEY}", 401), 1, False, "refused the key"),
        (Response("No such model", 404), 1, False, "does not offer stand-in"),
        (Response(f"Bad request from {KEY}", 400), 1, True, r"HTTP 400: Bad request from \[key\]"),
        (Response(f"Slow down, {KEY}", 429), RATE_LIMIT_ATTEMPTS, False, "is limiting calls"),
        (Response(status=429, headers={"Retry-After": 86_400}), 1, False, "is limiting calls"),
        (Response(status=429, raw=b'{"error": {"code": "insufficient_quota"}}'), 1, False, "quota"),
        (Response(f"Crashed on {KEY}", 500), FAULT_ATTEMPTS, True, "HTTP 500"),
        (Response(status=502, raw=b"<html>Bad gateway</html>"), FAULT_ATTEMPTS, True, "HTTP 502"),
        (Response(raw=b"<html>Welcome</html>"), 1, True, "not that of a chat API"),
        (Response(raw=b"\xff\xfe{"), 1, True, "not that of a chat API"),
        (Response(raw=b"[" * 100_000), 1, True, "not that of a chat API"),
        (Response(raw=json.dumps({"error": {"message": KEY}}).encode()), FAULT_ATTEMPTS, True, r"failed \(\[key\]"),
        (Response(raw=b'{"error": {"code": 429, "message": "Busy"}}'), RATE_LIMIT_ATTEMPTS, False, "is limiting calls"),
        (Response(raw=b'{"error": {"code": 400, "message": "Odd"}}'), 1, True, "rejected a request"),
        (Response("Half a", finish="error"), FAULT_ATTEMPTS, True, 'ended with "error"'),
        (Response("Half a", finish="abort"), FAULT_ATTEMPTS, True, 'ended with "abort"'),
        (Response("Half a", finish="content_filter: RECITATION"), 1, True, "content filter"),
        (Response("", finish="content_filter"), 1, True, "content filter"),
        (Response(then="drop"), FAULT_ATTEMPTS, False, "cannot be reached"),
    ],
)
def test_each_failure_is_named_and_never_shows_the_key(server, caplog, response, calls, is_one_call, words):
    server.script = lambda call: response
    with caplog.at_level("INFO"), pytest.raises(ModelError, match=words) as raised:
        ask(Spending(server.model(api_key=KEY)))
    assert len(server.calls) == calls
    assert isinstance(raised.value, CallError) == is_one_call
    assert KEY not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_a_redirect_is_not_followed(server):
    with ModelServer() as other:
        server.script = lambda call: Response(status=307, headers={"Location": f"{other.url}/chat/completions"})
        with pytest.raises(ModelError, match="HTTP 307"):
            ask(Spending(server.model(api_key=KEY)))
    assert other.calls == []


@pytest.mark.parametrize("fault", [Response(status=500), Response(raw=b'{"error": {"code": 502}}')])
def test_a_passing_fault_is_retried(server, fault):
    server.script = lambda call: fault if len(server.calls) < 3 else None
    spending = Spending(server.model())
    assert ask(spending).text == "Hello there."
    assert spending.usage.calls == 1


def test_a_server_that_is_loading_its_model_is_waited_for_until_the_time_out(server, monkeypatch):
    monkeypatch.setattr("eragraph.shared.model.endpoint.LOADING_DELAY", 0.001)
    loading = Response("Loading model", 503)
    server.script = lambda call: loading if len(server.calls) < 5 * FAULT_ATTEMPTS else None
    assert ask(Spending(server.model())).text == "Hello there."
    server.script = lambda call: loading
    with pytest.raises(ModelError, match=r"still loading its model.*--llm-timeout"):
        ask(Spending(server.model(timeout=2)))


@pytest.mark.parametrize("finish", ["eos", "end_turn", "STOP"])
def test_other_servers_words_for_a_whole_reply_are_known(server, finish):
    server.script = lambda call: Response(finish=finish)
    assert not ask(Spending(server.model())).truncated


def test_a_stream_that_ends_for_an_unknown_reason_is_no_whole_reply(server):
    server.script = lambda call: Response("Half a", finish="abort")
    with pytest.raises(CallError, match="broke off"):
        ask(Spending(server.model()), len)


@pytest.mark.parametrize("on_text", [None, len])
def test_reasoning_that_is_counted_only_in_the_total_is_charged(server, on_text):
    server.script = lambda call: Response(thought=3_000, in_total_only=True)
    spending = Spending(server.model(token_budget=6_000))
    with pytest.raises(BudgetError):
        run(each(range(50), lambda _: spending.ask(PROMPT, on_text), 8))
    spent = sum(call.prompt_tokens + call.completion_tokens for call in server.calls)
    assert spent == spending.usage.prompt_tokens + spending.usage.completion_tokens <= 6_000


@pytest.mark.parametrize("on_text", [None, len])
def test_a_slow_server_times_out(server, on_text):
    server.script = lambda call: Response("", then="hang")
    with pytest.raises(CallError, match=r"did not reply within 0\.3 s"):
        ask(Spending(server.model(timeout=0.3)), on_text)


@pytest.mark.parametrize("then", ["drop", "close"])
def test_a_stream_that_breaks_off_is_not_begun_again_nor_taken_for_a_length_limit(server, then):
    server.script, pieces = lambda call: Response("So far", then=then), []
    with pytest.raises(CallError, match="broke off"):
        ask(Spending(server.model()), pieces.append)
    assert ("".join(pieces), len(server.calls)) == ("So far", 1)


@pytest.mark.parametrize("on_text", [None, len])
def test_cancelling_hangs_up(server, on_text):
    server.script = lambda call: Response(then="hang")

    async def cancel():
        task = asyncio.create_task(Spending(server.model()).ask(PROMPT, on_text))
        await asyncio.to_thread(server.wait_for, 1)
        task.cancel()

    asyncio.run(cancel())
    assert server.calls[0].abandoned.wait(HANG_SECONDS)


@pytest.mark.parametrize(
    ("rejected", "left"),
    [
        (["max_tokens"], {"max_completion_tokens", "temperature", "stream", "stream_options"}),
        (["max_tokens", "max_completion_tokens"], {"temperature", "stream", "stream_options"}),
        (["temperature"], {"max_tokens", "stream", "stream_options"}),
        (["stream_options"], {"max_tokens", "temperature", "stream"}),
        (["stream"], {"max_tokens", "temperature"}),
    ],
)
def test_a_rejected_option_is_dropped_and_stays_dropped(server, rejected, left):
    def reject(call):
        named = [option for option in rejected if option in call.body]
        return Response(f"Unsupported parameter: '{named[0]}'", 400) if named else None

    server.script = reject
    for _ in range(2):
        assert ask(Spending(server.model()), len).text == "Hello there."
    assert len(server.calls) == len(rejected) + 2
    assert set(server.calls[-1].body) == {"model", "messages", *left}


def test_a_model_without_a_system_role_gets_one_message(server):
    server.script = lambda call: Response("System role not supported", 400) if call.data == PROMPT.data else None
    ask(Spending(server.model()))
    assert server.calls[-1].body["messages"] == [{"role": "user", "content": "Greet.\n\nHello?"}]


def test_calls_at_once_are_bounded_across_commands(server):
    together = threading.Barrier(3)
    server.script = lambda call: together.wait(HANG_SECONDS) * ""
    run(each(range(12), lambda _: Spending(server.model(concurrency=3)).ask(PROMPT), 12))
    assert server.most_at_once == 3


def test_one_429_holds_back_every_call_to_that_endpoint(server):
    server.script = lambda call: Response(status=429, headers={"Retry-After": 0.4}) if len(server.calls) == 1 else None
    run(each(range(5), lambda _: Spending(server.model(concurrency=1)).ask(PROMPT), 5))
    refused, *later = server.calls
    assert len(later) == 5
    assert all(call.at >= refused.at + 0.4 for call in later)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after-ms": "250", "retry-after": "7"}, 0.25),
        ({"retry-after": formatdate(0, usegmt=True)}, 0),
        ({"retry-after": "soon"}, 0),
        ({"retry-after": "inf"}, 0),
        ({}, 0),
    ],
)
def test_retry_after(headers, seconds):
    assert seconds_to_wait(headers) == seconds


@pytest.mark.parametrize("budget", [10, 300, 20_000])
def test_the_budget_holds_when_every_reply_is_as_long_as_it_may_be(server, budget):
    server.script = lambda call: "word " * 5_000
    spending = Spending(server.model(token_budget=budget))
    with pytest.raises(BudgetError, match="--token-budget"):
        run(each(range(1_000), lambda _: spending.ask(PROMPT), 8))
    spent = sum(call.prompt_tokens + call.completion_tokens for call in server.calls)
    assert spent == spending.usage.prompt_tokens + spending.usage.completion_tokens
    assert budget - 100 <= spent <= budget


def test_a_prompt_longer_than_the_context_is_not_sent(server):
    with pytest.raises(CallError, match="--llm-context"):
        ask(Spending(server.model(context_tokens=512)), prompt=Prompt("Read.", "word " * 600, 10))
    assert server.calls == []


def test_openais_key_and_account_go_to_no_other_server(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, KEY)
    ask(Spending(server.model()))
    assert KEY not in str(server.calls[0].headers)


def test_a_server_elsewhere_is_reached_through_the_proxy_and_one_here_is_not(server, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.split("/")[2])
        monkeypatch.setenv("no_proxy", "")
        ask(Spending(server.model()))
        assert (len(server.calls), len(proxy.calls)) == (1, 0)
        monkeypatch.setattr("eragraph.shared.model.endpoint._LOOPBACK", ())
        ask(Spending(server.model()))
        assert (len(server.calls), len(proxy.calls)) == (1, 1)


def test_a_proxy_that_is_asked_for_a_tunnel_is_not_given_the_key(server, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("https_proxy", proxy.url.split("/")[2])
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setattr("eragraph.shared.model.endpoint._LOOPBACK", ())
        with pytest.raises(ModelError, match="cannot be reached"):
            ask(Spending(Model("stand-in", server.url.replace("http:", "https:"), KEY)))
    assert proxy.tunnels and KEY not in str(proxy.tunnels)


def test_a_stream_ends_where_it_says_so_though_the_server_keeps_it_open(server):
    events = b'data: {"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}]}\n\ndata: [DONE]\n\n'
    headers = {"Content-Type": "text/event-stream", "Content-Length": len(events) + 1}
    server.script = lambda call: Response(raw=events, headers=headers)
    assert ask(Spending(server.model(timeout=5)), len).text == "Hi."


def test_an_endless_line_of_a_stream_is_a_clear_error(server, monkeypatch):
    monkeypatch.setattr("eragraph.shared.model.endpoint._LONGEST_LINE", 100)
    server.script = lambda call: Response(raw=b"data: " + b"x" * 1_000, headers={"Content-Type": "text/event-stream"})
    with pytest.raises(CallError, match="cannot be read"):
        ask(Spending(server.model()), len)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Needs fork.")
def test_a_process_that_called_a_model_ends_quietly_and_its_fork_does_not_hang(server):
    program = f"""
import os, signal
from eragraph.shared.model import calls, settings, spending, texts
calls.run(spending.Spending(settings.Model("stand-in", {server.url!r})).ask(texts.Prompt("Greet.", "Hello?", 40)))
if os.fork():
    print(os.wait()[1])
else:
    os.close(2)
    signal.alarm(10)
"""
    ended = subprocess.run([sys.executable, "-W", "ignore::DeprecationWarning", "-c", program], capture_output=True)
    assert (ended.stdout, ended.stderr) == (b"0\n", b"")


def test_a_stream_may_have_comments_and_events_of_several_lines(server):
    events = b':\r\n\r\ndata:{"choices": [{"delta":\r\ndata: {"content": "Hi."}, "finish_reason": "stop"}]}\r\n\r\n'
    server.script = lambda call: Response(raw=events, headers={"Content-Type": "text/event-stream"})
    assert ask(Spending(server.model()), len).text == "Hi."
