"""A call that may take long. It has a connection of its own, so to cancel it ends it there too."""

import asyncio
import contextlib
import time
from typing import Any

from csp.client import http_sync
from csp.client.address import SILENCE_SECONDS, Address, keep_alive
from csp.storage.home import RoomHome


async def call(
    room: RoomHome, token: str, method: str, params: dict[str, Any], is_repeatable: bool
) -> Any:
    """Return the result, waiting out a restart of the gateway."""
    while True:
        address, reader, writer = await _connect(room)
        with contextlib.closing(writer):
            try:
                writer.write(
                    http_sync.request_for(address, "/rpc", token, http_sync.rpc(method, params))
                )
                return http_sync.body_of(await reader.read())["result"]
            except (OSError, ValueError):
                if not is_repeatable:
                    raise http_sync.cut_off(room) from None
        await asyncio.sleep(0.1)


async def _connect(room: RoomHome) -> tuple[Address, asyncio.StreamReader, asyncio.StreamWriter]:
    deadline = time.monotonic() + http_sync.RESTART_SECONDS
    while time.monotonic() < deadline:
        if not room.is_open():
            raise http_sync.RoomClosed(room)
        with contextlib.suppress(OSError):
            if address := Address.of(room):
                return address, *await asyncio.wait_for(_open(address), SILENCE_SECONDS)
        await asyncio.sleep(0.1)
    raise http_sync.unreachable(
        room, "it is out of reach" if room.is_elsewhere else "it is not running"
    )


async def _open(address: Address) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    if address.path:
        return await asyncio.open_unix_connection(address.path)
    reader, writer = await asyncio.open_connection(address.host, address.port, ssl=address.tls())
    keep_alive(writer.get_extra_info("socket"))
    return reader, writer
