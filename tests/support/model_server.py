"""A stand-in for an OpenAI-compatible server, speaking real HTTP on a loopback port.

    with ModelServer() as server:
        run("index", ..., *server.flags)        # or Spending(server.model())
        server.prompt_tokens("extract")

Set `server.script` to a function of the `Call` to misbehave: it returns a text, a `Response`, or None for the usual.
"""

import json
import re
import select
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from eragraph.shared.model.settings import Model
from eragraph.shared.terms import count_tokens
from support.model_replies import kind_of, reply_to

DIMENSIONS = 64
HANG_SECONDS = 120
"""Only stops a broken test from hanging."""


@dataclass(frozen=True)
class Response:
    text: str | None = None
    """The reply, or with an error status the error's message. None is the reply made by rule."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    finish: str = "stop"
    raw: bytes | None = None
    """The whole body, as it is."""
    then: str = "end"
    """"end"; or, after any streamed text, "hang" until the client leaves, "drop" the line, or "close" it neatly."""
    thought: int = 0
    """Tokens of reasoning, which are not shown, and come out of the reply's limit."""
    in_total_only: bool = False
    """As Gemini does, count the reasoning in `total_tokens` alone."""
    calls: tuple = ()
    """Calls to tools, each a name and its arguments: a dictionary, or text to be sent as it is."""
    extra: dict = field(default_factory=dict)
    """Further fields of the message, such as `reasoning_content`. They are put in each call too."""


@dataclass
class Call:
    kind: str
    """The name of the built-in prompt, "embeddings" or "other"."""
    body: dict
    headers: dict
    instructions: str
    data: str
    prompt_tokens: int
    at: float
    began: float = field(default_factory=time.time)
    completion_tokens: int = 0
    abandoned: threading.Event = field(default_factory=threading.Event)

    @property
    def results(self):
        """What the tools have returned so far."""
        return [message["content"] for message in self.body["messages"] if message["role"] == "tool"]

    @property
    def usual_reply(self):
        return reply_to(self.instructions, self.data)


