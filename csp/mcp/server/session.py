"""The server's side of MCP, for a server that has only tools.

The official SDK is not used here. Every seat's CLI starts this server, and the SDK would make each
start take five times the CPU and three times the memory. The tests use the SDK's client.

MCP has two forms. Until 2025, a connection opens with `initialize`. Since 2026, it is stateless:
each request names its version in `_meta`. The first request decides the form of a connection.
"""

import asyncio
import logging
from importlib.metadata import version
from typing import Any

from csp.mcp.server.served_tools import ServedTools
from csp.mcp.server.stdio import Json, Stdio
from csp.protocol.errors import Code
from csp.system.tasks import BackgroundTasks

HANDSHAKE_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
STATELESS_VERSIONS = ["2026-07-28"]

_META = "io.modelcontextprotocol/"
_VERSION = f"{_META}protocolVersion"
_CAPABILITIES = {"tools": {"listChanged": True}}
_NOT_CACHED = {"cacheScope": "private", "ttlMs": 0}
_LIST_CHANGED = "notifications/tools/list_changed"
_CONNECTION_CLOSED = -32000
_UNSUPPORTED_VERSION = -32022

log = logging.getLogger(__name__)


class _Failure(Exception):
    """A request's JSON-RPC error."""

    def __init__(self, code: int, message: str, **more: object) -> None:
        self.error = {"code": code, "message": message, **more}


