"""The bot's connection to the gateway. It only signals news: each chat reads for itself."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from csp.client import retries, websocket
from csp.protocol import methods
from csp.protocol.limits import MAX_PAGE
from csp.protocol.model import PageRequest
from csp.protocol.rooms import After, Watch
from csp.protocol.timeline import TimelineItem
from csp.storage.home import RoomHome


class RoomClient(websocket.WebSocketClient):
    """Reads the timeline, and calls `on_news` when there may be more to send."""

    restart_seconds = 3 * retries.RESTART_SECONDS

    def __init__(self, room: RoomHome, on_news: Callable[[], None]) -> None:
        super().__init__(room)
        self._on_news = on_news
        self._approvals: list[str] = []
        self.is_guarded: bool | None = None  # whether the loop guard holds anything

    async def head(self) -> int:
        return (await self.call(methods.LIST_TIMELINE, PageRequest(limit=0))).head

    async def items(self, after: int) -> AsyncIterator[TimelineItem]:
        while True:
            span = PageRequest(after=after, oldest=True, limit=MAX_PAGE)
            page = await self.call(methods.LIST_TIMELINE, span)
            for item in page.items:
                yield item
            if not page.more:
                return
            after = page.items[-1].seq

    async def on_connected(self, connection: websocket.Connection) -> None:
        head = await connection.call(methods.WATCH, Watch())
        await connection.call(methods.FOLLOW, After(after=head.seq))
        self._on_news()

    def on_notification(self, method: str, params: Any) -> None:
        if method == "status":
            now = params["approvals"], bool(params["guarded"])
            if now == (self._approvals, self.is_guarded):
                return
            self._approvals, self.is_guarded = now
        self._on_news()
