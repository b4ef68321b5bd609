"""All the tools of an API seat: the workbench's, the room's, and those of the room's servers."""

import contextlib
from typing import Any

from csp.agent_tools.tool_context import ToolOutput
from csp.agent_tools.tool_set import TOOLS, ToolSet
from csp.mcp.server.room_tools import RoomTools
from csp.protocol.errors import CspError
from csp.protocol.tools import Tool

RESEARCH = Tool(
    name="research",
    description="Have a helper that can only read look into the workspace, and get its findings.",
    parameters={
        "type": "object",
        "properties": {"question": {"type": "string"}},
        "required": ["question"],
    },
    risk="read",
)
OWN = [*TOOLS.values(), RESEARCH]


class SeatTools:
    def __init__(self, workspace: ToolSet, room: RoomTools) -> None:
        self.workspace, self._room = workspace, room
        self._of_the_room: list[Tool] = []

    async def refresh(self) -> None:
        """Once a turn, since a change in the list costs the provider's cache."""
        with contextlib.suppress(CspError):  # a closed room leaves the seat its own
            offered = await self._room.tools()
            self._of_the_room = [tool for tool in offered.tools if tool.policy != "deny"]

    @property
    def all(self) -> list[Tool]:
        return [*OWN, *self._of_the_room]

    @property
    def for_research(self) -> list[Tool]:
        reading = [tool for tool in TOOLS.values() if tool.risk == "read"]
        return [*reading, *(tool for tool in self._of_the_room if tool.name == "search")]

    async def use(self, name: str, arguments: dict[str, Any]) -> ToolOutput:
        if name in TOOLS:
            return await self.workspace.use(name, arguments)
        self._room.code_folders = self.workspace.readable_folders()
        result = await self._room.use(name, arguments)
        return ToolOutput(result.text, result.is_error)
