"""The loop, on a real store. The stand-in rejects any history that a real server would."""

import asyncio
import itertools
import json
import re

import pytest

from eragraph import UnavailableError, open_store
from eragraph.client import embedded_federator
from eragraph.shared.api.answers import Question, Turn
from eragraph.shared.api.federator import updates_of
from support.commands import run
from support.model_replies import section
from support.model_server import HANG_SECONDS, Response, researching

FUEL = ("grep", {"phrase": "Fuel costs", "subject": "Norvik Shipping"})


def number_of(call, words):
    return re.search(rf"\[(\d+)\][^\n]*{re.escape(words)}", "\n".join([*call.results, call.data]))[1]


def fuel_answer(call):
    return f"Fuel cost $55 million [{number_of(call, '$55 million')}]."


def with_tools(server):
    return [call for call in server.calls if "tools" in call.body]


def endless(call, numbers=itertools.count()):
    return [("grep", {"phrase": ["Fuel costs", f"word{next(numbers):06}"], "limit": 20})]


def test_enough_evidence_costs_one_streamed_call_with_no_tools(server, ask):
    answer = ask()
    [call] = server.calls
    assert call.body["stream"] and "tools" not in call.body
    assert (answer.steps, answer.warnings) == ((), ())


def test_the_model_searches_reads_calculates_and_cites(server, ask, archive):
    def written(call):
        first, last = (number_of(call, f"${amount} million") for amount in (40, 55))
        return f"Fuel rose from $40 million [{first}] to $55 million [{last}]. That is 37.5% more."

    server.script = researching(
        [FUEL, ("search", {"query": "keel"}), ("timeline", {"name": "Heron"}), ("figures", {"measure": "fuel costs"})],
        lambda call: [("read", {"id": int(number_of(call, "$55"))}), ("calculate", {"expression": "(55 - 40) / 40"})],
        written,
    )
    seen = []
    answer = ask(on_step=seen.append, evidence_words=10)
    assert answer.answer == "Fuel rose from $40 million [1] to $55 million [2]. That is 37.5% more."
    assert (answer.status, answer.confidence, answer.warnings) == ("answered", "high", ())
    assert tuple(seen) == answer.steps
    assert [step.command.split()[1] for step in seen] == ["grep", "search", "timeline", "figures", "read", "-c"]
    assert seen[0].summary.startswith("4 of 4 documents") and seen[-1].summary == "(55 - 40) / 40 = 0.375"
    assert answer.usage.prompt_tokens == server.prompt_tokens()
    assert not any(call.body.get("stream") or "tool_choice" in call.body for call in with_tools(server))
    assert [item.n for item in answer.evidence] == list(range(1, len(answer.evidence) + 1))
    with open_store(archive[0]) as client:
        texts = {document.id: document.text for document in client.documents()}
    assert all(texts[item.document][item.start : item.end] == item.text for item in answer.evidence)
    assert "$40" in answer.evidence[0].text and "$55" in answer.evidence[1].text


def test_a_count_by_a_tool_needs_no_quote(server, ask):
    server.script = researching([("grep", {"phrase": "Heron"})], "It is in 6 of 8 letters.")
    assert ask().answer == "It is in 6 of 8 letters."


def test_research_may_end_in_nothing(server, ask):
    server.script = researching([("grep", {"phrase": "sank"})], 'NO_ANSWER No letter has "sank".')
    answer = ask()
    assert (answer.status, answer.answer, answer.confidence) == ("no_evidence", 'No letter has "sank".', "low")


def test_a_document_cannot_forge_a_citation(server, ask):
    server.script = researching([("grep", {"phrase": "heavy rain"})], "NO_ANSWER")
    ask()
    assert "in (7) heavy rain" in server.calls[-1].results[0]


def test_a_figure_that_was_not_shown_cannot_be_calculated_with(server, ask):
    server.script = researching([("calculate", {"expression": "777 + 1"})], "NO_ANSWER")
    assert ask().steps == ()
    assert "Not in any text" in server.calls[-1].results[0]


