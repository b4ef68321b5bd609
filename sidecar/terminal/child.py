"""The wrapped program's PTY: starting it, and what the kernel can tell about it."""

import contextlib
import fcntl
import os
import select
import signal
import struct
import sys
import termios
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ptyprocess import PtyProcess

from csp.sidecar.observation.cli_state import Tty
from csp.sidecar.terminal import user_terminal

if TYPE_CHECKING:
    import psutil

_TIOCGPTN = 0x80045430  # asks a PTY's master for its number


def spawn(command: list[str], environment: dict[str, str]) -> PtyProcess:
    """Start the program on a PTY that is set up like the user's. Call it before any thread runs."""
    settings = user_terminal.settings()

    def prepare() -> None:
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and exec keeps that
            signal.signal(number, signal.SIG_DFL)
        if settings:
            termios.tcsetattr(user_terminal.STDIN, termios.TCSANOW, settings)

    return PtyProcess.spawn(
        command, env=environment, dimensions=user_terminal.size(), preexec_fn=prepare
    )


def probe(child: PtyProcess) -> Tty:
    with contextlib.suppress(OSError, termios.error):
        line_buffered = bool(termios.tcgetattr(child.fd)[3] & termios.ICANON)
        runs_command = os.tcgetpgrp(child.fd) not in (0, child.pid)
        is_read = line_buffered and _is_read(child)
        return Tty(line_buffered, runs_command, is_read, child.pid if is_stopped(child) else None)
    return Tty()


def is_stopped(child: PtyProcess) -> bool:
    """Whether a signal has stopped it. On macOS, Python has `waitid` only from 3.13."""
    if not hasattr(os, "waitid"):
        return False
    with contextlib.suppress(ChildProcessError):
        return os.waitid(os.P_PID, child.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT) is not None
    return False


def has_unread_output(child: PtyProcess) -> bool:
    return bool(select.select([child.fd], [], [], 0)[0])


def wants_the_cpu(pid: int) -> bool:
    """Whether one of its threads runs, could run, or waits for a disk. Only Linux tells."""
    with contextlib.suppress(OSError):
        stats = (thread / "stat" for thread in Path(f"/proc/{pid}/task").iterdir())
        return any(stat.read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D") for stat in stats)
    return False


@contextlib.contextmanager
def open_terminal(child: PtyProcess) -> Iterator[int]:
    """Open the program's own end of the PTY. Raises OSError on any system but Linux."""
    if sys.platform != "linux":
        raise OSError("only Linux gives a PTY's number")
    (number,) = struct.unpack("I", fcntl.ioctl(child.fd, _TIOCGPTN, bytes(4)))
    descriptor = os.open(f"/dev/pts/{number}", os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _is_read(child: PtyProcess) -> bool:
    """Whether a process waits for input. Linux then turns away even a read of 0 bytes."""
    try:
        with open_terminal(child) as terminal:
            os.read(terminal, 0)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


class Descendants:
    """What a program has started. Once it has ended, nothing tells any more what was its own."""

    def __init__(self, child: PtyProcess) -> None:
        self._pid = child.pid
        self._noted: list[psutil.Process] = []

    def note(self) -> None:
        from csp.system import processes  # psutil is large, and most seats need it only at the end

        self._noted += processes.descendants_of(self._pid)

    def running(self) -> frozenset[int]:
        from csp.system import processes

        started = processes.descendants_of(self._pid)
        return frozenset(process.pid for process in started if processes.is_running(process))

    def end(self) -> None:
        if self._noted:
            from csp.system import processes

            processes.end_orphans(self._noted)
