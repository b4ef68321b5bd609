"""The near end of an SSH tunnel: a Unix socket that leads to the room's gateway.

ssh could forward to the port itself. But a gateway may come back on another, and while it is away
anyone may listen on its own, and would be sent the seat's token.
"""

import contextlib
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

from csp.client.address import Address
from csp.storage.home import RoomHome

_CHUNK = 64 * 1024


@contextlib.contextmanager
def to_the_gateway(room: RoomHome, path: Path) -> Iterator[None]:
    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        threading.Thread(target=_accept, args=(room, listener), daemon=True).start()
        yield


def _accept(room: RoomHome, listener: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while True:
            threading.Thread(target=_carry, args=(room, listener.accept()[0]), daemon=True).start()


def _carry(room: RoomHome, caller: socket.socket) -> None:
    with caller, contextlib.suppress(OSError):
        if address := Address.of(room):
            with address.connect() as gateway:
                gateway.settimeout(None)
                back = threading.Thread(target=_pour, args=(gateway, caller), daemon=True)
                back.start()
                _pour(caller, gateway)
                back.join()


def _pour(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(_CHUNK):
            sink.sendall(data)
    with contextlib.suppress(OSError):  # which also ends the other direction
        sink.shutdown(socket.SHUT_RDWR)