@pytest.mark.parametrize(("second", "is_mended"), [(fuel_answer, True), ("Fuel cost $56 million [1].", False)])
@pytest.mark.parametrize("at_first", [True, False])
def test_what_fails_goes_back_once_and_is_then_marked(server, ask, second, is_mended, at_first):
    wrong = 'It cost $57 million, "a shame" [1][999].'
    server.script = researching([FUEL], second, first=wrong) if at_first else researching([FUEL], wrong, second)
    texts = []
    answer = ask(on_text=texts.append)
    told = json.dumps(server.calls[-1].body["messages"])
    assert all(fault in told for fault in ("57 is not in [1]", "no evidence [999]", "not word for word"))
    assert len(server.calls) == (3 if at_first else 4) and "57" not in "".join(texts)
    assert ("(unverified: 56)" in answer.answer, bool(answer.warnings)) == (not is_mended, not is_mended)
    assert is_mended or answer.confidence == "low"


@pytest.mark.parametrize(
    ("settings", "reason"), [({"rounds": 3}, "limit of 3 rounds"), ({"token_budget": 12_000}, "12,000 tokens")]
)
def test_at_a_cap_it_answers_afresh_from_what_it_has_and_says_so(server, ask, settings, reason):
    server.script = researching(endless, last=fuel_answer)
    answer = ask(model=server.model(**settings), evidence_words=10)
    assert answer.answer.startswith("Fuel cost $55 million [1].\n") and reason in answer.answer
    assert answer.confidence == "low" and 0 < len(answer.steps) <= 3
    assert [message["role"] for message in server.calls[-1].body["messages"]] == ["system", "user"]
    assert answer.usage.prompt_tokens + answer.usage.completion_tokens <= 12_000


def test_repeats_are_not_run_and_end_the_research(server, ask):
    server.script = researching([FUEL], last=fuel_answer)
    answer = ask()
    assert (len(answer.steps), len(with_tools(server))) == (1, 3)
    assert "already" in with_tools(server)[-1].results[1] and "the same" in answer.answer


@pytest.mark.parametrize(
    "refusal",
    [
        Response("registry.ollama.ai/library/tiny does not support tools", 400),
        Response('"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set', 400),
        Response("Function tools are not supported for this model here. Please use /v1/responses instead.", 400),
        Response("tools param requires --jinja flag", 500),
        Response("No endpoints found that support tool use.", 404),
    ],
)
def test_a_server_without_tools_gets_one_pass_and_it_is_said(server, ask, refusal):
    server.script = researching(refusal)
    for _ in range(2):
        server.calls.clear()
        answer = ask()
        [warning] = answer.warnings
        assert "offers no tools" in warning and "Heron" in answer.answer and not answer.steps
    assert len(server.calls) == 1


@pytest.mark.parametrize("reply", ['<tool_call>{"name": "read", "arguments": {"id": "[1]"}}</tool_call>', "NO_ANSWER"])
def test_so_does_one_that_ignores_them_or_leaves_a_call_as_text(server, ask, reply):
    server.script = researching(reply)
    answer = ask()
    assert "in one pass" in answer.warnings[0] and "Heron" in answer.answer and "tool_call" not in answer.answer


def test_the_message_is_replayed_whole_whatever_the_finish_reason(server, ask):
    extra = {"reasoning_content": "Look first.", "extra_content": {"google": {"thought_signature": "c2ln"}}}
    server.script = researching(
        Response("", calls=(FUEL,), finish="stop", extra=extra),
        lambda call: Response(fuel_answer(call), finish="tool_calls"),
    )
    assert ask().answer == "Fuel cost $55 million [1]."
    _, _, said, result = server.calls[-1].body["messages"]
    assert extra.items() <= said.items() and said["tool_calls"][0]["extra_content"] == extra["extra_content"]
    assert result["tool_call_id"] == said["tool_calls"][0]["id"] == "call_2_0"


