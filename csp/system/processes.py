"""End a process with all that it started."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterable

import psutil

# A hang-up first, as if the terminal had closed. Sidecars give their CLI 3 seconds of that.
_STEPS = ((signal.SIGHUP, 5.0), (signal.SIGTERM, 2.0), (signal.SIGKILL, 2.0))


def has_children(pid: int) -> bool:
    with contextlib.suppress(psutil.Error):
        return bool(psutil.Process(pid).children())
    return False


def end_trees(pids: Iterable[int]) -> None:
    roots: list[psutil.Process] = []
    descendants: list[psutil.Process] = []
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            roots.append(psutil.Process(pid))
            descendants += descendants_of(pid)
    _end(roots, _STEPS)
    end_orphans(descendants)


def kill_tree(root: psutil.Process) -> None:
    """Kill a process that hangs. What it started gets a moment to store its work and end."""
    descendants = descendants_of(root.pid)
    root.kill()
    threading.Thread(target=_end, args=(descendants, _STEPS), daemon=True).start()


def descendants_of(pid: int) -> list[psutil.Process]:
    with contextlib.suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def end_orphans(processes: list[psutil.Process]) -> None:
    """End processes whose parent is gone. They get no SIGHUP, which they have had or cannot get."""
    newer = [new for old in processes if is_running(old) for new in descendants_of(old.pid)]
    _end(list({*processes, *newer}), _STEPS[1:])


def _end(processes: list[psutil.Process], steps: Iterable[tuple[signal.Signals, float]]) -> None:
    for number, seconds in steps:
        processes = [process for process in processes if is_running(process)]
        for process in processes:
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)  # psutil checks that the pid was not reused
        deadline = time.monotonic() + seconds
        while any(map(is_running, processes)) and time.monotonic() < deadline:
            time.sleep(0.02)  # they are not our children, so there is nothing to wait on


def is_running(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        alive = process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return alive and process.pid != os.getpid()
    return False
