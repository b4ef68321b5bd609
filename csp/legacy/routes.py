"""0.1's HTTP routes and `/ws`. They are served only while the room has 0.1's token."""

import contextlib
import time
from datetime import datetime
from typing import Any

import orjson
from aiohttp import web

from csp.config.csp_toml import Config
from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.connections import Session
from csp.gateway.gateway import Gateway
from csp.gateway.http import auth_guard, server
from csp.gateway.http.auth_guard import AuthStyle, Guarded, Route
from csp.gateway.http.websocket import ServerWebSocket
from csp.gateway.rpc import dispatch, json_rpc
from csp.legacy import token, wire
from csp.legacy.room import LegacyRoom, NotFound
from csp.legacy.wire import Json
from csp.protocol import methods
from csp.protocol.errors import Code, Refused
from csp.protocol.limits import MAX_PAGE
from csp.protocol.records import RECORD, RunStarted

_REFUSALS: dict[int, str] = {
    Code.UNAUTHENTICATED: "Invalid authentication token",
    Code.LIMITED: "Too many requests, please try again later",
}
_AUTH_STYLE = AuthStyle(
    token=lambda request: auth_guard.token_in_headers(request) or request.query.get("token", ""),
    refusal=lambda error: {"error": _REFUSALS.get(error.code, str(error)), "detail": str(error)},
)
_DEFAULT_HISTORY = 100


async def adapter(gateway: Gateway, config: Config) -> list[Route]:
    token_info = gateway.tokens.named(token.ID)
    if token_info is None:
        return []
    room = LegacyRoom(gateway, token_info)
    await room.reopen_inboxes()
    return _Routes(gateway, room, config.timeouts.heartbeat).all()


class _Routes:
    def __init__(self, gateway: Gateway, room: LegacyRoom, heartbeat: float) -> None:
        self._gateway = gateway
        self._room = room
        self._heartbeat = heartbeat
        self._started = time.monotonic()

    def all(self) -> list[Route]:
        handlers: dict[str, Guarded] = {
            "POST /register": self._register,
            "POST /message": self._message,
            "POST /agent-output": self._message,
            "GET /inbox/{id}": self._inbox,
            "GET /agents": self._agents,
            "DELETE /agent/{id}": self._unregister,
            "GET /history": self._history,
            "GET /mode": self._mode,
            "POST /mode": self._set_mode,
            "POST /turn/next": self._next_turn,
            "GET /ws": self._socket,
        }
        guarded = {route: self._for_its_token(handler) for route, handler in handlers.items()}
        guarded["GET /health"] = self._health
        return [
            Route(method, path, handler, _AUTH_STYLE)
            for route, handler in guarded.items()
            for method, path in [route.split()]
        ]

    def _for_its_token(self, handler: Guarded) -> Guarded:
        async def guarded(request: web.Request, token_info: TokenInfo) -> web.StreamResponse:
            if token_info.id != token.ID:
                error = Refused(f"This route takes only {token.VARIABLE}.", Code.UNAUTHENTICATED)
                self._gateway.note_refusal(token_info, "a route of 0.1", error)
                raise error
            try:
                return await handler(request, token_info)
            except NotFound as error:
                return web.json_response({"error": str(error)}, status=404)

        return guarded

    async def _health(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        old = {"agents": len(self._room.agents()), "uptime": time.monotonic() - self._started}
        return web.json_response(server.health(self._gateway) | old)

    async def _register(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        name = await self._room.register((await _body(request)).get("agentId"))
        return web.json_response({"success": True, "agentId": name}, status=201)

    async def _message(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        body = await _body(request)
        sender = body.get("from")
        content = body.get("content")
        to = body.get("to") or "broadcast"
        if not (sender and content):
            raise Refused("Missing from or content")
        if not all(isinstance(value, str) for value in (sender, content, to)):
            raise Refused("from, to and content must be strings")
        said = await self._room.say(wire.seat(sender), content, wire.seat(to))
        return web.json_response({"success": True} | said)

    async def _inbox(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        return web.json_response(await self._room.poll(wire.seat(request.match_info["id"])))

    async def _agents(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        return web.json_response(self._room.agents())

    async def _unregister(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        await self._room.unregister(wire.seat(request.match_info["id"]))
        return web.json_response({"success": True})

    async def _history(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        wanted = request.query
        records = await self._room.last_records()
        limit = wanted.get("limit", "")
        count = min(int(limit[:9]) if limit.isdecimal() else 0, MAX_PAGE) or _DEFAULT_HISTORY
        found = [
            record
            for record in records
            if wire.seat(wanted.get("from") or record["from"]) == wire.seat(record["from"])
            and wanted.get("to", wire.BROADCAST).lower() in (wire.BROADCAST, record["to"].lower())
            and _is_later(record["timestamp"], wanted.get("since"))
        ][-count:]
        return web.json_response({"count": len(found), "total": len(records), "messages": found})

    async def _mode(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        return web.json_response(await self._room.orchestration())

    async def _set_mode(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        body = await _body(request)
        await self._room.set_mode(*map(body.get, ("mode", "topic", "agents", "rounds")))
        state = await self._room.orchestration()
        return web.json_response({"success": True, "orchestration": state})

    async def _next_turn(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        return web.json_response(await self._room.next_turn())

    async def _socket(self, request: web.Request, token_info: TokenInfo) -> web.WebSocketResponse:
        run = self._gateway.room.state.runs.current
        after = self._gateway.room.state.seq
        mode = run.started.setup.mode if run else ""
        socket = await ServerWebSocket.open(request, self._heartbeat)

        async def notify(method: str, lines: list[bytes]) -> None:
            nonlocal mode
            for record in map(RECORD.validate_json, lines):
                mode = record.setup.mode if isinstance(record, RunStarted) else mode
                await socket.send_all(map(orjson.dumps, wire.of_record(record, mode)))

        session = Session(token_info, notify, socket.close_as_revoked)
        self._gateway.connections.sessions.add(session)
        try:
            with contextlib.suppress(Refused):  # the token was revoked just now
                await dispatch.call(self._gateway, session, methods.SUBSCRIBE, {"after": after})
                async for _ in socket:
                    pass
        finally:
            self._gateway.connections.close(session)
        return socket


async def _body(request: web.Request) -> Json:
    body: Any = json_rpc.parse(await request.read() or b"{}")
    if not isinstance(body, dict):
        raise Refused("The body must be a JSON object")
    return body


def _is_later(timestamp: str, since: str | None) -> bool:
    try:
        return (
            not since
            or datetime.fromisoformat(timestamp) > datetime.fromisoformat(since).astimezone()
        )
    except (ValueError, OverflowError):  # in 0.1 it matched nothing
        return False
