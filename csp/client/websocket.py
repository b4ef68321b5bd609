"""A WebSocket to the gateway that comes back by itself."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from typing import Any

import orjson
import structlog
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from csp.client.address import SILENCE_SECONDS, Address
from csp.protocol.errors import CspError, Refused, Unreachable
from csp.protocol.methods import Method, P, R
from csp.storage.home import RoomHome
from csp.system.backoff import backoff
from csp.system.tasks import first_finished

Listener = Callable[[str, Any], None]  # (method, params) of a notification

_GROWTH = 1.2  # a gateway is back in a second or two, and should not wait long for its clients
_SHUT_OUT_SECONDS = 2.0  # between looks for the token of a new invitation

log = structlog.get_logger()


class Connection:
    """One WebSocket, for as long as it lasts."""

    def __init__(self, socket: ClientConnection, listener: Listener) -> None:
        self._socket = socket
        self._listener = listener
        self._ids = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Any]] = {}

    async def call(self, method: Method[P, R], params: P) -> R:
        request_id = next(self._ids)
        arguments = orjson.Fragment(params.model_dump_json())
        request = {"jsonrpc": "2.0", "id": request_id, "method": method.name, "params": arguments}
        answer = self._pending[request_id] = asyncio.get_running_loop().create_future()
        try:
            await self._socket.send(orjson.dumps(request), text=True)
            response = await answer
        except ConnectionClosed:
            response = None
        finally:
            del self._pending[request_id]
        if response is None:
            raise Unreachable("The connection to the gateway was lost.")
        if error := response.get("error"):
            raise Refused(error["message"], error["code"])
        return method.result.model_validate(response["result"])

    async def listen(self) -> None:
        try:
            async for frame in self._socket:
                body = orjson.loads(frame)
                if "method" in body:
                    self._listener(body["method"], body["params"])
                elif (answer := self._pending.get(body["id"])) and not answer.done():
                    answer.set_result(body)
        finally:
            for answer in self._pending.values():
                if not answer.done():
                    answer.set_result(None)


async def stay_connected(
    room: RoomHome,
    token: Callable[[], Awaitable[str]],
    converse: Callable[[Connection], Awaitable[None]],
    listener: Listener,
    on_shut_out: Callable[[], None] = lambda: None,
) -> None:
    """Run `converse` on one connection after another, for ever. It is cancelled when one drops."""
    pauses, last_problem = backoff(growth=_GROWTH), ""
    void = None  # a token that a room elsewhere has refused, and so will never take again
    while True:
        started = asyncio.get_running_loop().time()
        try:
            if (given := await token()) == void:
                await asyncio.sleep(_SHUT_OUT_SECONDS)
                continue
            await _converse_once(room, given, converse, listener)
        except (CspError, OSError, WebSocketException) as error:
            if room.is_elsewhere and _is_of_the_token(error):
                void = given
                on_shut_out()
            if str(error) != last_problem:
                log.info("no connection", cause=(last_problem := str(error)))
        if asyncio.get_running_loop().time() - started > 2:  # it had worked, so hurry back
            pauses = backoff(growth=_GROWTH)
        await asyncio.sleep(next(pauses))


def _is_of_the_token(error: Exception) -> bool:
    return isinstance(error, InvalidStatus) and "WWW-Authenticate" in error.response.headers


async def _converse_once(
    room: RoomHome,
    token: str,
    converse: Callable[[Connection], Awaitable[None]],
    listener: Listener,
) -> None:
    address = Address.of(room)
    if not (address and token):  # a new room has its address a moment before its tokens
        raise Unreachable("The gateway is not running.")
    way: dict[str, Any] = {"unix": True, "path": address.path} if address.path else {}
    async with connect(
        address.url.replace("http", "ws", 1) + "/rpc",
        ssl=address.tls(),
        additional_headers={"Authorization": f"Bearer {token}"},
        proxy=None,
        compression=None,
        max_size=None,
        # The gateway pings. But when it gives up on a broken link, no word of that gets here.
        ping_interval=SILENCE_SECONDS if room.is_elsewhere else None,
        ping_timeout=2 * SILENCE_SECONDS,
        close_timeout=0.5,
        **way,
    ) as socket:
        connection = Connection(socket, listener)

        async def converse_then_idle() -> None:
            await converse(connection)
            await asyncio.Future()  # the listener goes on until the connection drops

        await first_finished(connection.listen(), converse_then_idle())
