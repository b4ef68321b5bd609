"""Tell a shell's pipeline, whose input is worth waiting for, from a pipe that nobody writes to."""

import contextlib
import os
import stat
import sys

import psutil


def is_fed_by_a_command() -> bool:
    """Whether stdin is the output of another command, as in `a | csp` or `a | timeout 9 csp`."""
    stdin = os.fstat(0)
    if not stat.S_ISFIFO(stdin.st_mode):
        return False
    if sys.platform == "linux":
        callers = {process.pid for process in psutil.Process().parents()}
        return any(_writes_to(stdin, pid) for pid in psutil.pids() if pid not in callers)
    # At a prompt, a shell gives each pipeline a process group, named after its first command.
    return os.getpgrp() not in (os.getpid(), os.getpgid(os.getppid()))


def _writes_to(pipe: os.stat_result, pid: int) -> bool:
    with contextlib.suppress(OSError):  # it has ended, or is another user's
        return os.path.samestat(pipe, os.stat(f"/proc/{pid}/fd/1"))
    return False
