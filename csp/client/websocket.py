"""A WebSocket to the gateway that comes back by itself."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any

import orjson
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from csp.client import retries
from csp.client.address import SILENCE_SECONDS, Address
from csp.protocol.errors import CspError, Refused, Unreachable
from csp.storage.home import RoomHome
from csp.storage.logs import log
from csp.system.backoff import backoff
from csp.system.tasks import first_finished

if TYPE_CHECKING:  # the room's supervisor never loads the models
    from csp.protocol.methods import Method, P, R

ConnectionUser = Callable[["Connection"], Coroutine[Any, Any, None]]
Listener = Callable[[str, Any], None]  # (method, params) of a notification

_GROWTH = 1.2  # a gateway is back in a second or two, and should not wait long for its clients
_REFUSED_SECONDS = 2.0  # between looks for the token of a new invitation


class Connection:
    """One WebSocket, for as long as it lasts."""

    def __init__(self, socket: ClientConnection, listener: Listener) -> None:
        self._socket = socket
        self._listener = listener
        self._ids = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Any]] = {}

    async def call(self, method: Method[P, R], params: P) -> R:
        arguments = orjson.Fragment(params.model_dump_json())
        return method.result.model_validate(await self.call_untyped(method.name, arguments))

    async def call_untyped(self, method: str, params: object) -> Any:
        request_id = next(self._ids)
        request = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        answer = self._pending[request_id] = asyncio.get_running_loop().create_future()
        try:
            await self._socket.send(orjson.dumps(request), text=True)
            response = await answer
        except ConnectionClosed:
            response = None
        finally:
            del self._pending[request_id]
        if response is None:
            raise retries.CutOff("The connection to the gateway was lost.")
        if error := response.get("error"):
            raise Refused(error["message"], error["code"])
        return response["result"]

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


class WebSocketClient:
    """Calls and streams with this user's token, on a connection that comes back by itself.

    A subclass starts its streams in `on_connected`, and is told of them in `on_notification`.
    """

    restart_seconds = retries.RESTART_SECONDS

    def __init__(self, room: RoomHome) -> None:
        self.room = room
        self._connection: Connection | None = None
        self._connected = asyncio.Event()

    @property
    def is_connected(self) -> bool:
        return self._connection is not None

    async def run(self) -> None:
        await stay_connected(
            self.room,
            lambda: asyncio.to_thread(self.room.token),
            self._use,
            self.on_notification,
            self.on_token_refused,
        )

    async def call(self, method: Method[P, R], params: P) -> R:
        """Return the result, waiting out a restart of the gateway."""
        rule = retries.Retries(
            self.room, method.name, vars(params), self.restart_seconds, is_long=True
        )
        while True:
            connection = await self.connected()
            try:
                return await connection.call(method, params)
            except retries.CutOff as error:
                rule.check(error)
            await asyncio.sleep(retries.PAUSE_SECONDS)

    async def connected(self) -> Connection:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self.restart_seconds):  # 3.11's wait_for can lose a cancel
                await self._connected.wait()
        if self._connection is None:
            raise Unreachable(
                f"The gateway of room {self.room.name} does not answer. Try `csp doctor`."
            )
        return self._connection

    async def on_connected(self, connection: Connection) -> None:
        """Runs on each new connection, and is cancelled if that drops."""

    def on_disconnected(self) -> None:
        pass

    def on_notification(self, method: str, params: Any) -> None:
        pass

    def on_token_refused(self) -> None:
        """Called when a room on another machine no longer knows the token."""

    async def _use(self, connection: Connection) -> None:
        self._connection = connection
        self._connected.set()
        try:
            await self.on_connected(connection)
            await asyncio.Future()
        finally:
            self._connected.clear()
            self._connection = None
            self.on_disconnected()


async def stay_connected(
    room: RoomHome,
    token: Callable[[], Awaitable[str]],
    use: ConnectionUser,
    listener: Listener,
    on_token_refused: Callable[[], None] = lambda: None,
) -> None:
    """Run `use` on one connection after another, for ever. Each ends with the other."""
    pauses = backoff(growth=_GROWTH)
    last_problem = ""
    refused_token = None  # a token that a room elsewhere has refused, and so will never take again
    while True:
        started = asyncio.get_running_loop().time()
        try:
            given = await token()
            if given == refused_token:
                await asyncio.sleep(_REFUSED_SECONDS)
                continue
            await _use_one_connection(room, given, use, listener)
        except (CspError, OSError, WebSocketException) as error:
            if room.is_elsewhere and _is_auth_failure(error):
                refused_token = given
                on_token_refused()
            if str(error) != last_problem:
                last_problem = str(error)
                log.info("no connection", cause=last_problem)
        if asyncio.get_running_loop().time() - started > 2:  # it had worked, so hurry back
            pauses = backoff(growth=_GROWTH)
        await asyncio.sleep(next(pauses))


def _is_auth_failure(error: Exception) -> bool:
    return isinstance(error, InvalidStatus) and "WWW-Authenticate" in error.response.headers


async def _use_one_connection(
    room: RoomHome, token: str, use: ConnectionUser, listener: Listener
) -> None:
    address = Address.of(room)
    if not (address and token):  # a new room has its address a moment before its tokens
        raise Unreachable("The gateway is not running.")
    target: dict[str, Any] = {"unix": True, "path": address.path} if address.path else {}
    async with connect(
        address.url.replace("http", "ws", 1) + "/rpc",
        ssl=address.tls(),
        additional_headers={"Authorization": f"Bearer {token}"},
        proxy=None,
        compression=None,
        max_size=None,
        # The gateway pings. But when it gives up on a broken link, this side is not told.
        ping_interval=SILENCE_SECONDS if room.is_elsewhere else None,
        ping_timeout=2 * SILENCE_SECONDS,
        close_timeout=0.5,
        **target,
    ) as socket:
        connection = Connection(socket, listener)
        await first_finished(connection.listen(), use(connection))
