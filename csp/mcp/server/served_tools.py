"""The tools that `csp mcp` serves: a seat's, and optionally a workspace's.

Most agents list the tools and seldom call one. So a listing passes on the gateway's plain JSON,
and the protocol's models, which take longer to load than all the rest, wait for the first call.
"""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from csp.client import http_async
from csp.mcp.server.stdio import Json
from csp.protocol.errors import Code, CspError
from csp.storage.home import RoomHome

if TYPE_CHECKING:
    from csp.agent_tools.tool_set import ToolSet
    from csp.mcp.server.room_tools import Progress, RoomTools
    from csp.protocol.tools import ToolResult

_RETRY_SECONDS = 5.0


@dataclass
class ServedTools:
    room: RoomHome
    token: Callable[[], str]
    on_listed: Callable[[], None]
    workspace: ToolSet | None = None

    @functools.cached_property
    def room_tools(self) -> RoomTools:
        from csp.mcp.server.room_tools import RoomTools

        return RoomTools(self.room, self.token)

    async def offered(self) -> tuple[list[Json], str]:
        """Return the tools in MCP's form, and the digest that `watch` takes."""
        try:
            offered = await self._list()
        except CspError:  # the room may open later. Meanwhile each call says why it fails
            from csp.mcp.room_tool_table import for_role

            offered = {"tools": [tool.model_dump() for tool in for_role("agent")], "digest": ""}
        self.on_listed()
        tools = offered["tools"]
        if self.workspace:
            tools += [tool.model_dump() for tool in self.workspace.tools.values()]
        return [_as_mcp(tool) for tool in tools if tool["policy"] != "deny"], offered["digest"]

    async def watch(self, digest: str, on_change: Callable[[], None]) -> None:
        while True:
            try:
                digest = (await self._list(unlike=digest))["digest"]
                on_change()
            except CspError as error:
                if getattr(error, "code", None) == Code.UNAUTHENTICATED:
                    return
                await asyncio.sleep(_RETRY_SECONDS)

    async def use(self, name: str, arguments: Json, progress: Progress | None) -> ToolResult:
        from csp.protocol.tools import ToolResult

        if self.workspace and name in self.workspace.tools:
            outcome = await self.workspace.use(name, arguments)
            return ToolResult.of_text(outcome.text, outcome.is_error)
        return await self.room_tools.use(name, arguments, progress)

    async def _list(self, unlike: str | None = None) -> Any:
        token = await asyncio.to_thread(self.token)
        params = {"unlike": unlike, "is_for_its_model": True}
        return await http_async.call(self.room, "tool.list", params, token)


def _as_mcp(tool: Json) -> Json:
    hints = {"readOnlyHint": tool["risk"] == "read", "destructiveHint": tool["risk"] == "danger"}
    return {
        "name": tool["name"],
        "description": tool["description"],
        "inputSchema": tool["parameters"],
        "annotations": hints,
    }
