"""The JSON API and the OpenAI-compatible one, on real servers."""

import json
import shutil
import ssl

import httpx
import openai
import pytest

from eragraph import connect
from eragraph.building.upkeep import remove
from eragraph.http.guard import MAX_BODY_BYTES
from support.certificates import authority, issue
from support.commands import TIMEOUT
from support.model_server import HANG_SECONDS, Response, researching
from support.servers import ANY_PORT, Servers, eventually
from support.stores import holding
from support.web import MARGINS, QUESTION, events

ASK = {"question": QUESTION}
JSON = {"Content-Type": "application/json"}


def finished(web, request=ASK):
    started = web.post("/api/answers", json=request)
    assert started.status_code == 202
    eventually(lambda: web.get(started.headers["Location"]).json()["state"] != "running")
    return web.get(started.headers["Location"]).json()


def chat_client(server):
    http = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{server.http}/v1", api_key="unused", max_retries=0, http_client=http)


def said(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def test_the_three_ways_of_asking_agree(web):
    answer = web.post("/api/ask", json=ASK).json()
    with web.stream("POST", "/api/ask/stream", json=ASK) as reply:
        streamed = list(events(reply))[-1]
    assert all(margin in answer["answer"] for margin in MARGINS.values())
    assert answer["coverage"] == {"searched": list(MARGINS), "not_indexed": ["2024-Q3"], "failed": [], "undated": 0}
    assert streamed["answer"] == finished(web)["answer"] == answer


def test_offsets_count_code_points_of_the_documents_text(web):
    quote = web.post("/api/ask", json=ASK).json()["evidence"][0]
    text = web.get(f"/api/documents/{quote['document']}").json()["text"]
    assert "🎉" in text[: quote["start"]]
    assert text[quote["start"] : quote["end"]] == quote["text"]


def test_evidence_is_limited_by_score_date_or_id(web):
    def evidence(**limits):
        return web.post("/api/ask", json={**ASK, **limits}).json()["evidence"]

    everything = evidence()
    assert {quote["period"] for quote in evidence(period="2024-04-01..2024-06-30")} == {"2024-Q2"}
    assert [quote["text"] for quote in evidence(only=[everything[1]["id"]])] == [everything[1]["text"]]
    assert evidence(min_score=max(quote["score"] for quote in everything) + 1) == []


def test_contents_and_change(web):
    def get(route, **values):
        return web.get(f"/api/{route}", params=values).raise_for_status().json()

    assert [partition["period"] for partition in get("partitions")] == list(MARGINS)
    assert [(one["period"], one["text"]) for one in get("documents", offset=1, limit=1)] == [("2024-Q2", "")]
    assert get("entities", name="halden")[0]["name"] == "Halden Marine"
    mentions = {step["period"]: step["mentions"] for step in get("timeline", name="Halden Marine")["periods"]}
    assert mentions["2024-Q1"] > mentions["2024-Q4"] == 0
    assert "Tessaly Freight" in [one["name"] for one in get("diff", before="2024-Q1", after="2024-Q4")["gained"]]
    assert get("themes")["threads"]
    found = get("grep", phrase=["turbines", "winches"], period="2024-Q1,2024-Q4", **{"not": "praised"})
    assert (found["count"], found["of"], found["total"]) == (2, 2, 4)
    assert "turbines" in get("read", id=found["evidence"][0]["id"])["text"]
    assert len(get("figures", measure="operating margin", subject="Norvik")["series"]) == len(MARGINS)
    assert MARGINS["2024-Q2"] in get("search", text="operating margin", period="2024-Q2")["evidence"][0]["text"]
    assert "Bergen Harbour" in json.dumps(get("neighbourhood", name="Halden Marine", period="2024-Q1")["edges"])


@pytest.mark.parametrize(
    ("method", "route", "body", "status", "words"),
    [
        ("POST", "/api/ask", "{}", 400, "question: Field required"),
        ("POST", "/api/ask", '{"question": " "}', 400, "empty"),
        ("POST", "/api/ask", '{"question": "x", "perod": "2024"}', 400, "perod"),
        ("POST", "/api/ask", '{"question": "x", "min_score": NaN}', 400, "min_score"),
        ("POST", "/api/ask", '{"question": "\\ud800"}', 400, "question"),
        ("POST", "/api/ask", '{"question": "x", "only": ["nothing"]}', 404, "no evidence"),
        ("POST", "/api/ask", "{", 400, "not valid JSON"),
        pytest.param("POST", "/api/ask", "[" * 100_000, 400, "body", id="nested"),
        pytest.param("POST", "/api/ask", json.dumps({"question": "x" * 8_001}), 400, "8000", id="long"),
        ("POST", "/api/ask/stream", '{"question": "x", "period": "spring"}', 400, "not a period"),
        pytest.param("GET", "/api/timeline?name=" + "x" * 20_000, None, 414, "16 kB", id="address"),
        ("GET", "/api/grep?phrase=x&perod=2024", None, 400, "perod"),
        ("GET", "/api/grep?phrase=x&where=desk", None, 400, "KEY=VALUE"),
        ("GET", "/api/timeline?name=Nobody", None, 404, "Nobody"),
        ("GET", "/api/documents/none", None, 404, "none"),
        ("GET", "/api/answers/store.json", None, 400, "id"),
        ("GET", "/api/answers/" + "0" * 24 + "/stream", None, 404, "no such saved answer"),
        ("GET", "/static/..%2Fserver.py", None, 404, "Not Found"),
        ("PUT", "/api/ask", "{}", 405, "Not Allowed"),
        ("POST", "/v1/chat/completions", '{"messages": []}', 400, "no question"),
    ],
)
def test_a_bad_request_is_told_why(web, method, route, body, status, words):
    reply = web.request(method, route, content=body, headers=JSON)
    assert reply.status_code == status
    assert words in reply.json()["error"]["message"]


@pytest.mark.parametrize("declared", [True, False])
def test_a_large_body_is_refused(web, declared):
    body = b" " * (MAX_BODY_BYTES + 1)
    reply = web.post("/api/ask", content=body if declared else iter([body]), headers=JSON)
    assert (reply.status_code, reply.json()["error"]["message"]) == (413, "A request may have at most 4 MB.")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example.com"}, 403),
        ({"Origin": "https://other.example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Host": "localhost:8640", "Origin": "http://localhost:8640", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "docs.example.org", "Origin": "https://docs.example.org"}, 200),
    ],
)
def test_other_sites_are_kept_out(web, headers, status):
    reply = web.post("/api/ask", json=ASK, headers=headers)
    assert reply.status_code == status
    assert "access-control-allow-origin" not in reply.headers


