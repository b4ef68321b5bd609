"""Limit the number and the age of connections from other machines that have shown no token."""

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
        self._pending: dict[socket.socket, _PendingConnection] = {}  # oldest first

    async def serve(
        self, listener: socket.socket, tls: ssl.SSLContext, server: Callable[[], asyncio.Protocol]
    ) -> None:
        """Accept connections. asyncio's own server would report one only after its handshake."""
        loop = asyncio.get_running_loop()

        async def handshake(connection: socket.socket) -> None:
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
                self._enforce_limit()
                deadline = loop.call_later(self._seconds, self._drop, connection)
                self._pending[connection] = _PendingConnection(host, deadline)
                handshakes.create_task(handshake(connection))
                await asyncio.sleep(0)  # in a flood, accepting never has to wait

    def admit(self, transport: asyncio.BaseTransport | None) -> None:
        """Stop counting a connection that has shown a token. That token's limits now apply."""
        if self._pending and transport and (known := transport.get_extra_info("socket")):
            for connection in [c for c in self._pending if c.fileno() == known.fileno()]:
                self._pending.pop(connection).deadline.cancel()

    def _enforce_limit(self) -> None:
        """Drop the oldest connection of the busiest address, so one flood keeps nobody else out."""
        for closed in [connection for connection in self._pending if connection.fileno() < 0]:
            self._drop(closed)
        if len(self._pending) >= MAX_PENDING_CONNECTIONS:
            ((host, _),) = Counter(s.host for s in self._pending.values()).most_common(1)
            self._drop(next(c for c, s in self._pending.items() if s.host == host))

    def _drop(self, connection: socket.socket) -> None:
        self._pending.pop(connection).deadline.cancel()
        with contextlib.suppress(OSError):  # its transport sees the end, and closes it
            connection.shutdown(socket.SHUT_RDWR)
