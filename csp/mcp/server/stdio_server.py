"""Serve a seat's tools over stdio, with the official SDK."""

import asyncio
import contextlib
import io
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import anyio
import mcp_types as types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from csp.mcp import room_tool_table
from csp.mcp.server.room_tools import RoomTools
from csp.protocol.errors import Code, CspError
from csp.protocol.tools import Tool, ToolResult, Tools
from csp.system.tasks import start_task

if TYPE_CHECKING:
    from csp.agent_tools.tool_set import ToolSet

_RETRY_SECONDS = 5.0
_MAX_REQUEST_CHARS = 32 << 20

Context = ServerRequestContext[Any]


class _BoundedLines(io.TextIOWrapper):
    """Ends the input at a line that is too long. The SDK would read on until memory runs out."""

    has_overflowed = False

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(_MAX_REQUEST_CHARS)
        self.has_overflowed = len(line) == _MAX_REQUEST_CHARS
        return "" if self.has_overflowed else line


@dataclass(eq=False)
class RoomServer:
    """An MCP server of the room's tools, and optionally of a workspace's."""

    _seat: RoomTools
    _on_listed: Callable[[], None]
    _workspace: "ToolSet | None"

    def __post_init__(self) -> None:
        self._listeners = InMemorySubscriptionBus()
        self._watching: asyncio.Task[None] | None = None

    async def serve(self) -> None:
        server: Server[Any] = Server(
            "csp",
            version=version("csp-sidecar"),
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._listeners),
        )
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        requests = _BoundedLines(sys.stdin.buffer, encoding="utf-8", errors="replace")
        async with stdio_server(anyio.wrap_file(requests)) as (reading, writing):
            await server.run(reading, writing, options)
        if requests.has_overflowed:
            raise CspError(f"A request on stdin is over {_MAX_REQUEST_CHARS >> 20} MiB.")

    async def _list(self, context: Context, _: object) -> types.ListToolsResult:
        try:
            offered = await self._seat.tools()
        except CspError:  # the room may open later. Meanwhile each call says why it fails
            offered = Tools(tools=room_tool_table.for_role("agent"), problems={})
        self._on_listed()
        if self._watching is None:
            self._watching = start_task(self._watch(context.session, offered.digest))
        tools = [*offered.tools, *(self._workspace.tools.values() if self._workspace else ())]
        return types.ListToolsResult(tools=[_as_mcp(t) for t in tools if t.policy != "deny"])

    async def _call(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        async def progress(seconds: float, text: str) -> None:
            await context.session.report_progress(seconds, message=text)

        if self._workspace and params.name in self._workspace.tools:
            outcome = await self._workspace.use(params.name, params.arguments or {})
            result = ToolResult.of_text(outcome.text, outcome.is_error)
        else:
            result = await self._seat.use(params.name, params.arguments or {}, progress)
        fields = {"content": result.content, "isError": result.is_error}
        structured = {} if result.structured is None else {"structuredContent": result.structured}
        return types.CallToolResult.model_validate(fields | structured)

    async def _watch(self, session: ServerSession, digest: str) -> None:
        while True:
            try:
                digest = (await self._seat.tools(unlike=digest)).digest
            except CspError as error:
                if getattr(error, "code", None) == Code.UNAUTHENTICATED:
                    return
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            await self._listeners.publish(ToolsListChanged())
            with contextlib.suppress(Exception):  # a client of the newer protocol listens instead
                await session.send_tool_list_changed()


def _as_mcp(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.risk == "read", destructive_hint=tool.risk == "danger"
    )
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.parameters,
        annotations=hints,
    )
