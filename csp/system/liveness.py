"""How a room's processes show that they have not hung, and how the room is told if one has.

A process holds a lock on `alive/NAME.PID` in the room's folder, and its event loop sets that
file's time every few seconds. While the time is 0 no sign is due, as during a slow start.
`csp.system.watchdog` reads these files.
"""

import contextlib
import os
import time
from collections.abc import Callable
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from csp.storage import files
from csp.storage.home import RoomHome

GATEWAY = "gateway"
KEEPER = "keeper"
CHAT = "chat"
SEAT = "seat-"  # and its id
SIGN_SECONDS = 3.0


class Watched(NamedTuple):
    name: str
    pid: int
    sign: int  # it changes with each sign of life, and is 0 while none is due


class SignOfLife:
    """Has this process watched for as long as the object is open."""

    def __init__(self, room: RoomHome, name: str) -> None:
        self._path = _folder(room) / f"{name}.{os.getpid()}"
        self._lock: FileIO | None = None

    def __enter__(self) -> "SignOfLife":
        with contextlib.suppress(OSError):  # on a full disk, it is better run unwatched than not
            self._lock = files.lock(self._path)
        self._set_time((0, 0))
        return self

    def __exit__(self, *_: object) -> None:
        if self._lock:
            with contextlib.suppress(OSError):
                self._path.unlink()
            self._lock.close()

    async def keep_giving(self, each_time: Callable[[], None] = lambda: None) -> None:
        """Give signs until cancelled. `each_time` shares their timer, to save wake-ups."""
        import asyncio  # the commands that only read the signs have no other use for it

        try:
            while True:
                self._set_time(None)
                each_time()
                await asyncio.sleep(SIGN_SECONDS)
        finally:
            self._set_time((0, 0))

    def _set_time(self, times: tuple[int, int] | None) -> None:
        with contextlib.suppress(OSError):
            os.utime(self._path, times)


def watched(room: RoomHome) -> list[Watched]:
    """Return the processes that run now. The lock proves that a pid has not been reused."""
    found = []
    for path in _folder(room).glob("*.*"):
        name, _, pid = path.name.rpartition(".")
        with contextlib.suppress(OSError, ValueError):
            if files.is_locked(path):
                found.append(Watched(name, int(pid), path.stat().st_mtime_ns))
            elif path.stat().st_ctime < time.time() - 60:  # a new one is about to be locked
                path.unlink()
    return found


def queue_notice(room: RoomHome, text: str) -> None:
    """Have the gateway post a notice. It is left in a file, since the gateway may be down."""
    with contextlib.suppress(OSError):
        files.write_private(room.path / "notices" / str(time.time_ns()), text)


def take_notices(room: RoomHome) -> list[str]:
    notices = []
    for path in sorted(room.path.glob("notices/[0-9]*")):
        with contextlib.suppress(OSError):
            text = files.read_if_present(path)
            path.unlink()
            notices += [text] if text else []
    return notices


def _folder(room: RoomHome) -> Path:
    return room.path / "alive"
