"""The gateway's end of a WebSocket."""

from collections.abc import Iterable

from aiohttp import WSCloseCode, web
from websockets.frames import Frame, Opcode

from csp.protocol.limits import MAX_REQUEST_BYTES

SUBPROTOCOL = "csp"  # a browser that offers subprotocols must be answered with one


class ServerWebSocket(web.WebSocketResponse):
    def __init__(self, request: web.Request, heartbeat: float) -> None:
        """Pings are the heartbeat: a quiet peer answers them, and a dead one is closed."""
        super().__init__(
            heartbeat=heartbeat,
            compress=False,
            max_msg_size=MAX_REQUEST_BYTES,
            protocols=[SUBPROTOCOL],
        )
        self._request = request

    @classmethod
    async def open(cls, request: web.Request, heartbeat: float) -> "ServerWebSocket":
        socket = cls(request, heartbeat)
        await socket.prepare(request)
        return socket

    async def send_all(self, texts: Iterable[bytes]) -> None:
        """Write all frames at once. aiohttp would make a costly system call for each."""
        transport = self._request.transport
        if self.closed or transport is None or transport.is_closing():
            raise ConnectionResetError
        transport.write(b"".join(Frame(Opcode.TEXT, text).serialize(mask=False) for text in texts))
        await self._request.writer.drain()

    async def close_as_revoked(self) -> None:
        await self.close(code=WSCloseCode.POLICY_VIOLATION, message=b"The token was revoked.")
