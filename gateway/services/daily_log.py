"""Write the daily log of decisions and results, from the journal and with no model."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from csp.gateway.hub import Hub
from csp.gateway.room.room import Room
from csp.git.runner import Git
from csp.memory.store import MemoryStore
from csp.protocol.approvals import PAST
from csp.protocol.errors import CspError
from csp.protocol.names import SYSTEM
from csp.protocol.records import ApprovalRequested, ApprovalSettled, Record, RunEnded
from csp.protocol.text import one_line
from csp.storage import files
from csp.storage.home import RoomHome
from csp.system.tasks import start_task

_TITLE_CHARS = 200
RESULT_CHARS = 600


class DailyLog:
    """Writes the entries. It stores how far it is, so none is lost or written again."""

    def __init__(self, home: RoomHome, hub: Hub, memory: MemoryStore) -> None:
        self.describers: dict[type, Callable[[Room, Any], str]] = {}  # for extensions' records
        self._hub = hub
        self._room = room = hub.room
        self._name = home.name
        self._memory = memory
        self._position_file = home.path / "logged"
        written = files.read_if_present(self._position_file) or ""
        self._written = min(int(written), room.state.seq) if written.isdecimal() else 0
        self._has_failed = False  # then its position is not stored, and the next start tries again
        self._writing: asyncio.Task[None] | None = None
        with contextlib.suppress(CspError, OSError, RuntimeError):  # the next entry reports it
            if memory.log_files():
                memory.hide_log_from_git()

    def follow(self, _: list[Record]) -> None:
        outcomes = self._room.state.daily_log
        if outcomes.last > self._written and (self._writing is None or self._writing.done()):
            self._writing = start_task(self._write())

    async def _write(self) -> None:
        while due := self._room.state.daily_log.after(self._written):
            self._written = due[-1][0]
            try:
                await self._hub.journal.synced(self._written)
                for seq, asked in due if self._room.settings.memory.log else []:
                    question = self._room.record(asked) if asked else None
                    await self._log(self._room.record(seq), question)
                if not self._has_failed:
                    files.write_private(self._position_file, str(self._written))
            except (CspError, OSError, RuntimeError) as error:
                self._has_failed = True
                self._hub.post_notice(f"The daily log cannot be written: {error}")

    async def _log(self, record: Record, asked: Record | None) -> None:
        describe = self.describers.get(type(record))
        room = self._room
        entry = (SYSTEM, describe(room, record)) if describe else _entry(room, record, asked)
        if entry:
            moment = record.moment.astimezone()
            source = f"{moment:%H:%M}, room {self._name} #{record.seq}"
            name = await asyncio.to_thread(self._untracked_name, f"{moment:%Y-%m-%d}")
            self._memory.log(name, entry[1], entry[0], source)

    def _untracked_name(self, day: str) -> str:
        """Name the day's log file. If the user has added that file to git, name one beside it."""
        git = Git(str(self._memory.log_folder))
        with contextlib.suppress(CspError):  # without git, nothing is tracked
            if git.ask("ls-files", "--", f"{day}.md"):
                return f"{day}.local"
        return day


def _entry(room: Room, record: Record, asked: Record | None) -> tuple[str, str] | None:
    """Return its author and its words."""
    match record, asked:
        case RunEnded(), _:
            setup = room.state.runs.get(record.run).started.setup
            said = record.winner.content if record.winner else record.result
            if room.policy(record.run).is_supervised or not said:
                return None
            topic = f' on "{one_line(setup.topic, _TITLE_CHARS)}"' if setup.topic else ""
            how = f"won by {record.winner.seat}" if record.winner else record.status
            heading = f"{setup.mode}{topic}, {how.replace('_', ' ')}"
            return SYSTEM, f"{heading}: {one_line(said, RESULT_CHARS)}"
        case ApprovalSettled(), ApprovalRequested(request=request):
            question = one_line(request.summary, _TITLE_CHARS)
            words = one_line(record.text, RESULT_CHARS)
            return record.by or SYSTEM, f'"{question}" was {PAST[record.outcome]}. {words}'
    return None
