"""The room's one driver: it has the room's records written, and tells those who listen."""

import asyncio
import contextlib
from collections.abc import Callable

from csp.gateway.journal.writer import JournalWriter
from csp.gateway.room.messages import holds
from csp.gateway.room.room import Room
from csp.gateway.room.runs import reconciler
from csp.protocol.records import Notice, Record
from csp.protocol.text import one_line
from csp.system.awake_clock import AwakeClock
from csp.system.change_signal import ChangeSignal


class Hub:
    """Ties a pure room to its journal and to the event loop."""

    def __init__(self, room: Room, journal: JournalWriter, clock: AwakeClock) -> None:
        self.room = room
        self.journal = journal
        self.changed = ChangeSignal()
        self.before_publish: list[Callable[[Room], None]] = []  # these may emit records
        self.listeners: list[Callable[[list[Record]], None]] = []  # given the new records, if any
        self._clock = clock
        self._alarm: asyncio.TimerHandle | None = None

    def publish(self) -> None:
        """Follow up a command: advance the runs, queue the records for the disk, and tell all."""
        for prepare in self.before_publish:
            prepare(self.room)
        reconciler.advance(self.room)
        holds.update(self.room)
        records = self.room.take_records()
        self.journal.append(records)
        self.room.evict_cached(self.journal.head)
        self._set_alarm()
        for listener in self.listeners:
            listener(records)
        self.changed.fire()

    def post_notice(self, text: str) -> None:
        self.room.emit(Notice(text=one_line(text, 500)))
        self.publish()

    async def synced(self) -> None:
        """Wait until all that the room knows is on disk. Nothing is shown before that."""
        if self.journal.head < self.room.state.seq:
            self.journal.check_space()
        await self.eventually_synced()

    async def eventually_synced(self) -> None:
        """Like `synced`, for work that no caller waits on: it waits while the disk is full."""
        await self.journal.synced(self.room.state.seq)

    async def readable(self) -> None:
        """Like `synced`, but a full disk is no error: no caller can have changed anything then."""
        if not self.journal.shortage():
            await self.synced()

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """Return whether the room came to meet it in time."""
        self.publish()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self.changed.upcoming().wait()
        return bool(condition())

    def _set_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        if pause := self._clock.pause_towards(self.room.next_event):
            self._alarm = asyncio.get_running_loop().call_later(pause, self.publish)
