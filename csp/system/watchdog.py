"""End a room's process that hangs, so that whatever runs it starts it again.

Time is counted in the watchdog's own looks, and not by the clock. So when the whole machine sleeps
or is frozen, nobody is late. A process that waits for a busy machine is charged only the CPU time
that it has had.
"""

import contextlib
import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import psutil

from csp.storage.home import RoomHome
from csp.system import liveness, processes
from csp.system.liveness import Watched

LOOK_SECONDS = 1.5
HANG_SECONDS = 9.0
_LEAST_WORK_SECONDS = 0.02  # of CPU between two looks. With less, a process is blocked

log = logging.getLogger(__name__)


class Look(NamedTuple):
    sign: int
    cpu_seconds: float
    is_stopped: bool = False
    awaits_the_machine: bool = False  # the CPU or the disk


class Silence:
    """For how long one process has given no sign of life, by its own fault."""

    def __init__(self, first: Look) -> None:
        self.seconds = 0.0
        self._last = first

    def note(self, look: Look) -> None:
        last, self._last = self._last, look
        work = look.cpu_seconds - last.cpu_seconds
        if look.sign != last.sign or not (look.sign or look.is_stopped):
            self.seconds = 0
        elif not look.is_stopped and (look.awaits_the_machine or work >= _LEAST_WORK_SECONDS):
            self.seconds += min(work, LOOK_SECONDS)
        else:
            self.seconds += LOOK_SECONDS


class Watchdog:
    def __init__(self, room: RoomHome) -> None:
        self._room = room
        self._silences: dict[psutil.Process, Silence] = {}

    def look(self, starting: Iterable[Watched] = ()) -> list[str]:
        """Call it every LOOK_SECONDS. Return the names of those that it has ended.

        `starting` are processes that may not have got as far as making themselves known.
        """
        known, self._silences = self._silences, {}
        ended = []
        for watched in {w.pid: w for w in (*starting, *liveness.watched(self._room))}.values():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(watched.pid)
                look = _look_at(process, watched.sign)
                if silence := known.get(process):
                    silence.note(look)
                silence = silence or Silence(look)
                if silence.seconds < HANG_SECONDS:
                    self._silences[process] = silence
                else:
                    log.warning("%s (pid %s) hangs, and is ended", watched.name, watched.pid)
                    processes.kill_tree(process)
                    ended.append(watched.name)
        return ended


def notice_of(name: str) -> str:
    """Return what the room is told of a process that was ended."""
    return f"{_in_words(name)} hung, and was restarted."


def stopped_now(room: RoomHome) -> Iterator[str]:
    """Yield a sentence for each of the room's processes that a signal has stopped."""
    for name, pid, _ in liveness.watched(room):
        with contextlib.suppress(psutil.Error):
            if psutil.Process(pid).status() == psutil.STATUS_STOPPED:
                yield f"{_in_words(name)} is stopped. `kill -CONT {pid}` lets it go on."


def _in_words(name: str) -> str:
    seat = name.removeprefix(liveness.SEAT)
    return f"The {name}" if seat == name else f"The sidecar of {seat}"


def _look_at(process: psutil.Process, sign: int) -> Look:
    with process.oneshot():
        status, times = process.status(), process.cpu_times()
    # macOS calls every process that is not stopped "running".
    awaits_the_cpu = psutil.LINUX and status == psutil.STATUS_RUNNING
    return Look(
        sign,
        times.user + times.system,
        is_stopped=status == psutil.STATUS_STOPPED,
        awaits_the_machine=awaits_the_cpu or status == psutil.STATUS_DISK_SLEEP,
    )
