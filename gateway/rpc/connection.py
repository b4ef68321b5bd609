"""A lasting connection of a caller's: its calls run side by side, and it can follow streams."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any

from csp.gateway.auth.tokens import TokenInfo
from csp.gateway.connections import Session
from csp.gateway.gateway import Gateway
from csp.gateway.rpc import dispatch, json_rpc
from csp.system.tasks import BackgroundTasks

_MAX_CALLS_AT_ONCE = 256  # further ones wait to be read


class RpcConnection:
    def __init__(
        self,
        gateway: Gateway,
        token_info: TokenInfo,
        send_all: Callable[[Iterable[bytes]], Awaitable[None]],
        hang_up: Callable[[], Coroutine[Any, Any, None]],
    ) -> None:
        self.token_info = token_info
        self._gateway = gateway
        self._send_all = send_all
        self._slots = asyncio.Semaphore(_MAX_CALLS_AT_ONCE)
        self._calls = BackgroundTasks()
        self._session = Session(token_info, self._notify, hang_up)
        gateway.connections.sessions.add(self._session)

    async def take(self, frame: bytes | str) -> None:
        """Start a call. Tasks start in order, so calls take effect in order and share a sync."""
        await self._slots.acquire()
        self._calls.start(self._respond(frame))

    def close(self) -> None:
        """Close it once the calls that have already arrived have taken effect."""
        self._session.stream("closing", self._close())

    async def _notify(self, method: str, each: list[bytes]) -> None:
        await self._send_all(json_rpc.notification(method, params) for params in each)

    async def _respond(self, frame: bytes | str) -> None:
        with contextlib.suppress(ConnectionError):
            if response := await dispatch.answer(self._gateway, self._session, frame):
                await self._send_all([response])
        self._slots.release()

    async def _close(self) -> None:
        await self._gateway.masking.mask()  # the one wait before a handler, so they queue here
        self._calls.cancel()
        self._gateway.connections.close(self._session)