def test_a_balancers_check_needs_no_host_but_the_documents_do(web):
    assert [web.get(path, headers={"Host": ""}).status_code for path in ("/readyz", "/api/partitions")] == [200, 403]


def test_the_page_and_the_docs_need_nothing_from_elsewhere(web):
    page = web.get("/docs", follow_redirects=True, headers={"Sec-Fetch-Site": "cross-site"})
    assert "default-src 'none'; script-src 'self';" in page.headers["Content-Security-Policy"]
    assert "static/main.js" in page.text
    assert web.get("/", headers={"If-None-Match": page.headers["ETag"]}).status_code == 304
    assert "code points" in web.get("/openapi.json").json()["components"]["schemas"]["Evidence"]["description"]


def test_tls_a_client_certificate_and_a_token(tmp_path):
    ca = authority(tmp_path)
    certificate, key = issue(ca, "server")
    flags = "--http", ANY_PORT, "--tls-cert", certificate, "--tls-key", key, "--tls-client-ca", ca
    (tmp_path / "members").touch()
    anonymous, known = ssl.create_default_context(cafile=ca), ssl.create_default_context(cafile=ca)
    known.load_cert_chain(*issue(ca, "client"))
    with Servers(tmp_path) as servers:
        server = servers.federator(*flags, "--members", tmp_path / "members", env={"ERAGRAPH_TOKEN": "sesame"})

        def status(route, token="wrong", context=known):
            headers = {"Authorization": f"Bearer {token}"}
            url = server.http + route
            return httpx.get(url, headers=headers, verify=context, timeout=TIMEOUT, trust_env=False).status_code

        assert [status(route) for route in ("/api/answers", "/v1/models", "/", "/readyz")] == [401, 401, 200, 200]
        assert status("/api/answers", "sesame") == 200
        assert [status("/mcp"), status("/mcp", "sesame")] == [401, 405]
        with pytest.raises(httpx.TransportError):
            status("/api/answers", "sesame", anonymous)