class Session:
    """Answers one client's requests side by side."""

    def __init__(self, tools: ServedTools) -> None:
        self._tools = tools
        self._stdio = Stdio()
        self._tasks = BackgroundTasks()
        self._server_info = {"name": "csp", "version": version("csp-sidecar")}
        self._is_stateless: bool | None = None
        self._is_initialized = False
        self._is_watching = False
        self._running: dict[str | int, asyncio.Task[None]] = {}
        self._subscriptions: set[str | int] = set()

    async def serve(self) -> None:
        with self._tasks:
            async for message in self._stdio.messages():
                self._receive(message)
                await asyncio.sleep(0)  # a request that needs no waiting is answered at once
        for request_id in self._running:
            closed = _Failure(_CONNECTION_CLOSED, "Connection closed")
            self._stdio.send(id=request_id, error=closed.error)

    def _receive(self, message: Json) -> None:
        method = message["method"]
        params = message.get("params") or {}
        request_id = _as_id(message.get("id"))
        is_well_typed = isinstance(method, str) and isinstance(params, dict)
        is_valid = is_well_typed and message.get("jsonrpc") == "2.0"
        if is_valid and request_id is not None:
            self._running[request_id] = self._tasks.start(self._answer(request_id, method, params))
        elif "id" in message:
            invalid = _Failure(Code.INVALID_REQUEST, "Invalid request")
            self._stdio.send(id=request_id, error=invalid.error)
        elif is_valid and method == "notifications/cancelled":
            cancelled = _as_id(params.get("requestId"))
            if cancelled in self._running:
                self._running.pop(cancelled).cancel()

    async def _answer(self, request_id: str | int, method: str, params: Json) -> None:
        try:
            self._check_version(method, params)
            result = await self._result(request_id, method, params)
            if self._is_stateless:
                result["resultType"] = "complete"
                result["_meta"] = {f"{_META}serverInfo": self._server_info}
            self._stdio.send(id=request_id, result=result)
        except _Failure as failure:
            self._stdio.send(id=request_id, error=failure.error)
        except Exception:
            log.exception("%s failed", method)
            internal = _Failure(Code.INTERNAL_ERROR, "Internal server error")
            self._stdio.send(id=request_id, error=internal.error)
        self._running.pop(request_id, None)

    def _check_version(self, method: str, params: Json) -> None:
        meta = _field(params, "_meta", dict, {})
        if self._is_stateless is None:
            self._is_stateless = method != "initialize" and _VERSION in meta
        if not self._is_stateless:
            if method != "initialize" and _VERSION in meta:
                raise _Failure(Code.INVALID_REQUEST, "This connection uses `initialize`.")
            if method.startswith("tools/") and not self._is_initialized:
                raise _Failure(Code.INVALID_PARAMS, "Send `initialize` first.")
            return
        if method == "initialize":
            requested = _field(params, "protocolVersion", str)
        else:
            requested = _field(meta, _VERSION, str)
            _field(meta, f"{_META}clientCapabilities", dict)
        if requested not in STATELESS_VERSIONS:
            versions = {"supported": STATELESS_VERSIONS, "requested": requested}
            raise _Failure(_UNSUPPORTED_VERSION, "Unsupported protocol version", data=versions)

    async def _result(self, request_id: str | int, method: str, params: Json) -> Json:
        match method:
            case "tools/list":
                return await self._list_tools()
            case "tools/call":
                return await self._call_tool(params)
            case "initialize" if not self._is_stateless:
                return self._initialize(_field(params, "protocolVersion", str))
            case "ping" if not self._is_stateless:
                return {}
            case "server/discover" if self._is_stateless:
                versions = {"supportedVersions": STATELESS_VERSIONS}
                return {**versions, "capabilities": _CAPABILITIES, **_NOT_CACHED}
            case "subscriptions/listen" if self._is_stateless:
                await self._listen(request_id, _field(params, "notifications", dict))
        raise _Failure(Code.METHOD_NOT_FOUND, "Method not found", data=method)

    def _initialize(self, requested: str) -> Json:
        self._is_initialized = True
        agreed = requested if requested in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
        return {
            "protocolVersion": agreed,
            "capabilities": _CAPABILITIES,
            "serverInfo": self._server_info,
        }

    async def _list_tools(self) -> Json:
        tools, digest = await self._tools.offered()
        if not self._is_watching:
            self._is_watching = True
            self._tasks.start(self._tools.watch(digest, self._announce_change))
        return {"tools": tools, **(_NOT_CACHED if self._is_stateless else {})}

    async def _call_tool(self, params: Json) -> Json:
        token = _field(params, "_meta", dict, {}).get("progressToken")

        def report(seconds: float, text: str) -> None:
            progress = {"progressToken": token, "progress": seconds, "message": text}
            self._stdio.send(method="notifications/progress", params=progress)

        name = _field(params, "name", str)
        arguments = _field(params, "arguments", dict, {})
        outcome = await self._tools.use(name, arguments, None if token is None else report)
        result: Json = {"content": outcome.content, "isError": outcome.is_error}
        is_allowed = self._is_stateless or isinstance(outcome.structured, dict)  # by the version
        if is_allowed and outcome.structured is not None:
            result["structuredContent"] = outcome.structured
        return result

    async def _listen(self, request_id: str | int, wanted: Json) -> None:
        """Keep a subscription until the client cancels it."""
        granted = {"toolsListChanged": True} if wanted.get("toolsListChanged") else {}
        params = _of_subscription(request_id) | {"notifications": granted}
        self._stdio.send(method="notifications/subscriptions/acknowledged", params=params)
        if granted:
            self._subscriptions.add(request_id)
        await asyncio.Future()

    def _announce_change(self) -> None:
        if not self._is_stateless:
            self._stdio.send(method=_LIST_CHANGED)
        self._subscriptions.intersection_update(self._running)
        for request_id in self._subscriptions:
            self._stdio.send(method=_LIST_CHANGED, params=_of_subscription(request_id))


def _of_subscription(request_id: str | int) -> Json:
    return {"_meta": {f"{_META}subscriptionId": request_id}}


def _as_id(value: Any) -> str | int | None:
    return value if type(value) in (str, int) else None


def _field(params: Json, name: str, kind: type, default: object = None) -> Any:
    """Return a parameter. One without a default is required."""
    value = default if params.get(name) is None else params[name]
    if not isinstance(value, kind):
        raise _Failure(Code.INVALID_PARAMS, f"The parameter {name} is missing or invalid.")
    return value