def hashed_vectors(texts):
    """Bags of hashed words: texts that share words are near."""
    rows = [[0.01] * DIMENSIONS for _ in texts]
    for row, text in zip(rows, texts, strict=True):
        for word in re.findall(r"\w+", text.lower()):
            row[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return rows


def cutting_to(tokens):
    """A script for a server that, like Ollama, drops the front of a long prompt and counts only the rest."""

    def script(call):
        if call.prompt_tokens > tokens:
            call.prompt_tokens = tokens
            return "I see no question."
        return None

    return script


def researching(*rounds, first="NO_ANSWER", last=None):
    """A script for a model that asks for tools, and then gives these replies in turn: the last one again and again.

    A reply is a text, a `Response`, a list of calls, or a function of the `Call` that gives one of those.
    `last` is for any later request with no tools.
    """
    waiting = list(rounds)

    def script(call):
        if call.kind not in ("answer", "brief"):
            return None
        if "tools" in call.body:
            reply = waiting.pop(0) if waiting[1:] else waiting[0]
        else:
            reply = first if "you will then get tools" in call.instructions else last
        reply = reply(call) if callable(reply) else reply
        return Response("", calls=tuple(reply), finish="tool_calls") if isinstance(reply, list) else reply

    return script


def _complaint(messages):
    """What real servers reject in a history: a call with no result or a result with no call, and broken arguments."""
    waiting = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return Response("A message with role 'tool' must be a response to a preceding call.", 400)
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        for call in message.get("tool_calls", ()):
            waiting.append(call["id"])
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                return Response("Failed to parse tool call arguments as JSON.", 500)
    return Response(f"These calls had no response: {waiting}.", 400) if waiting else None


class ModelServer:
    def __init__(self, script=None, count=count_tokens, embed=hashed_vectors, piece=5):
        """`piece` is how many characters of a streamed reply come at a time."""
        self.script, self.count, self.embed, self.piece = script, count, embed, piece
        self.calls = []
        self.tunnels = []
        """The headers of each request to act as a proxy for HTTPS, which it refuses."""
        self.busy = []
        """When each request began and ended, by the clock that other processes read too."""
        self.most_at_once = 0
        self._at_once = 0
        self._changed = threading.Condition()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        # The client remembers things of each address, so a port that is used again must not give the same one.
        self.url = f"http://127.0.0.1:{self._http.server_port}/{time.monotonic_ns()}/v1"
        self.flags = ("--llm", "stand-in", "--llm-url", self.url)

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._http.shutdown()
        self._http.server_close()

    def model(self, **settings):
        return Model("stand-in", self.url, **settings)

    def of_kind(self, *kinds):
        """The calls of these kinds, or with none all calls to the language model."""
        return [call for call in self.calls if (call.kind in kinds if kinds else call.kind != "embeddings")]

    def prompt_tokens(self, *kinds):
        return sum(call.prompt_tokens for call in self.of_kind(*kinds))

    def wait_for(self, count, *kinds):
        with self._changed:
            assert self._changed.wait_for(lambda: len(self.of_kind(*kinds)) >= count, HANG_SECONDS)

    def begin(self, path, body, headers):
        messages = body.get("messages", [])
        contents = [message["content"] or "" for message in messages] or [""]
        calls = [json.dumps(call["function"]) for message in messages for call in message.get("tool_calls", ())]
        kind = "embeddings" if path.endswith("/embeddings") else kind_of(contents[0])
        tokens = sum(map(self.count, body.get("input") or [*contents, *calls, *map(json.dumps, body.get("tools", ()))]))
        call = Call(kind, body, headers, contents[0], contents[1 if calls else -1], tokens, time.monotonic())
        with self._changed:
            self.calls.append(call)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            self._changed.notify_all()
        try:
            response = _complaint(messages) or (self.script(call) if self.script else None)
        finally:
            with self._changed:
                self._at_once -= 1
        return call, response if isinstance(response, Response) else Response(response)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_CONNECT(self):
        self.server.owner.tunnels.append(dict(self.headers))
        self.send_error(403)

    def do_POST(self):
        began = time.time()
        try:
            self._reply()
        finally:
            self.server.owner.busy.append((began, time.time()))

    def _reply(self):
        owner, size = self.server.owner, int(self.headers["Content-Length"])
        if len(content := self.rfile.read(size)) < size:
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        call, response = owner.begin(self.path, json.loads(content), headers)
        if response.then != "end" and not call.body.get("stream"):
            self._break_off(call, response)
        elif response.raw is not None:
            self._send(response, response.raw)
        elif response.status != 200:
            self._send(response, {"error": {"message": response.text or "It failed.", "type": "error", "code": None}})
        elif call.kind == "embeddings":
            rows = enumerate(owner.embed(call.body["input"]))
            data = [{"object": "embedding", "index": n, "embedding": list(map(float, row))} for n, row in rows]
            self._send(response, {"object": "list", "model": call.body["model"], "data": data[::-1]})
        else:
            try:
                self._complete(call, response)
            except ConnectionError:
                call.abandoned.set()
                raise

    def _complete(self, call, response):
        count, finish = self.server.owner.count, response.finish
        text = call.usual_reply if response.text is None else response.text
        limit = call.body.get("max_tokens") or call.body.get("max_completion_tokens")
        thought = min(response.thought, limit or response.thought)
        while limit and count(text) > limit - thought:
            text, finish = text[: len(text) * (limit - thought) // count(text)], "length"
        call.completion_tokens = thought + count(text)
        usage = {"prompt_tokens": call.prompt_tokens, "completion_tokens": call.completion_tokens}
        usage["total_tokens"] = sum(usage.values())
        if response.in_total_only:
            usage["completion_tokens"] -= thought
        head = {"id": "chatcmpl-1", "created": 1, "model": call.body["model"]}
        if not call.body.get("stream"):
            message = {"role": "assistant", "content": text, **response.extra}
            if response.calls:
                message |= {"content": text or None, "tool_calls": list(self._calls(response))}
            choice = {"index": 0, "message": message, "finish_reason": finish}
            self._send(response, {**head, "object": "chat.completion", "choices": [choice], "usage": usage})
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        head["object"] = "chat.completion.chunk"
        size = self.server.owner.piece
        for start in range(0, len(text), size):
            delta = {"content": text[start : start + size]}
            self._event({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
        if response.then != "end":
            self._break_off(call, response)
            return
        self._event({**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        if call.body.get("stream_options", {}).get("include_usage"):
            self._event({**head, "choices": [], "usage": usage})
        self._event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _calls(self, response):
        for n, (name, arguments) in enumerate(response.calls):
            function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
            id_ = f"call_{len(self.server.owner.calls)}_{n}"
            yield {"id": id_, "type": "function", "function": function, **response.extra}

    def _break_off(self, call, response):
        self.close_connection = True
        if response.then == "close":
            self.wfile.write(b"0\r\n\r\n")
        if response.then == "hang" and select.select([self.connection], [], [], HANG_SECONDS)[0]:
            call.abandoned.set()

    def _event(self, value):
        line = f"data: {value if isinstance(value, str) else json.dumps(value)}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))

    def _send(self, response, body):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(content), **response.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)