def test_a_dead_period_shows_everywhere(web, troubled_web):
    assert [client.get("/readyz").json()["status"] for client in (web, troubled_web)] == ["ok", "degraded"]
    assert troubled_web.post("/api/ask", json=ASK).json()["status"] == "partial"
    assert troubled_web.post("/api/ask", json={**ASK, "require_all": True}).status_code == 503
    failed = finished(troubled_web, {**ASK, "period": "2024-Q2"})
    assert (failed["state"], failed["error"]["type"]) == ("failed", "unavailable")


def test_a_request_id_reaches_the_log(troubled, troubled_web):
    assert troubled_web.get("/api/themes", headers={"X-Request-Id": "trace-7"}).headers["X-Request-Id"] == "trace-7"
    assert any(line.get("request_id") == "trace-7" for line in troubled.logged("call"))


def test_a_models_steps_reach_every_stream(troubled, troubled_web, model):
    def research():
        model.script = researching([("grep", {"phrase": "winches"})], "It ordered winches [1].")

    def streamed(method, address, **options):
        with troubled_web.stream(method, address, **options) as reply:
            return list(events(reply))

    research()
    first, *_, last = streamed("POST", "/api/ask/stream", json=ASK)
    assert first["step"]["command"].startswith("eragraph grep winches") and last["answer"]["steps"] == [first["step"]]
    assert last["answer"]["status"] == "partial"
    research()
    seen = []
    with connect(troubled.address) as client:
        assert client.ask(QUESTION, on_step=seen.append).steps == tuple(seen) != ()
    research()
    chat = {"messages": [{"role": "user", "content": QUESTION}], "stream": True}
    assert '"reasoning_content": "eragraph grep' in troubled_web.post("/v1/chat/completions", json=chat).text
    model.script = researching([("grep", {"phrase": "winches"})], Response("", then="hang"))
    address = troubled_web.post("/api/answers", json=ASK).headers["location"]
    with troubled_web.stream("GET", f"{address}/stream") as reply:
        assert next(event for event in events(reply) if "step" in event) == first
    assert troubled_web.post(f"{address}/cancel").json()["state"] == "cancelled"


def test_a_brief_is_asked_for_with_one_field(web):
    brief = web.post("/api/ask", json={"question": "Norvik operating margin", "brief": True}).json()["answer"]
    assert brief.startswith("# Norvik operating margin\n") and "| 2024-Q2 | 12.6%[^" in brief


def test_hanging_up_ends_the_models_call(troubled_web, stalling):
    with troubled_web.stream("POST", "/api/ask/stream", json=ASK) as reply:
        assert any("margin" in event["text"] for event in events(reply))
    assert stalling.of_kind("answer")[0].abandoned.wait(HANG_SECONDS)


def test_a_background_question_outlives_its_reader_until_cancelled(troubled_web, stalling):
    address = troubled_web.post("/api/answers", json=ASK).headers["Location"]
    with troubled_web.stream("GET", f"{address}/stream") as reply:
        assert any("margin" in event["text"] for event in events(reply))
    running = troubled_web.get(address).json()
    assert running["state"] == troubled_web.get("/api/answers").json()[0]["state"] == "running"
    assert "The margin was reported" in running["text"]

    cancelled = troubled_web.post(f"{address}/cancel").json()
    assert (cancelled["state"], cancelled["text"]) == ("cancelled", "")
    assert stalling.of_kind("answer")[0].abandoned.wait(HANG_SECONDS)
    assert troubled_web.delete(address).status_code == 204
    assert troubled_web.get(address).status_code == 404


