"""MCP, through the official client, over both transports."""

import asyncio
import json
import os
import re

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from eragraph.shared.tools import TOOLS
from support.commands import COMMAND
from support.web import MARGINS, QUESTION


async def converse(client):
    async def call(tool, **arguments):
        reply = await client.call_tool(tool, arguments)
        assert not reply.is_error, reply.content
        assert reply.structured_content is None
        return reply.content[0].text

    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == list(TOOLS)
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert all(part in client.instructions for part in ("3 documents", "2024-Q1 to 2024-Q4", '"Norvik"', "grep"))

    refused = await client.call_tool("ask", {"question": QUESTION, "period": "spring"})
    assert refused.is_error
    assert "is not a period" in refused.content[0].text
    assert MARGINS["2024-Q2"] in await call("ask", question=QUESTION, period="")
    assert MARGINS["2024-Q4"] in await call("figures", measure="operating margin", subject="Norvik")

    [best, *_] = json.loads(await call("search", query="operating margin", period="2024-Q2"))["results"]
    assert best.keys() == {"id", "title", "url", "text"}
    assert MARGINS["2024-Q2"] in json.loads(await call("fetch", id=best["id"]))["text"]

    found = await call("grep", phrase="Halden Marine")
    assert "2 of 3 documents, 24 places" in found
    assert "offset=7" in found
    assert "turbines" in await call("read", id=re.search(r"\[(\S+)]", found)[1])
    assert "2024-Q1..2024-Q2: 0, 2024-Q4: 12" in await call("timeline", name="Tessaly Freight")
    assert "Halden Marine 12 to 0" in await call("diff", before="2024-Q1", after="2024-Q4")
    assert "Bergen Harbour" in await call("themes")
    assert "1 document," in await call("documents", title="2024-q4")
    assert "2024-Q4: 1" in await call("partitions")


def test_an_agent_starts_the_command(own_store):
    arguments = [*COMMAND[1:], "mcp", "--store", str(own_store)]

    async def run():
        async with Client(StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))) as client:
            await converse(client)

    asyncio.run(run())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_calls_the_server(plain, mode):
    async def run():
        async with (
            httpx2.AsyncClient(trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{plain.http}/mcp", http_client=http), mode=mode) as client,
        ):
            await converse(client)

    asyncio.run(run())


@pytest.mark.parametrize("headers", [{"Origin": "https://example.com"}, {"Host": "example.com"}])
def test_another_site_may_not_call_it(web, headers):
    assert (
        web.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=headers).status_code == 403
    )
