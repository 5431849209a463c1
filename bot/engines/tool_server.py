"""Serves Ralph's tools to an agent, over MCP."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from bot.core.concurrency import cancel_all
from bot.engines.base import Tool
from bot.engines.lines import lines_of
from bot.engines.monitor import CallMonitor
from bot.engines.program import TOOL_SERVER

# Every program can start a server on its standard streams, and pipes have no timeout, unlike HTTP clients.
RELAY = 'exec 3<>"/dev/tcp/127.0.0.1/$0"; echo "$1" >&3; { cat >&3; kill $$; } <&0 & exec cat <&3'


class ToolServer:
    def __init__(self, tools: Sequence[Tool], monitor: CallMonitor) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._monitor = monitor
        self._password = secrets.token_hex(16)  # with the sandbox off, the port is open to the whole machine
        self._server = Server[Any](
            TOOL_SERVER, version="1", on_list_tools=self._list, on_call_tool=self._call
        )
        self._connections: set[asyncio.Task[None]] = set()

    def command(self, port: int) -> list[str]:
        return ["/bin/bash", "-c", RELAY, str(port), self._password]

    @asynccontextmanager
    async def serving(self, socket: Path) -> AsyncIterator[None]:
        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            task = asyncio.create_task(self._talk(reader, writer))
            self._connections.add(task)
            task.add_done_callback(lambda _: writer.close())

        listener = await asyncio.start_unix_server(accept, socket)
        try:
            yield
        finally:
            listener.close()
            await cancel_all(*self._connections)

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        lines = lines_of(reader, lambda: None)
        if await anext(lines, None) != self._password:
            return
        to_server, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
        responses, from_server = anyio.create_memory_object_stream[SessionMessage]()

        async def receive() -> None:
            with to_server:
                async for line in lines:
                    with suppress(ValidationError):
                        await to_server.send(
                            SessionMessage(types.jsonrpc_message_adapter.validate_json(line))
                        )

        async def send() -> None:
            with from_server:
                async for each in from_server:
                    writer.write(
                        each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
                    )
                    await writer.drain()

        async with anyio.create_task_group() as group:
            group.start_soon(receive)
            group.start_soon(send)
            await self._server.run(requests, responses, self._server.create_initialization_options())
            group.cancel_scope.cancel()

    async def _list(self, context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=name, description=tool.description, input_schema=tool.parameters.model_json_schema()
                )
                for name, tool in self._tools.items()
            ]
        )

    async def _call(self, context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in self._tools:
            return _result(f"There is no such tool. The tools are: {', '.join(self._tools)}.", is_error=True)
        tool = self._tools[params.name]
        try:
            arguments = tool.parameters.model_validate(params.arguments or {})
        except ValidationError as error:
            return _result(str(error), is_error=True)
        return _result(await self._monitor.run_tool(tool.run(arguments)))


def _result(text: str, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)
