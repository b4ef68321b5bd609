"""All the servers behind one list of tools."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from csp.config.mcp_servers import SEPARATOR, ServerConfig
from csp.mcp.client.server import McpServer
from csp.protocol.errors import Refused
from csp.protocol.names import did_you_mean
from csp.protocol.text import one_line
from csp.protocol.tools import ToolResult, Tools


class ServerPool:
    """The room's MCP servers, offered as one list of tools."""

    def __init__(
        self,
        servers: Mapping[str, ServerConfig],
        secret: Callable[[str, str], Awaitable[str]],
        logs: Path,
        on_change: Callable[[], None],
    ) -> None:
        """`secret(server, key_name)` gives a key of the vault, or raises `CspError`."""
        self._servers = {
            name: McpServer(name, config, functools.partial(secret, name), logs, on_change)
            for name, config in servers.items()
        }

    async def tools(self) -> Tools:
        """Start the servers that are not running, and wait a little for them."""
        await asyncio.gather(*(server.start_and_wait() for server in self._servers.values()))
        return self.known()

    def known(self) -> Tools:
        servers = self._servers.values()
        return Tools(
            tools=[tool for server in servers for tool in server.tools.values()],
            problems={server.name: server.problem for server in servers if server.problem},
        )

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """Call a tool once. Its own error is a result, and any other failure raises `Refused`."""
        if server := self._servers.get(name.partition(SEPARATOR)[0]):
            connection = await server.connected()
            if tool := server.tools.get(name):
                result = await connection.call(tool, arguments)
                server.note_success()
                return result
        hint = did_you_mean(name, (tool.name for tool in self.known().tools))
        raise Refused(f"There is no tool {one_line(name)!r}.{hint} `csp tools list` shows them.")

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers.values()))
