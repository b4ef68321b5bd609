"""Server-sent events: the journal or the timeline, and a channel in place of a WebSocket.

Each event of `GET /events` has the `seq` to go on from.

Safari refuses a WebSocket to a self-signed certificate even after its warning was accepted, and
some proxies pass none. `GET /channel` sends the channel's id and then each frame, as events.
`POST /channel?id=ID` takes a frame.
"""

import asyncio
import contextlib
import secrets
from collections.abc import Iterable

import orjson
from aiohttp import web

from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.connections import Session
from csp.gateway.gateway import Gateway
from csp.gateway.http.auth_guard import Route
from csp.gateway.rpc import dispatch
from csp.gateway.rpc.connection import RpcConnection
from csp.protocol import methods
from csp.protocol.errors import Code, Refused

_STREAMS = {"timeline": methods.FOLLOW, "journal": methods.SUBSCRIBE}
_HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",  # or nginx would hold events back
}


class _EventStream(web.StreamResponse):
    def __init__(self) -> None:
        super().__init__(headers=_HEADERS)
        self._is_over = asyncio.Event()

    async def hang_up(self) -> None:
        self._is_over.set()

    async def keep_open(self, token_info: TokenInfo, heartbeat: float) -> None:
        """Return when the stream is to end. Raises ConnectionError once its reader has gone."""
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._is_over.wait(), heartbeat)
            if self._is_over.is_set() or token_info.is_void:
                return
            await self.write(b":\n\n")  # keeps proxies from closing it


class EventRoutes:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._heartbeat = gateway.room.settings.timeouts.heartbeat
        self._channels: dict[str, RpcConnection] = {}

    def all(self) -> list[Route]:
        return [
            Route("GET", "/events", self._follow),
            Route("GET", "/channel", self._open_channel),
            Route("POST", "/channel", self._take_frame),
        ]

    async def _follow(self, request: web.Request, token_info: TokenInfo) -> web.StreamResponse:
        if (method := _STREAMS.get(request.query.get("of", "timeline").lower())) is None:
            raise Refused(f"`of` is one of: {', '.join(_STREAMS)}.", Code.INVALID_PARAMS)
        after = _position(request, default=self._gateway.journal.head)
        answer = _EventStream()
        is_open = asyncio.Event()

        async def notify(name: str, each: list[bytes]) -> None:
            await is_open.wait()
            await answer.write(b"".join(_event(name, data) for data in each))

        session = Session(token_info, notify, answer.hang_up)
        self._gateway.connections.sessions.add(session)
        try:
            await dispatch.call(self._gateway, session, method, {"after": after})
            await answer.prepare(request)
            with contextlib.suppress(ConnectionError):
                # With an id from the start, a break before the first event loses nothing either.
                await answer.write(b"retry: 1000\nid: %d\n\n" % after)
                is_open.set()
                await answer.keep_open(token_info, self._heartbeat)
        finally:
            self._gateway.connections.close(session)
        return answer

    async def _open_channel(self, request: web.Request, token_info: TokenInfo) -> _EventStream:
        answer = _EventStream()

        async def send_all(frames: Iterable[bytes]) -> None:
            lines = (frame.replace(b"\n", b"") for frame in frames)  # in JSON it is only space
            await answer.write(b"".join(b"data: %b\n\n" % line for line in lines))

        name = secrets.token_hex(16)
        self._channels[name] = RpcConnection(self._gateway, token_info, send_all, answer.hang_up)
        try:
            with contextlib.suppress(ConnectionError):
                await answer.prepare(request)
                await send_all([name.encode()])
                await answer.keep_open(token_info, self._heartbeat)
        finally:
            self._channels.pop(name).close()
        return answer

    async def _take_frame(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        frame = await request.read()
        connection = self._channels.get(request.query.get("id", ""))
        if connection is None or connection.token_info is not token_info:
            raise Refused("That channel is closed, or is not yours.")
        await connection.take(frame)
        return web.Response(status=204)


def _position(request: web.Request, default: int) -> int:
    text = request.headers.get("Last-Event-ID") or request.query.get("after")
    if text and not (text.isascii() and text.isdigit() and len(text) < 16):
        raise Refused("Last-Event-ID and `after` must be a seq, such as 12.", Code.INVALID_PARAMS)
    return int(text) if text else default


def _event(name: str, data: bytes) -> bytes:
    return b"id: %d\nevent: %b\ndata: %b\n\n" % (orjson.loads(data)["seq"], name.encode(), data)
