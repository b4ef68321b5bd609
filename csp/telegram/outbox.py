"""The only writer to one chat. Before each message it looks again for what matters most.

So an approval waits behind no backlog, and after an outage nothing is sent that has gone stale.
"""

import asyncio
import contextlib
from collections import deque

from csp.protocol.errors import CspError, Unreachable
from csp.storage.logs import log
from csp.system.backoff import backoff
from csp.telegram.api import BotApi, Rejected, Unavailable
from csp.telegram.cards import ApprovalCards
from csp.telegram.feed import Feed
from csp.telegram.room_client import RoomClient
from csp.telegram.sender import Sender
from csp.telegram.spans import Part
from csp.telegram.store import BotStore, Unpaired

_LONGEST_PAUSE = 30
_CLOCK_SECONDS = 60  # a timer stands still while the machine sleeps, and quiet hours can change
_FORBIDDEN = 403


class ChatOutbox:
    """Decides what one chat is sent next."""

    def __init__(self, api: BotApi, client: RoomClient, store: BotStore, user: int) -> None:
        self._client = client
        self._store = store
        self._user = user
        self._sender = Sender(api, store, user)
        self._cards = ApprovalCards(client, store, self._sender, user)
        self.feed = Feed(client, store, self._sender, user)
        self.sending = asyncio.Lock()  # held from a message until it is noted as sent
        self._answers: deque[tuple[Part, int | None]] = deque()
        self._news = asyncio.Event()

    def wake(self) -> None:
        self._news.set()

    def answer(self, parts: list[Part], reply_to: int | None = None) -> None:
        self._answers += [(part, reply_to) for part in parts]
        self.wake()

    async def run(self) -> None:
        """Return once the chat is unpaired."""
        pauses = backoff(0.5, _LONGEST_PAUSE)
        while True:
            await self._sender.wait_for_rate_limit()
            self._news.clear()
            try:
                async with self.sending:
                    has_sent = await self._send_one()
                if not has_sent:
                    await self._wait_for_news()
                pauses = backoff(0.5, _LONGEST_PAUSE)
            except Unpaired:
                return
            except CspError as error:
                log.warning("cannot send", cause=str(error))
                asked = error.retry_after if isinstance(error, Unavailable) else 0
                await asyncio.sleep(asked or next(pauses))

    async def _send_one(self) -> bool:
        if self._store.chat(self._user).has_blocked:
            return False
        try:
            if not self._client.is_connected:
                return await self._answer_one()
            return (
                await self._cards.update()
                or await self._answer_one()
                or await self.feed.advance()
                or await self.feed.warn()
                or await self.feed.report_loop_guard()
                or await self._cards.resurface()
            )
        except Unreachable:
            return await self._answer_one()
        except Rejected as error:
            if error.status != _FORBIDDEN:
                raise
        with self._store.edit_chat(self._user) as chat:
            chat.has_blocked = True
        return False

    async def _answer_one(self) -> bool:
        if not self._answers:
            return False
        part, reply_to = self._answers[0]
        await self._sender.send(part, reply_to=reply_to)
        self._answers.popleft()
        return True

    async def _wait_for_news(self) -> None:
        seconds = None
        if any(card.is_hushed for card in self._store.chat(self._user).cards):
            seconds = min(self._sender.quiet_seconds() or _CLOCK_SECONDS, _CLOCK_SECONDS)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._news.wait()