def test_every_call_is_answered_and_only_sound_ones_are_run(server, ask):
    calls = [
        ("grep", '{"phrase": "Fuel'),
        ("delete", {"id": "1"}),
        ("grep", {"phrase": "Fuel", "limit": "many"}),
        ("grep", {"phrase": "Fuel", "period": "", "subject": "null", "limit": "3"}),
        ("read", {"id": "nowhere"}),
        ("grep", "[1]"),
        ("grep", {"phrase": "seventh"}),
    ]
    server.script = researching(calls, Response("", calls=(FUEL,), finish="length"), "NO_ANSWER")
    answer = ask()
    assert [step.command.split()[:3] for step in answer.steps] == [
        ["eragraph", "grep", "Fuel"],
        ["eragraph", "read", "nowhere"],
    ]
    causes = ("JSON", "no tool", "`limit`", "8 of 8", "No quote", "JSON", "at most 6", "cut off")
    assert all(cause in result for cause, result in zip(causes, server.calls[-1].results, strict=True))
    assert answer.warnings == ()


def test_a_small_context_loses_whole_rounds_and_never_the_question(server, ask):
    server.script = researching(endless, last=fuel_answer)
    answer = ask(model=server.model(context_tokens=3_000))
    last = with_tools(server)[-1]
    assert 0 < len(last.results) < 7 and "Heron" in section(last.data, "question")
    assert max(call.prompt_tokens for call in server.calls) <= 3_000
    assert len(answer.steps) == 8


def test_a_server_that_drops_old_messages_is_noticed(server, ask):
    usual = researching(endless, last=fuel_answer)

    def script(call):
        if call.prompt_tokens <= 4_096:
            return usual(call)
        call.prompt_tokens = 4_096
        return "I see no question [1]."

    server.script = script
    assert ask().answer.startswith("Fuel cost $55 million")
    assert sum(call.prompt_tokens == 4_096 for call in server.calls) == 1


def test_a_failure_half_way_still_gives_an_answer_from_what_was_found(server, ask):
    server.script = researching([FUEL], Response("It broke.", 500), last=fuel_answer)
    answer = ask(evidence_words=10)
    assert answer.answer.startswith("Fuel cost $55 million [1].") and "broke off" in answer.warnings[-1]


@pytest.mark.parametrize("options", [{"mode": "global"}, {"token_budget": 5_000}, {"rounds": 0}, {"only": True}])
def test_where_there_is_no_research(server, ask, options):
    options = {"only": ask().evidence[0].id} if "only" in options else dict(options)
    server.script = lambda call: "NO_ANSWER" if call.kind == "answer" else None
    assert ask(model=server.model(rounds=options.pop("rounds", 8)), **options).status == "no_evidence"
    assert not with_tools(server)


@pytest.mark.parametrize(
    "scope",
    [
        {"subjects": "Norvik Shipping"},
        {"title": "Norvik"},
        {"metadata": {"desk": "N"}},
        {"documents": None},
        {"period": "2023-Q4"},
        {"as_of": "2023-02-28", "subjects": "Norvik Shipping"},
    ],
)
def test_no_argument_or_id_leads_out_of_the_callers_scope(server, ask, archive, scope):
    with open_store(archive[0]) as client:
        secret, other = client.grep("Zanzibar").evidence[:2]
        scope = {"documents": client.grep("keel").evidence[0].document} if "documents" in scope else scope
        allowed = {document.id for document in client.grep((), **scope).documents}
    tools = [
        ("grep", {"phrase": "Heron"}),
        ("search", {"query": "Talmont Foods bakery"}),
        ("search", {"query": "bakery", "only": secret.id, "current": True, "near": "2023-Q1", "mode": "global"}),
        ("read", {"id": secret.id}),
        ("read", {"id": secret.document}),
        ("figures", {"measure": "fuel costs", "time": "2023-Q1..2023-Q3"}),
        ("timeline", {"name": "Heron"}),
        ("timeline", {"name": "Zanzibr"}),
        ("diff", {"before": secret.document, "after": other.document}),
        ("diff", {"before": "2023-Q1", "after": "2023-Q4"}),
        ("themes", {}),
        ("documents", {}),
    ]
    ways = [{}, {"period": "2023", "as_of": "2024"}, {"subject": "Talmont Foods"}, {"document": secret.document}]
    ways += [{"title": "Talmont"}, {"where": {"desk": "T"}}]
    calls = [(name, arguments | way) for name, arguments in tools for way in ways]
    # One call that is run keeps each round from counting as idle.
    rounds = [[*calls[n : n + 5], ("grep", {"phrase": f"word{n}"})] for n in range(0, len(calls), 5)]
    server.script = researching(*rounds, "NO_ANSWER")
    answer = ask(model=server.model(rounds=20, context_tokens=100_000), depth=10, **scope)
    shown = "\n".join(server.calls[-1].results)
    assert len(server.calls[-1].results) == sum(map(len, rounds)) and "Fuel costs" in shown
    assert "Zanzibar" not in shown and "$940" not in shown
    assert {item.document for item in answer.evidence} <= allowed