def test_a_second_delete_takes_nothing_more_and_the_first_can_be_undone(web):
    older, newer = finished(web), finished(web)
    address = f"/api/answers/{newer['id']}"
    assert [web.delete(address).status_code for _ in range(2)] == [204, 404]
    assert [heading["id"] for heading in web.get("/api/answers", params={"limit": 1}).json()] == [older["id"]]
    assert web.post(f"{address}/restore").json() == web.get(address).json() == newer
    assert web.post(f"/api/answers/{'0' * 24}/restore").status_code == 404


def test_saved_answers_outlive_the_server_but_not_the_text_that_is_removed(own_store, tmp_path):
    far_state = tmp_path / "far"
    with Servers(tmp_path) as servers:
        near = servers.store(own_store, "--processes", "1")
        with httpx.Client(base_url=near.http, timeout=TIMEOUT, trust_env=False) as web:
            history = [{"question": "And before?", "answer": MARGINS["2024-Q2"]}]
            doomed, kept = finished(web), finished(web, {**ASK, "period": "2024-Q1", "history": history})
        near.stop()
        shutil.copytree(own_store / "state" / "answers", far_state / "answers")

        remove(own_store, period="2024-Q2")
        assert not holding(own_store / "state", MARGINS["2024-Q2"])

        # The removal could not reach this federator's state, so it finds out for itself.
        member = servers.partition(*(own_store / "partitions" / period for period in ("2024-Q1", "2024-Q4")))
        far = servers.federator("--http", ANY_PORT, "--state", far_state, members=[member])
        with httpx.Client(base_url=far.http, timeout=TIMEOUT, trust_env=False) as web:
            assert web.get(f"/api/answers/{kept['id']}").json() == kept
            struck = web.get(f"/api/answers/{doomed['id']}").json()
            assert struck["struck"] and MARGINS["2024-Q1"] in struck["answer"]["answer"]
            assert [heading["struck"] for heading in web.get("/api/answers").json()] == [False, True]
        assert not holding(far_state, MARGINS["2024-Q2"])


def test_a_chat_gets_sources_and_missing_periods_whether_streamed_or_not(plain):
    with chat_client(plain) as client:
        assert "eragraph" in [model.id for model in client.models.list()]
        chat = {"model": "eragraph", "messages": [{"role": "system", "content": "Be brief."}, *said(QUESTION)]}
        text = client.chat.completions.create(**chat, temperature=0).choices[0].message.content
        *chunks, last = client.chat.completions.create(**chat, stream=True, stream_options={"include_usage": True})
        with pytest.raises(openai.NotFoundError, match="Use one of: eragraph"):
            client.chat.completions.create(model="other", messages=said(QUESTION))
        with pytest.raises(openai.BadRequestError, match="not a period"):
            client.chat.completions.create(**chat, stream=True, extra_body={"period": "spring"})
    assert all(words in text for words in (*MARGINS.values(), "Sources:", "calls.jsonl", "Not indexed: 2024-Q3."))
    assert "".join(chunk.choices[0].delta.content for chunk in chunks) == text
    assert (chunks[0].choices[0].delta.role, chunks[-1].choices[0].finish_reason) == ("assistant", "stop")
    assert last.usage.total_tokens == 0


def test_a_chat_with_a_model_is_told_of_a_dead_period(troubled, model):
    messages = said("Who is Norvik?", "A maker of turbines.", [{"type": "text", "text": QUESTION}])
    with (
        chat_client(troubled) as client,
        client.chat.completions.stream(
            model="eragraph", messages=messages, stream_options={"include_usage": True}
        ) as stream,
    ):
        completion = stream.get_final_completion()
    assert "could not be searched: 2024-Q2" in completion.choices[0].message.content
    assert "Corrected" not in completion.choices[0].message.content
    assert completion.usage.prompt_tokens == model.prompt_tokens() > 0
