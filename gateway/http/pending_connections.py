"""Connections from other machines that have yet to show a token: only so many, for only so long."""

import asyncio
import contextlib
import socket
import ssl
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from csp.protocol.limits import MAX_PENDING_CONNECTIONS

_PAUSE_SECONDS = 0.1  # after a failure to accept, as when no descriptor is left


class _PendingConnection(NamedTuple):
    host: str
    deadline: asyncio.TimerHandle


class PendingConnections:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._strangers: dict[socket.socket, _PendingConnection] = {}  # oldest first

    async def serve(
        self, listener: socket.socket, tls: ssl.SSLContext, server: Callable[[], asyncio.Protocol]
    ) -> None:
        """asyncio's own server would tell of a connection only after its handshake."""
        loop = asyncio.get_running_loop()

        async def greet(connection: socket.socket) -> None:
            with contextlib.suppress(OSError):
                await loop.connect_accepted_socket(server, connection, ssl=tls)

        listener.setblocking(False)
        async with asyncio.TaskGroup() as handshakes:
            while True:
                try:
                    connection, (host, *_) = await loop.sock_accept(listener)
                except OSError:
                    await asyncio.sleep(_PAUSE_SECONDS)
                    continue
                self._make_room()
                deadline = loop.call_later(self._seconds, self._turn_out, connection)
                self._strangers[connection] = _PendingConnection(host, deadline)
                handshakes.create_task(greet(connection))
                await asyncio.sleep(0)  # in a flood, accepting never has to wait

    def admit(self, transport: asyncio.BaseTransport | None) -> None:
        """From here on, the limits of its token hold."""
        if self._strangers and transport and (known := transport.get_extra_info("socket")):
            for connection in [c for c in self._strangers if c.fileno() == known.fileno()]:
                self._strangers.pop(connection).deadline.cancel()

    def _make_room(self) -> None:
        """The address that has the most loses its oldest, so one flood keeps nobody else out."""
        for closed in [connection for connection in self._strangers if connection.fileno() < 0]:
            self._turn_out(closed)
        if len(self._strangers) >= MAX_PENDING_CONNECTIONS:
            ((host, _),) = Counter(s.host for s in self._strangers.values()).most_common(1)
            self._turn_out(next(c for c, s in self._strangers.items() if s.host == host))

    def _turn_out(self, connection: socket.socket) -> None:
        self._strangers.pop(connection).deadline.cancel()
        with contextlib.suppress(OSError):  # its transport sees the end, and closes it
            connection.shutdown(socket.SHUT_RDWR)
