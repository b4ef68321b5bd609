"""The room's MCP servers. Each starts when it is wanted, and again after a failure.

They run in the gateway, so their keys reach no seat, and no seat can bypass a policy.
"""

import asyncio
import contextlib
import functools
import importlib
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from csp.config.mcp_servers import SEPARATOR, ServerConfig, ServerTool
from csp.protocol.errors import CspError, Refused
from csp.protocol.names import did_you_mean
from csp.protocol.text import duration, one_line
from csp.protocol.tools import ToolResult, Tools
from csp.storage.logs import log
from csp.system.tasks import BackgroundTasks

if TYPE_CHECKING:
    from csp.mcp.client.connection import McpConnection

LIST_WAIT_SECONDS = 10.0  # counted from the start, so a slow server delays only the first list
START_SECONDS = 180.0  # `npx` may have to download it
PAUSES = (0, 1, 2, 4, 8, 15, 30)  # after each failure in a row


@dataclass(eq=False)
class McpServer:
    """One configured server, whether it runs or not."""

    name: str
    _config: ServerConfig
    _secret: Callable[[str], Awaitable[str]]
    _logs: Path
    _on_change: Callable[[], None]

    def __post_init__(self) -> None:
        self.tools: dict[str, ServerTool] = {}  # they outlast a crash: calling one starts it again
        self.problem: str | None = None
        self._connection: McpConnection | None = None
        self._task: asyncio.Task[None] | None = None  # starting or serving
        self._tasks = BackgroundTasks()  # that one, and earlier ones that still clean up
        self._start_finished = asyncio.Event()  # the start has succeeded or failed
        self._started_at = self._retry_at = -math.inf
        self._failures = 0
        self._closed = False

    async def start_and_wait(self) -> None:
        self._start_if_due()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._started_at + LIST_WAIT_SECONDS - time.monotonic()):
                await self._start_finished.wait()

    async def connected(self) -> "McpConnection":
        self._start_if_due()
        await self._start_finished.wait()
        if self._connection:
            return self._connection
        pause = self._retry_at - time.monotonic()
        advice = f" Try again in {duration(math.ceil(pause))}." if pause > 0 else ""
        raise Refused(f"The server {self.name} is not available. {self.problem}{advice}")

    def note_success(self) -> None:
        self._failures = 0

    async def close(self) -> None:
        self._closed = True
        self._stop("The room is closing.")
        await self._tasks.wait()

    def _start_if_due(self) -> None:
        if not (self._task or self._closed or time.monotonic() < self._retry_at):
            self.problem = "It is still starting."
            self._started_at = time.monotonic()
            self._start_finished.clear()
            self._task = self._tasks.start(self._run())

    async def _run(self) -> None:
        """Hold the connection from start to end in one task, as the SDK's task groups demand."""
        fail = functools.partial(self._fail, asyncio.current_task())
        too_slow = f"It did not start within {duration(START_SECONDS)}."
        timer = asyncio.get_running_loop().call_later(START_SECONDS, fail, too_slow)
        try:
            connection = await self._prepare(fail)
            async with connection.opened():
                self._offer(await connection.tools())
                timer.cancel()
                self._connection = connection
                self.problem = None
                self._start_finished.set()
                while True:
                    await connection.changed()
                    try:
                        self._offer(await connection.tools_again())
                    except CspError as error:  # no reason to break off the calls under way
                        log.warning("tools not listed again", server=self.name, why=str(error))
        except CspError as error:
            fail(str(error))
        except Exception as error:
            log.exception("MCP client failed", server=self.name)
            fail(f"CSP's client failed with {type(error).__name__}. The gateway's log has more.")
        finally:
            timer.cancel()

    async def _prepare(self, on_end: Callable[[str], None]) -> "McpConnection":
        await self._tasks.wait()  # the last one may still hold a port or a lock
        secrets = {name: await self._secret(name) for name in self._config.keys_needed}
        # The SDK takes over a second to import, for which the room must not stand still.
        await asyncio.to_thread(importlib.import_module, "csp.mcp.client.connection")
        from csp.mcp.client.connection import McpConnection

        return McpConnection(self.name, self._config, secrets, self._logs, on_end)

    def _offer(self, tools: dict[str, ServerTool]) -> None:
        if tools != self.tools:
            self.tools = tools
            asyncio.get_running_loop().call_soon(self._on_change)

    def _fail(self, task: object, problem: str) -> None:
        if task is self._task:  # else it is a late failure of an earlier task
            log.warning("server failed", server=self.name, why=problem)
            self._retry_at = time.monotonic() + PAUSES[min(self._failures, len(PAUSES) - 1)]
            self._failures += 1
            self._stop(problem)

    def _stop(self, problem: str) -> None:
        if self._task:
            self._task.cancel()
        self._task = None
        self._connection = None
        self.problem = problem
        self._start_finished.set()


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
