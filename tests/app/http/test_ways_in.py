"""One question gives one reply, by whichever way it comes in."""

import asyncio
import json
import os
from dataclasses import asdict

import pytest
from mcp import Client, StdioServerParameters

import eragraph
from support.commands import COMMAND, run_json
from support.web import MARGINS, RANKING


def as_json(value):
    return json.loads(json.dumps(asdict(value)))


@pytest.fixture
def ways(plain, web, own_store):
    """Gives the replies of Python, gRPC, the command, HTTP and MCP to the tool `ask` or `diff`."""
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", "--json", "--server", plain.address], env=dict(os.environ)
    )

    async def by_mcp(tool, arguments):
        async with Client(server) as client:
            return (await client.call_tool(tool, arguments)).structured_content

    def replies(tool, given, **options):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        named = given | options
        with eragraph.open_store(own_store) as local, eragraph.connect(plain.address) as remote:
            return [
                *(as_json(getattr(client, tool)(**named)) for client in (local, remote)),
                run_json(tool, *given.values(), *flags, "--server", plain.address),
                (web.post("/api/ask", json=named) if tool == "ask" else web.get("/api/diff", params=named)).json(),
                asyncio.run(by_mcp(tool, named)),
            ]

    return replies


def test_a_result_and_its_series_are_alike(ways):
    first, *others = ways("ask", {"question": RANKING}, title="CALL", evidence_words=600)
    assert (first["result"]["kind"], first["result"]["value"], first["query"]["operation"]) == (
        "highest",
        14.9,
        "figures",
    )
    assert {point["period"]: f"{point['value']}{point['unit']}" for point in first["series"]} == MARGINS
    assert others == [first] * 4


def test_a_title_and_low_confidence_are_alike(ways):
    question = "What uptime does the harbour guarantee to its pensioners?"
    first, *others = ways("ask", {"question": question}, title="2024-q2", evidence_words=600)
    assert (first["confidence"], first["result"], first["series"]) == ("low", None, [])
    assert "2024-Q2" in {quote["period"] for quote in first["evidence"]}
    assert others == [first] * 4


def test_wording_and_totals_are_alike(ways):
    first, *others = ways("diff", {"before": "2024-Q2", "after": "2024-Q4"}, title="call", limit=2)
    assert first["totals"]["wording"] > len(first["wording"]) == 2
    assert MARGINS["2024-Q4"] in first["wording"][0]["after"]["text"]
    assert others == [first] * 4
