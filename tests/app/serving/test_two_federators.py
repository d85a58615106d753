"""Two federators with one state folder, called as a balancer with no sticky sessions would call them."""

import os
from concurrent.futures import ThreadPoolExecutor

import httpx

from eragraph import index, merge, remove
from support.commands import TIMEOUT
from support.model_server import HANG_SECONDS, ModelServer, Response
from support.servers import ANY_PORT, eventually
from support.stores import SECRET, holding, id_of, write_files
from support.web import events

ASK = {"question": f"What is Project {SECRET}?"}


def test_what_one_keeps_or_is_answering_the_other_serves(servers, tmp_path):
    docs, store, state = write_files(tmp_path / "docs"), tmp_path / "notes", tmp_path / "state"
    with ModelServer() as model, httpx.Client(timeout=TIMEOUT, trust_env=False) as web:
        index(docs, store, embedder="openai:words", embedder_url=model.url)
        shared = "--state", state, "--overrides", store / "overrides.txt"
        flags = *shared, "--http", ANY_PORT, "--embedder-url", model.url
        member = servers.partition(store)
        slow, plain = (servers.federator(*flags, *more, members=[member]) for more in (model.flags, ()))
        model.script = lambda call: Response("It is", then="hang") if call.kind == "answer" else None

        def call(server, method, path, **options):
            reply = web.request(method, f"{server.http}/api/{path}", **options).raise_for_status()
            return reply.json() if reply.content else None

        def on_both(path):
            return [call(server, "GET", path) for server in (slow, plain)]

        key = call(plain, "POST", "answers", json=ASK)["id"]
        with web.stream("GET", f"{slow.http}/api/answers/{key}/stream") as reply:
            saved = list(events(reply))[-1]["saved"]
        assert SECRET in saved["answer"]["answer"] and on_both(f"answers/{key}") == [saved] * 2
        call(plain, "DELETE", f"answers/{key}")
        assert on_both("answers") == [[], []] and not holding(state / "answers") and not holding(state / "deleted")
        assert call(slow, "POST", f"answers/{key}/restore") == saved

        running = call(slow, "POST", "answers", json={"question": "What did Norvik open?"})["id"]
        (asked,) = eventually(lambda: model.of_kind("answer"))
        assert [[heading["state"] for heading in listed] for listed in on_both("answers")] == [["running", "done"]] * 2
        assert call(plain, "POST", f"answers/{running}/cancel")["state"] == "cancelled"
        assert asked.abandoned.wait(HANG_SECONDS)

        brief = "briefs/" + call(slow, "POST", "briefs", json={"name": "Plans"})["id"]
        pins = [{"kind": "answer", "answer": saved["answer"]}, *({"kind": "note", "note": str(n)} for n in range(11))]
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda to, pin: call(to, "POST", f"{brief}/pins", json=pin), [slow, plain] * 6, pins))
        assert [len(shown["pins"]) for shown in on_both(brief)] == [12, 12]

        merged = merge(store, "Norvik", "Halden Marine")
        assert [found[0]["id"] for found in on_both("entities?name=Halden Marine")] == [merged.id] * 2

        (docs / "memo-2024-Q2.txt").rename(docs / "memo-2024-Q3.txt")
        index(docs, store, sync=True, embedder_url=model.url)
        eventually(lambda: all("2024-Q3" in str(shown["answer"]["evidence"]) for shown in on_both(f"answers/{key}")))
        remove(store, documents=id_of(store, SECRET))
        eventually(lambda: "plan to buy" not in str([on_both(f"answers/{key}"), on_both(brief)]))
        assert not holding(state / "answers", "plan to buy") and not holding(state / "briefs", "plan to buy")

        lost = call(slow, "POST", "answers", json={"question": "What did Norvik ship?"})["id"]
        slow.kill()
        assert call(plain, "GET", f"answers/{lost}")["state"] == "running"
        os.utime(state / "running" / f"{lost}.json", (0, 0))
        assert "has stopped" in call(plain, "GET", f"answers/{lost}")["error"]["message"]
        assert [heading["state"] for heading in call(plain, "GET", "answers")] == ["failed", "cancelled", "done"]
