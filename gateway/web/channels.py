"""A WebSocket's job over plain requests, for a browser that cannot open one.

Safari refuses a WebSocket to a self-signed certificate even after its warning was accepted, and
some proxies pass none. `GET /channel` sends the channel's id and then each frame, as server-sent
events. `POST /channel?id=ID` takes a frame.
"""

import asyncio
import contextlib
import secrets
from collections.abc import Iterable

from aiohttp import web

from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.gateway import Gateway
from csp.gateway.http.auth_guard import Route
from csp.gateway.rpc.connection import RpcConnection
from csp.gateway.web import events
from csp.protocol.errors import Refused


class Channels:
    def __init__(self, gateway: Gateway, heartbeat: float) -> None:
        self._gateway = gateway
        self._heartbeat = heartbeat
        self._open: dict[str, RpcConnection] = {}

    def routes(self) -> list[Route]:
        return [Route("GET", "/channel", self._stream), Route("POST", "/channel", self._take)]

    async def _stream(self, request: web.Request, token_info: TokenInfo) -> web.StreamResponse:
        answer = web.StreamResponse(headers=events.HEADERS)
        is_over = asyncio.Event()

        async def send_all(frames: Iterable[bytes]) -> None:
            lines = (frame.replace(b"\n", b"") for frame in frames)  # in JSON it is only space
            await answer.write(b"".join(b"data: %b\n\n" % line for line in lines))

        async def hang_up() -> None:
            is_over.set()

        name = secrets.token_hex(16)
        self._open[name] = RpcConnection(self._gateway, token_info, send_all, hang_up)
        try:
            with contextlib.suppress(ConnectionError):
                await answer.prepare(request)
                await send_all([name.encode()])
                await events.keep_open(answer, is_over, token_info, self._heartbeat)
        finally:
            self._open.pop(name).close()
        return answer

    async def _take(self, request: web.Request, token_info: TokenInfo) -> web.Response:
        frame = await request.read()
        connection = self._open.get(request.query.get("id", ""))
        if connection is None or connection.token_info is not token_info:
            raise Refused("That channel is closed, or is not yours.")
        await connection.take(frame)
        return web.Response(status=204)
