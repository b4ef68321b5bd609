"""One HTTP request, or one WebSocket, and what it is streamed."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from csp.gateway.auth.tokens import TokenInfo
from csp.system.tasks import start_task

Notify = Callable[[str, list[bytes]], Awaitable[None]]  # (method, the params of each, as JSON)


@dataclass(eq=False)
class Session:
    grant: TokenInfo
    notify: Notify | None = None
    hang_up: Callable[[], Coroutine[Any, Any, None]] | None = None
    streams: dict[str, "asyncio.Task[None]"] = field(default_factory=dict)

    def stream(self, name: str, feed: Coroutine[Any, Any, None]) -> None:
        if earlier := self.streams.get(name):
            earlier.cancel()
        self.streams[name] = start_task(feed)

    def say_goodbye(self) -> None:
        if self.hang_up and "goodbye" not in self.streams:
            self.stream("goodbye", self.hang_up())

    async def tell(self, method: str, params: list[bytes]) -> bool:
        """Return whether it still listens."""
        if self.grant.is_void:
            self.say_goodbye()  # or one that has expired would just hear nothing more
        if self.notify is None or self.grant.is_void:
            return False
        try:
            await self.notify(method, params)
        except ConnectionError:
            return False
        return True
