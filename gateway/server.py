"""HTTP and WebSocket: the door, and who is let through it."""

import asyncio
import contextlib
import re

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from csp.gateway import rpc
from csp.gateway.hub import Hub, Session
from csp.protocol.errors import Code, Refused
from csp.protocol.text import MAX_MESSAGE_BYTES

# JSON can take six bytes for one of a message.
_MAX_FRAME_BYTES = 8 * MAX_MESSAGE_BYTES
_MAX_CALLS_AT_ONCE = 256  # on one WebSocket
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


class Server:
    def __init__(self, hub: Hub, heartbeat: float) -> None:
        self._hub = hub
        self._heartbeat = heartbeat

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._guard], client_max_size=_MAX_FRAME_BYTES)
        app.router.add_get("/health", self._health)
        app.router.add_post("/rpc", self._post)
        app.router.add_get("/rpc", self._socket)
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Any web page can reach loopback, by its address or under a name rebound to it."""
        own_origin = f"http://{request.host}"
        from_here = request.headers.get("Origin", own_origin) == own_origin
        if not (from_here and _LOOPBACK.fullmatch(request.host)):
            return _refuse(403, Refused("That Host or Origin is not this gateway.", Code.FORBIDDEN))
        try:
            self._hub.caller(Session(_token(request)))
            return await handler(request)
        except Refused as error:
            return _refuse(401, error)
        except web.HTTPRequestEntityTooLarge:
            return _refuse(413, Refused(f"A request can have {_MAX_FRAME_BYTES:,} bytes at most."))

    async def _health(self, request: web.Request) -> web.Response:
        hub = self._hub
        return web.json_response({"status": "ok", "room": hub.name, "seq": hub.journal.head})

    async def _post(self, request: web.Request) -> web.Response:
        response = await rpc.answer(self._hub, Session(_token(request)), await request.read())
        if response is None:
            return web.Response(status=204)
        return web.Response(body=response, content_type="application/json")

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        # Pings are the heartbeat: a quiet peer answers them, and a dead one is closed.
        socket = web.WebSocketResponse(
            heartbeat=self._heartbeat, compress=False, max_msg_size=_MAX_FRAME_BYTES
        )
        await socket.prepare(request)
        slots = asyncio.Semaphore(_MAX_CALLS_AT_ONCE)
        calls: set[asyncio.Task[None]] = set()

        async def notify(method: str, params: bytes) -> None:
            await socket.send_frame(rpc.notification(method, params), WSMsgType.TEXT)

        async def respond(frame: bytes | str) -> None:
            with contextlib.suppress(ConnectionError):
                if response := await rpc.answer(self._hub, session, frame):
                    await socket.send_frame(response, WSMsgType.TEXT)
            slots.release()

        session = Session(_token(request), notify)
        try:
            async for frame in socket:
                if frame.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    # Tasks start in order, so calls take effect in order and share a sync.
                    await slots.acquire()
                    call = asyncio.create_task(respond(frame.data))
                    calls.add(call)
                    call.add_done_callback(calls.discard)
        finally:
            # Deferred, so that calls which arrived before the end still take effect.
            asyncio.get_running_loop().call_soon(self._close, session, calls)
        return socket

    def _close(self, session: Session, calls: set["asyncio.Task[None]"]) -> None:
        for call in calls:
            call.cancel()
        self._hub.close(session)


def _token(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else request.headers.get("X-Auth-Token", "")


def _refuse(status: int, error: Refused) -> web.Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return web.json_response(rpc.failure(None, error), status=status, headers=headers)
