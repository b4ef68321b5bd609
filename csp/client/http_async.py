"""Calls that can take long, for an event loop. Each is a call of `http_sync` in its own thread."""

import asyncio
import contextlib
import socket
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from csp.client import http_sync, retries
from csp.client.address import Address
from csp.protocol.errors import Unreachable
from csp.storage.home import RoomHome

# A few waiting calls would fill the event loop's own pool. A thread starts only when it is needed.
_THREADS = ThreadPoolExecutor(max_workers=1024)


async def call(room: RoomHome, method: str, params: dict[str, Any], token: str) -> Any:
    """Return the result. The call has its own connection, so a cancel ends it in the gateway."""
    rule = retries.Retries(room, method, params, retries.RESTART_SECONDS, is_long=True)
    while room.is_open():
        try:
            return await _attempt(room, http_sync.rpc(method, params), token)
        except Unreachable as error:
            rule.check(error)
        await asyncio.sleep(retries.PAUSE_SECONDS)
    raise retries.RoomClosed(room)


async def _attempt(room: RoomHome, request: dict[str, Any], token: str) -> Any:
    cause = "it is unreachable" if room.is_elsewhere else "it is not running"
    address = Address.of(room)
    if not (address and token):
        raise retries.unreachable(room, cause)
    ended: Future[None] = Future()

    def post() -> Any:
        with address.connect() as connection:
            ended.add_done_callback(lambda _: _hang_up(connection))
            return http_sync.exchange(
                connection, http_sync.request_for(address, "/rpc", token, request), timeout=None
            )

    try:
        return (await asyncio.wrap_future(_THREADS.submit(post)))["result"]
    except http_sync.NoAnswer as error:
        raise retries.cut_off(room) from error
    except OSError:
        raise retries.unreachable(room, cause) from None
    finally:
        ended.set_result(None)


def _hang_up(connection: socket.socket) -> None:
    """Wake the thread that uses the connection. A TLS socket's own method would turn TLS off."""
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)
