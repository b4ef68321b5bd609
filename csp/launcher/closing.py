"""Close a room, also while it is being opened, or while tmux or the room's processes hang.

The calls here are untyped, because the protocol's models would be half of the time of `csp down`.
"""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from csp.client import http_sync
from csp.launcher.tmux import KEEPER, PYTHON_FLAGS, Session
from csp.launcher.tmux_health import TmuxHangs
from csp.protocol.errors import CspError, Unreachable
from csp.storage import files
from csp.storage.home import RoomHome
from csp.system import liveness, processes

_LAUNCHER_SECONDS = 10.0  # for a launcher to give up. It may be suspended, and never do so
_REASON = "the room was closed"


class ClosedMeanwhile(CspError):
    def __init__(self, room: RoomHome) -> None:
        super().__init__(f"Room {room.name} was closed while this command waited for it.")


def close_room(room: RoomHome) -> bool:
    """End the room's run and its processes. Return whether there was anything to close."""
    room.check_is_here()
    if not room.path.is_dir():
        return False
    with _begun(room) as was_opening:
        was_open = was_opening or room.is_open()
        _resume_stopped(room)
        with contextlib.suppress(CspError, TimeoutError):  # there may be no run, or no gateway
            http_sync.call_once(room, "run.end", {"reason": _REASON}, timeout=2)
        with contextlib.suppress(CspError, TimeoutError):
            _pause_goals(room)
        try:
            if session := Session.find(room):
                was_open = True
                end_session(session)
        except TmuxHangs as cause:
            end_panes_without_tmux(room, cause)
        processes.end_trees(_gateways(room))  # one that was started with `csp gateway`
    return was_open


def _gateways(room: RoomHome) -> list[int]:
    """Return the pids of the room's gateways, from their liveness files or else by asking."""
    if pids := [w.pid for w in liveness.watched(room) if w.name == liveness.GATEWAY]:
        return pids
    with contextlib.suppress(Unreachable):
        return [http_sync.call_once(room, "room.status")["gateway_pid"]]
    return []


def _pause_goals(room: RoomHome) -> None:
    """Pause the open goals, which would otherwise take the end of their workers for a crash."""
    for goal in http_sync.call_once(room, "room.status", timeout=2)["goals"]:
        if goal["status"] in ("planning", "running"):
            wanted = {"id": goal["id"], "reason": _REASON}
            http_sync.call_once(room, "goal.pause", wanted, timeout=2)


@contextlib.contextmanager
def launching(room: RoomHome) -> Iterator[None]:
    """Wait for any closing to end, and keep other launchers out."""
    files.lock(_closing_lock(room)).close()
    with files.lock(_launcher_lock(room)):
        yield


@contextlib.contextmanager
def _begun(room: RoomHome) -> Iterator[bool]:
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


def _resume_stopped(room: RoomHome) -> None:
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
