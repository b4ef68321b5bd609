"""One conversation with a server, in either era of MCP. Every failure becomes a `CspError`."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from mcp import Client, MCPError, types
from mcp.client import MCPMessage, SendNext
from mcp.client.session import IncomingMessage
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import ValidationError

from csp.config.mcp_servers import ServerConfig, ServerTool
from csp.mcp.client import http, listing, results, stdio
from csp.mcp.client.log import ServerLog
from csp.protocol.errors import CspError, Refused
from csp.protocol.model import describe
from csp.protocol.text import one_line
from csp.protocol.tools import ToolResult
from csp.security.masks import Mask
from csp.system import proxies
from csp.system.tasks import start_task

MAX_PAGES = 100
MAX_TIMEOUTS = 10  # progress extends a call to this many times its timeout
_RELIST_PAUSE_SECONDS = 0.1  # a burst of changes costs one list
_LONGEST_LISTEN_PAUSE_SECONDS = 60


class NoAnswer(CspError):
    """A request timed out."""


@dataclass(eq=False, repr=False)  # a repr would show the secrets
class McpConnection:
    _name: str
    _config: ServerConfig
    _secrets: Mapping[str, str]
    _logs: Path
    _on_end: Callable[[str], None]  # is told the cause, once the connection is of no more use

    def __post_init__(self) -> None:
        self._mask = Mask(self._secrets)
        self._log = ServerLog(self._logs / f"server-{self._name}.log", self._mask)
        self._client: Client
        self._stale = asyncio.Event()
        self._is_open = False
        self._exit: str | None = None  # how its process ended
        self._requests = 0  # under way

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as stack:
            with self._as_csp_error():
                self._client = await self._initialize(stack)
            self._is_open = True
            stack.callback(start_task(self._listen()).cancel)
            try:
                yield
            except CspError as error:  # the SDK would wrap it in groups, after a slow shutdown
                self._on_end(str(error))

    async def changed(self) -> None:
        """Wait until the list of tools may be out of date."""
        await self._stale.wait()
        await asyncio.sleep(_RELIST_PAUSE_SECONDS)

    async def tools_again(self) -> dict[str, ServerTool]:
        """Like `tools`, but end a server that is idle and still does not answer."""
        try:
            return await self.tools()
        except NoAnswer:
            if not self._requests:
                self._on_end("It stopped answering, so CSP stopped it.")
            raise

    async def tools(self) -> dict[str, ServerTool]:
        self._stale.clear()
        listed: list[dict[str, Any]] = []
        cursor: str | None = None
        asked = set()
        for _ in range(MAX_PAGES):
            asked.add(cursor)
            page = await self._page(cursor)
            listed += map(_as_json, page.tools)
            if (cursor := page.next_cursor) in asked:  # None, or one that leads in a circle
                return listing.offered(self._name, self._config, listed)
        raise CspError(f"Its list of tools is longer than {MAX_PAGES} pages.")

    async def _page(self, cursor: str | None) -> types.ListToolsResult:
        """Fetch one page. Some servers end their list with an empty cursor, and then refuse it."""
        async with self._request():
            try:
                return await self._client.list_tools(cursor=cursor)
            except MCPError as error:
                if cursor != "" or isinstance(error, ConnectionClosedError):
                    raise
        return types.ListToolsResult(tools=[])

    async def _repair_lists(self, message: MCPMessage[Any], send: SendNext) -> dict[str, Any]:
        result = await send(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        tools, problems = listing.usable_tools(result["tools"])
        for problem in problems:
            self._log.write(f"{problem}\n".encode(errors="replace"))
        return result | {"tools": tools}

    async def call(self, tool: ServerTool, arguments: dict[str, Any]) -> ToolResult:
        try:
            results.check_arguments(arguments)
            async with self._request() as on_progress:
                # The session, as `Client.call_tool` sends a call again in some cases.
                answer = await self._client.session.call_tool(
                    tool.own_name, arguments, None, on_progress, allow_input_required=True
                )
            if not isinstance(answer, types.CallToolResult):
                raise CspError("The server asked for more input, which CSP does not support.")
        except CspError as error:
            self._stale.set()  # the tool may have gone or changed unannounced
            raise Refused(f"{tool.name} failed. {error}") from None
        result = ToolResult(
            content=[results.decoded(_as_json(block)) for block in answer.content],
            structured=answer.structured_content,
            is_error=answer.is_error,
        )
        return results.bounded(self._mask.model(result))  # masked first: a cut could split a key

    async def _initialize(self, stack: contextlib.AsyncExitStack) -> Client:
        try:
            return await stack.enter_async_context(self._new_client("auto"))
        except Exception:
            if self._exit is None:
                raise
        # Some older servers exit if the first request is the probe for the 2026 protocol.
        self._exit = None
        return await stack.enter_async_context(self._new_client("legacy"))

    def _new_client(self, mode: str) -> Client:
        if url := self._config.url:
            transport = http.transport(url, self._config.headers_with(self._secrets))
        else:
            variables = self._config.environment_with(self._secrets)
            transport = stdio.transport(self._config.arguments, variables, self._log, self._on_exit)
        us = types.Implementation(name="csp", version=metadata.version("csp-sidecar"))
        return Client(
            transport,
            mode=mode,
            client_info=us,
            message_handler=self._on_message,
            cache=None,
            middleware=[self._repair_lists],
        )

    def _on_exit(self, how: str) -> None:
        self._exit = how
        if self._is_open:
            self._on_end(how)

    async def _on_message(self, message: IncomingMessage) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._stale.set()

    async def _listen(self) -> None:
        """Watch for changes of the tools. Since 2026 they come only on a stream that stays open."""
        offered = self._client.server_capabilities.tools
        pause = 1
        with contextlib.suppress(ListenNotSupportedError):
            while offered and offered.list_changed:
                with contextlib.suppress(MCPError, SubscriptionLost):
                    async with self._client.listen(tools_list_changed=True) as changes:
                        self._stale.set()  # what came before is not replayed
                        async for _ in changes:
                            self._stale.set()
                            pause = 1
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_LISTEN_PAUSE_SECONDS)

    @contextlib.asynccontextmanager
    async def _request(self) -> AsyncIterator[Callable[..., Any]]:
        """Time a request, and yield its callback for progress. The SDK sends the cancellation."""
        now = asyncio.get_running_loop().time
        seconds = self._config.timeout
        began = now()

        async def on_progress(*_: object) -> None:
            with contextlib.suppress(RuntimeError):  # it came too late
                deadline.reschedule(min(now() + seconds, began + MAX_TIMEOUTS * seconds))

        self._requests += 1
        try:
            async with asyncio.timeout(seconds) as deadline:
                with self._as_csp_error():
                    yield on_progress
        except TimeoutError:
            raise NoAnswer(
                f"The request timed out after {round(now() - began, 1):g}s and was cancelled. "
                f"It may have taken effect. You can raise `timeout` in [servers.{self._name}]."
            ) from None
        finally:
            self._requests -= 1

    @contextlib.contextmanager
    def _as_csp_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as raised:
            error: BaseException = raised
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            reason = one_line(self._mask.text(self._explain(error)), 1000)
            if self._config.url:
                reason += proxies.mention(http.proxy_for(self._config.url))
            # One broken HTTP exchange says nothing about the others that are under way.
            if http.lost_session(error) or (
                isinstance(error, ConnectionClosedError) and self._is_open and self._requests == 1
            ):
                self._on_end(reason)
            raise CspError(reason) from None

    def _explain(self, error: BaseException) -> str:
        match error:
            case CspError():
                return str(error)
            case ConnectionClosedError():
                return self._exit or http.explain(error.__cause__) or "The connection was closed."
            case MCPError():
                return f"The server answered with error {error.code}: {error.message}"
            case ValidationError():
                return f"The server's answer is not valid MCP: {describe(error)}"
        return f"The server's answer cannot be used: {error}"


def _as_json(model: types.Tool | types.ContentBlock) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)
