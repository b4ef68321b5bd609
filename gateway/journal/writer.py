"""The append-only file. Records that arrive during one sync share the next: group commit."""

import asyncio
import contextlib
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from csp.gateway.journal.reader import JournalReader
from csp.gateway.journal.replay import HEADER, VERSION, Replayed, replay
from csp.gateway.state.room_state import Fold
from csp.protocol.errors import Code, Refused
from csp.protocol.records import Record
from csp.storage import files
from csp.system.change_signal import ChangeSignal

_SPACE_SECONDS = 0.5  # between checks of a full disk


class JournalWriter:
    """Queues records, writes and syncs them on a thread, and tells who waits for that."""

    def __init__(self, path: Path, reader: JournalReader) -> None:
        self.path = path
        self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        self.reader = reader
        self._pending: list[bytes] = []
        self._has_pending = asyncio.Event()
        self._progress = ChangeSignal()
        self._failure: str | None = None
        self._shortage = _shortage_at(path)

    @classmethod
    def open(cls, path: Path, folds: Iterable[type[Fold]] = ()) -> tuple["JournalWriter", Replayed]:
        """Create or replay the journal. A torn last line moves to a `.torn` file beside it."""
        if not path.exists():
            files.write_private(path, HEADER.decode())
        replayed = replay(path, folds)
        if replayed.torn:
            files.append_private(path.with_suffix(".torn"), replayed.torn + b"\n")
            os.truncate(path, replayed.reader.size)
        _upgrade_header(path)
        journal = cls(path, replayed.reader)
        journal._write(b"")  # a killed gateway may have written what it never synced
        return journal, replayed

    def close(self) -> None:
        os.close(self._descriptor)

    @property
    def head(self) -> int:
        """The last seq that is safely on disk."""
        return self.reader.head

    def shortage(self) -> str:
        """Say why nothing can be stored, if the disk has been full ever since this was opened.

        Meanwhile the room can be read, and what it records by itself waits in memory.
        """
        if self._shortage:
            self._shortage = _shortage_at(self.path)
        return self._shortage

    def check_space(self) -> None:
        if shortage := self.shortage():
            raise Refused(f"Nothing was stored: {shortage}.", Code.NOT_STORED)

    def append(self, records: list[Record]) -> None:
        self._pending += [record.model_dump_json().encode() + b"\n" for record in records]
        if self._pending:
            self._has_pending.set()

    async def synced(self, seq: int) -> None:
        while self.head < seq:
            if self._failure:
                raise Refused(self._failure, Code.NOT_STORED)
            await self._progress.upcoming().wait()

    async def keep_writing(self) -> str:
        """Write until the disk fails, and return the cause."""
        while True:
            await self._has_pending.wait()
            while self.shortage():  # noqa: ASYNC110  # no event reports free space
                await asyncio.sleep(_SPACE_SECONDS)
            self._has_pending.clear()
            lines, self._pending = self._pending, []
            try:
                await asyncio.to_thread(self._write, b"".join(lines))
            except OSError as error:
                with contextlib.suppress(OSError):
                    os.ftruncate(self._descriptor, self.reader.size)
                self._failure = f"Nothing was stored: cannot write {self.path}: {error.strerror}."
                self._progress.fire()
                return self._failure
            for line in lines:
                self.reader.note(line)
            self._progress.fire()

    def _write(self, data: bytes) -> None:
        while data:
            data = data[os.write(self._descriptor, data) :]
        if sys.platform == "darwin":  # it has no fdatasync
            files.sync_descriptor(self._descriptor)
        else:
            os.fdatasync(self._descriptor)


def _shortage_at(journal: Path) -> str:
    try:
        files.try_space(journal.parent, offset=journal.stat().st_size)
    except OSError as error:
        return f"cannot write {journal}: {error.strerror}"
    return ""


def _upgrade_header(path: Path) -> None:
    """Mark an older journal as this version's, so that an older CSP refuses what is added to it.

    One digit changes in place, so a crash leaves either version, and both can be read.
    """
    with path.open("r+b") as file:
        if older := re.search(rb'"version"\s*:\s*(1)\b', file.readline()):
            file.seek(older.start(1))
            file.write(b"%d" % VERSION)
