"""End a room's process that hangs, so that whatever runs it starts it again.

Time is counted in the watchdog's own checks, and not by the clock. So when the whole machine sleeps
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

CHECK_SECONDS = 1.5
HANG_SECONDS = 9.0
_LEAST_WORK_SECONDS = 0.02  # of CPU between two checks. With less, a process is blocked

log = logging.getLogger(__name__)


class Sample(NamedTuple):
    """What one check has seen of a process."""

    sign: int
    cpu_seconds: float
    is_stopped: bool = False
    awaits_the_machine: bool = False  # the CPU or the disk


class Silence:
    """How long one process has given no sign of life, less the time it waited for the machine."""

    def __init__(self, first: Sample) -> None:
        self.seconds = 0.0
        self._last = first

    def note(self, sample: Sample) -> None:
        last = self._last
        self._last = sample
        work = sample.cpu_seconds - last.cpu_seconds
        if sample.sign != last.sign or not (sample.sign or sample.is_stopped):
            self.seconds = 0
        elif not sample.is_stopped and (sample.awaits_the_machine or work >= _LEAST_WORK_SECONDS):
            self.seconds += min(work, CHECK_SECONDS)
        else:
            self.seconds += CHECK_SECONDS


class Watchdog:
    def __init__(self, room: RoomHome) -> None:
        self._room = room
        self._silences: dict[psutil.Process, Silence] = {}

    def check(self, starting: Iterable[Watched] = ()) -> list[str]:
        """Call it every CHECK_SECONDS. Return the names of those that it has ended.

        `starting` are processes that may not have got as far as making themselves known.
        """
        known = self._silences
        self._silences = {}
        ended = []
        for watched in {w.pid: w for w in (*starting, *liveness.watched(self._room))}.values():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(watched.pid)
                sample = _sample_of(process, watched.sign)
                if silence := known.get(process):
                    silence.note(sample)
                silence = silence or Silence(sample)
                if silence.seconds < HANG_SECONDS:
                    self._silences[process] = silence
                else:
                    log.warning("%s (pid %s) hangs, and is killed", watched.name, watched.pid)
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
                yield f"{_in_words(name)} is stopped. Resume it with `kill -CONT {pid}`."


def _in_words(name: str) -> str:
    seat = name.removeprefix(liveness.SEAT)
    return f"The {name}" if seat == name else f"The sidecar of {seat}"


def _sample_of(process: psutil.Process, sign: int) -> Sample:
    with process.oneshot():
        status = process.status()
        times = process.cpu_times()
    # macOS calls every process that is not stopped "running".
    awaits_the_cpu = psutil.LINUX and status == psutil.STATUS_RUNNING
    return Sample(
        sign,
        times.user + times.system,
        is_stopped=status == psutil.STATUS_STOPPED,
        awaits_the_machine=awaits_the_cpu or status == psutil.STATUS_DISK_SLEEP,
    )
