"""The rules behind the routes."""

import asyncio
import re
from dataclasses import fields, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.federator.members import Membership
from eragraph.federator.saved.answers import SavedAnswers
from eragraph.http.answers import MAX_RUNNING, AnswerJobs, SavedAnswer
from eragraph.http.chat import Message, conversation, footnotes, inert
from eragraph.http.guard import Sites
from eragraph.http.questions import Ask
from eragraph.shared.api.answers import Answer, Coverage, Evidence, Question, Turn
from eragraph.shared.errors import OverloadedError
from eragraph.shared.rpc.security import Address


def saved_answer():
    quote = Evidence(1, "2024-Q1", "d1", "Call", "", "2024-Q1", "call.txt", None, 0, 4, "", False, "Text")
    answer = Answer("Why?", "answered", "Text [1]", "local", evidence=(quote,))
    return replace(SavedAnswer.begin(Ask(question="Why?")), state="done", answer=answer)


class Endless:
    """A federator that never finishes an answer, and a server that holds no period."""

    async def describe(self, request):
        return []

    async def ask(self, request):
        yield await asyncio.Future()


def test_every_part_of_a_question_can_be_sent():
    assert set(Ask.model_fields) == {field.name for field in fields(Question)} - {"text"} | {"question"}
    assert Ask(question="Why?").to_question() == Question("Why?")


@pytest.mark.parametrize(
    ("listen", "host", "known"),
    [
        ("127.0.0.1:8640", "LOCALHOST:9000", True),
        ("127.0.0.1:8640", "[::1]:8640", True),
        ("127.0.0.1:8640", "proxy.example.org", True),
        ("127.0.0.1:8640", "localhost.example.com", False),
        ("127.0.0.1:8640", "127.0.0.1.example.com", False),
        ("127.0.0.1:8640", "example.com@localhost", False),
        ("127.0.0.1:8640", "federator", False),
        ("127.0.0.1:8640", "", False),
        ("0.0.0.0:8640", "federator:8640", True),
        ("0.0.0.0:8640", "federator.default.svc.cluster.local", True),
        ("0.0.0.0:8640", "192.0.2.7:8640", True),
        ("0.0.0.0:8640", "example.com:8640", False),
    ],
)
def test_hosts(listen, host, known):
    assert Sites.around(Address.parse(listen), ["https://Proxy.example.org/"], any_host=False).knows(host) is known


@pytest.mark.parametrize(
    ("origin", "own"),
    [
        ("http://localhost:8640", True),
        ("http://localhost:3000", False),
        ("https://proxy.example.org", True),
        ("", False),
    ],
)
def test_a_token_opens_every_host_but_no_other_origin(origin, own):
    sites = Sites.around(Address("127.0.0.1", 8640), ["proxy.example.org"], any_host=True)
    assert sites.knows("example.com")
    assert sites.is_own_page("localhost:8640", origin, None) is own


@given(st.lists(st.text("![]()<>\\:a\n", max_size=6)))
def test_chat_text_holds_no_markup_however_it_is_cut(pieces):
    whole = inert("".join(pieces))
    assert "".join(inert(piece, "".join(pieces[:n])) for n, piece in enumerate(pieces)) == whole
    assert not re.search(r"<|\][(:]", re.sub(r"\\.", "x", whole))


def test_a_chats_history_leaves_out_the_footnotes():
    answer = replace(saved_answer().answer, coverage=Coverage(not_indexed=("2023",)))
    turns = [("user", "Why?"), ("assistant", answer.answer + footnotes(answer)), ("tool", None), ("user", "And then?")]
    messages = [Message(role=role, content=content) for role, content in turns]
    assert conversation(messages) == ("And then?", (Turn("Why?", "Text [1]"),))


def test_background_work_is_bounded_and_ends_with_the_server(tmp_path):
    async def overfill():
        background = AnswerJobs(Endless(), SavedAnswers(tmp_path, Membership.local(Endless())))
        for _ in range(MAX_RUNNING):
            background.start(Ask(question="Why?"))
        with pytest.raises(OverloadedError):
            background.start(Ask(question="Why?"))
        await background.close()
        return await background.headings()

    assert [heading.state for heading in asyncio.run(overfill())] == ["cancelled"] * MAX_RUNNING
