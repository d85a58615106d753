"""The tools, offered to agents by MCP: over standard input and output, or over streamable HTTP."""

import logging
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import to_json, to_jsonable_python
from starlette.types import Receive, Scope, Send

from eragraph.shared.api.federator import FederatorApi, ListPartitionsRequest, PartitionStatus
from eragraph.shared.errors import EragraphError
from eragraph.shared.tools import TOOLS, tool_called
from eragraph.shared.tools.instructions import instructions

_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)


class AgentServer:
    """With `as_json`, replies are the commands' JSON. Some clients show a model that in place of any text."""

    def __init__(self, federator: FederatorApi, as_json: bool = False) -> None:
        self._federator, self._as_json = federator, as_json
        self._described: list[PartitionStatus] | None = None
        self._server: Server[Any] = Server(
            "eragraph", version=version("eragraph"), on_list_tools=self._list_tools, on_call_tool=self._call_tool
        )
        logging.getLogger("mcp").setLevel(logging.WARNING)

    async def serve_standard_streams(self) -> None:
        await self._describe_store()
        async with stdio_server() as (reading, writing):
            await self._server.run(reading, writing, self._server.create_initialization_options())

    async def serve_request(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Keeps no session, so any replica can answer, and a client that hangs up cancels its own work."""
        await self._describe_store()
        manager = StreamableHTTPSessionManager(self._server, json_response=True, stateless=True)
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    async def _describe_store(self) -> None:
        partitions = await self._federator.list_partitions(ListPartitionsRequest())
        if partitions != self._described:
            self._server.instructions = await instructions(self._federator, partitions)
            self._described = partitions

    async def _list_tools(self, context: object, request: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=_READS)
            for tool in TOOLS.values()
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(self, context: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            tool = tool_called(request.name)
            query = tool.query(request.arguments or {})
            reply = await tool.run(self._federator, query)
        except EragraphError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        if not self._as_json:
            return types.CallToolResult(content=[types.TextContent(text=tool.text(query, reply))])
        value = to_jsonable_python({"result": reply} if isinstance(reply, list) else reply)
        return types.CallToolResult(content=[types.TextContent(text=to_json(value).decode())], structured_content=value)