def test_an_overview_that_was_only_guessed_at_may_lead_on_to_research(server, ask):
    server.script = researching([FUEL], fuel_answer, last="NO_ANSWER")
    answer = ask("What are the main themes?")
    assert server.of_kind("judge_points") and answer.answer == "Fuel cost $55 million [1]."


def test_a_model_may_narrow_the_scope_and_its_command_shows_both(server, ask):
    calls = [("grep", {"phrase": "Heron", "period": period}) for period in ("2023-Q2..2025", "2024")]
    server.script = researching(calls, "NO_ANSWER")
    [step] = ask(period="..2023-Q3", title="letter").steps
    assert "--period 2023-Q2..2023-Q3 --title letter" in step.command
    assert "The user has set `period`" in server.calls[-1].results[1]


def test_an_outage_during_research_is_not_taken_for_silence(server, ask, monkeypatch):
    async def down(self, query):
        raise UnavailableError("No period in scope could be asked.")

    monkeypatch.setattr("eragraph.federator.service.Federator.grep", down)
    server.script = researching([("grep", {"phrase": "sank", "period": "2023-Q2"})], "NO_ANSWER")
    answer = ask()
    assert answer.status == "partial" and "incomplete: 2023-Q2" in answer.answer
    server.script = researching([("grep", {"phrase": "sank"})])
    with pytest.raises(UnavailableError):
        ask(require_all=True)


def asked_with(server, archive, question, work):
    async def opened():
        opening = embedded_federator(archive[0], server.model(), archive[1])
        async with opening as federator, updates_of(federator, question) as updates:
            return await work(updates)

    return asyncio.run(opened())


def test_a_step_comes_before_the_next_reply_and_cancelling_ends_that(server, archive):
    server.script = researching([FUEL], Response("", then="hang"))

    async def work(updates):
        step = (await anext(updates)).step
        waiting = asyncio.ensure_future(anext(updates))
        await asyncio.to_thread(server.wait_for, 3)
        waiting.cancel()
        return step, await asyncio.to_thread(server.calls[-1].abandoned.wait, HANG_SECONDS)

    step, was_abandoned = asked_with(server, archive, Question("What became of the Heron ferry?"), work)
    assert step.command.startswith('eragraph grep "Fuel costs"') and was_abandoned


@pytest.mark.parametrize("refined", ['{"question": "What did fuel cost Norvik Shipping?"}', "Sure!"])
def test_a_follow_up_keeps_a_subject_that_was_named_long_ago(server, archive, refined):
    history = (Turn("What did Norvik Shipping order?", "A ferry."), *[Turn("And then?", "More.")] * 30)
    usual = researching("NO_ANSWER")
    server.script = lambda call: refined if call.kind == "refine" else usual(call)

    async def work(updates):
        return [update async for update in updates]

    asked_with(server, archive, Question("And its fuel?", history=history), work)
    asked = (section(call.data, "history") + section(call.data, "question") for call in server.calls)
    assert with_tools(server) and all("Norvik Shipping" in text for text in asked)


def test_a_folder_of_prompts_that_knows_nothing_of_research_still_leads_to_it(server, ask, tmp_path):
    (tmp_path / "answer.txt").write_text("Answer the question like a sailor, or write $no_answer.")
    server.script = researching([FUEL], fuel_answer)
    assert ask(model=server.model(prompts=tmp_path)).steps
    assert all("like a sailor" in call.instructions for call in server.calls)


def test_the_terminal_shows_steps_apart_from_the_answer(server, archive):
    server.script = researching([FUEL], fuel_answer)
    done = run("ask", "What became of the Heron?", "--store", archive[0], "--embedder-url", archive[1], *server.flags)
    assert done.stdout.startswith("Fuel cost $55 million [1].")
    assert done.stderr.startswith('$ eragraph grep "Fuel costs"')
