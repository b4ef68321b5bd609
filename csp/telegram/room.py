"""The bot's line to the gateway. It says only that there is news: each chat reads for itself."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any

from csp.client import http_sync, websocket
from csp.protocol import methods
from csp.protocol.errors import Unreachable
from csp.protocol.limits import MAX_PAGE
from csp.protocol.methods import Method, P, R
from csp.protocol.model import PageRequest
from csp.protocol.timeline import TimelineItem
from csp.protocol.views import After, Watch
from csp.storage.home import RoomHome

_PATIENCE_SECONDS = 3 * http_sync.RESTART_SECONDS


class Room:
    def __init__(self, home: RoomHome, on_news: Callable[[], None]) -> None:
        self.home, self._on_news = home, on_news
        self._connection: websocket.Connection | None = None
        self._ready = asyncio.Event()
        self._approvals: list[str] = []
        self.is_guarded: bool | None = None  # whether the loop guard holds anything

    @property
    def is_connected(self) -> bool:
        return self._connection is not None

    async def run(self) -> None:
        token = self.home.token
        await websocket.stay_connected(
            self.home, lambda: asyncio.to_thread(token), self._use, self._hear
        )

    async def call(self, method: Method[P, R], params: P) -> R:
        """Wait out a restart of the gateway. Only a key makes it safe to try a second time."""
        try:
            return await (await self._connected()).call(method, params)
        except Unreachable:
            if not getattr(params, "key", None):
                raise
        return await self.read(method, params)

    async def read(self, method: Method[P, R], params: P) -> R:
        """For a call that can be repeated."""
        while True:
            connection = await self._connected()
            with contextlib.suppress(Unreachable):
                return await connection.call(method, params)
            await asyncio.sleep(0.1)

    async def head(self) -> int:
        return (await self.read(methods.LIST_TIMELINE, PageRequest(limit=0))).head

    async def items(self, after: int) -> AsyncIterator[TimelineItem]:
        while True:
            span = PageRequest(after=after, oldest=True, limit=MAX_PAGE)
            page = await self.read(methods.LIST_TIMELINE, span)
            for item in page.items:
                yield item
            if not page.more:
                return
            after = page.items[-1].seq

    async def _connected(self) -> websocket.Connection:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):  # 3.11's wait_for can swallow a cancel
                await self._ready.wait()
        if self._connection is None:
            raise Unreachable(
                f"The gateway of room {self.home.name} does not answer. Try `csp doctor`."
            )
        return self._connection

    async def _use(self, connection: websocket.Connection) -> None:
        try:
            head = await connection.call(methods.WATCH, Watch())
            await connection.call(methods.FOLLOW, After(after=head.seq))
            self._connection = connection
            self._ready.set()
            self._on_news()
            await asyncio.Future()
        finally:
            self._ready.clear()
            self._connection = None

    def _hear(self, method: str, params: Any) -> None:
        if method == "status":
            now = params["approvals"], bool(params["guarded"])
            if now == (self._approvals, self.is_guarded):
                return
            self._approvals, self.is_guarded = now
        self._on_news()
