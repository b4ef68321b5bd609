"""End a room's processes, also while it is being opened, or while tmux or they themselves hang."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from csp.launcher.tmux import KEEPER, PYTHON_FLAGS, Session
from csp.launcher.tmux_health import TmuxHangs
from csp.protocol.errors import CspError
from csp.storage import files
from csp.storage.home import RoomHome
from csp.system import liveness, processes

_LAUNCHER_SECONDS = 10.0  # for a launcher to give up. It may be suspended, and never do so


class ClosedMeanwhile(CspError):
    def __init__(self, room: RoomHome) -> None:
        super().__init__(f"Room {room.name} was closed while this command waited for it.")


@contextlib.contextmanager
def launching(room: RoomHome) -> Iterator[None]:
    """Wait for any closing to end, and keep other launchers out."""
    files.lock(_closing_lock(room)).close()
    with files.lock(_launcher_lock(room)):
        yield


@contextlib.contextmanager
def begun(room: RoomHome) -> Iterator[bool]:
    """Have any launcher give up, and keep new ones waiting. Yield whether one was at work."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # a full disk must not keep the room open
            held.enter_context(files.lock(_closing_lock(room)))
        was_launching = files.is_locked(_launcher_lock(room))
        deadline = time.monotonic() + _LAUNCHER_SECONDS
        while files.is_locked(_launcher_lock(room)) and time.monotonic() < deadline:
            time.sleep(0.02)
        yield was_launching


def is_under_way(room: RoomHome) -> bool:
    return files.is_locked(_closing_lock(room))


def resume_stopped(room: RoomHome) -> None:
    """Let any stopped process go on, so that it can store what it has and end in good order."""
    for watched in liveness.watched(room):
        with contextlib.suppress(OSError):
            os.kill(watched.pid, signal.SIGCONT)


def end_session(session: Session) -> None:
    live = session.panes()
    # The gateway goes last, so that it can journal what the sidecars say as they leave.
    processes.end_trees(pane.pid for pane in live if pane.purpose != KEEPER)
    processes.end_trees(pane.pid for pane in live if pane.purpose == KEEPER)
    session.close()


def end_panes_without_tmux(room: RoomHome, cause: TmuxHangs) -> None:
    """End the panes' processes while tmux hangs. It closes the session once it goes on."""
    keepers = {w.pid for w in liveness.watched(room) if w.name == liveness.KEEPER}
    supervisors = _pane_supervisors(room)
    last = [h for h in supervisors if keepers & {p.pid for p in processes.descendants_of(h)}]
    processes.end_trees(pid for pid in supervisors if pid not in last)
    processes.end_trees(last)
    with contextlib.suppress(OSError):  # this may be a terminal of that very session
        advice = "If the room's session is still there afterwards, run `csp down` again."
        print(f"csp: The room's programs have stopped. {cause} {advice}", file=sys.stderr)


def _pane_supervisors(room: RoomHome) -> list[int]:
    """Return the pid of each pane's first process, whose last argument is in the room's folder.

    The script's name is not compared, since an earlier release may have opened the room.
    """
    return [
        process.pid
        for process in psutil.process_iter(["cmdline"])
        if (command := process.info["cmdline"] or [])[-4:-2] == PYTHON_FLAGS
        and Path(command[-1]).parent == room.path / "launch"
    ]


def _closing_lock(room: RoomHome) -> Path:
    return room.path / "closing.lock"


def _launcher_lock(room: RoomHome) -> Path:
    return room.path / "launcher.lock"
