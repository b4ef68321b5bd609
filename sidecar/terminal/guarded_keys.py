"""Type keys that the program gets only if it reads them before it draws anything.

A dialog can open between the last look at the screen and the program's next read. So its output is
stopped while the keys wait. A program that draws a dialog then blocks in that write, cannot read
the keys, and the sidecar takes them back out of the terminal.
"""

import contextlib
import fcntl
import os
import re
import select
import struct
import termios
import time
from collections.abc import Iterable
from pathlib import Path

from ptyprocess import PtyProcess

from csp.sidecar.terminal.child import has_unread_output, open_terminal

_MAX_BYTES = 1000  # a terminal's input queue takes them all at once
_INSIDE_A_CHARACTER = range(0x80, 0xC0)  # in UTF-8
_WAIT_SECONDS = 0.2
_POLL_SECONDS = 0.0005


def can_guard(child: PtyProcess, pids: Iterable[int]) -> bool:
    """Whether the program's writes would block, and not fail. Only Linux tells."""
    try:
        with open_terminal(child) as terminal:
            name = os.ttyname(terminal)
    except OSError:
        return False
    return not any(_is_non_blocking(pid, number, name) for pid in pids for number in (1, 2))


def split(keys: bytes) -> tuple[bytes, bytes]:
    """Return the keys to guard, and the rest. Many programs decode each read by itself."""
    end = _MAX_BYTES
    while end < len(keys) and keys[end] in _INSIDE_A_CHARACTER:
        end += 1
    return keys[:end], keys[end:]


def type_unless_it_draws(child: PtyProcess, keys: bytes) -> bool:
    """Return whether the program has got the keys. It gets all of them, or none."""
    with open_terminal(child) as terminal:
        termios.tcflow(terminal, termios.TCOOFF)
        try:
            if has_unread_output(child) or _unread_input(terminal):
                return False
            os.write(child.fd, keys)
            deadline = time.monotonic() + _WAIT_SECONDS
            while _unread_input(terminal) == len(keys):
                if time.monotonic() > deadline:
                    return not _take_back(child, terminal, keys)
                time.sleep(_POLL_SECONDS)
            return True
        finally:
            termios.tcflow(terminal, termios.TCOON)


def _unread_input(terminal: int) -> int:
    select.select([terminal], [], [], 0)  # Linux first moves what was written into the queue
    (count,) = struct.unpack("i", fcntl.ioctl(terminal, termios.FIONREAD, bytes(4)))
    return int(count)


def _take_back(child: PtyProcess, terminal: int, keys: bytes) -> bool:
    """Read the keys. If the program has just read some of them, it gets the others too."""
    with contextlib.suppress(BlockingIOError):
        unread = os.read(terminal, len(keys))
        if len(unread) == len(keys):
            return True
        os.write(child.fd, keys[len(keys) - len(unread) :])
    return False


def _is_non_blocking(pid: int, descriptor: int, terminal_name: str) -> bool:
    with contextlib.suppress(OSError):
        if os.readlink(f"/proc/{pid}/fd/{descriptor}") == terminal_name:
            info = Path(f"/proc/{pid}/fdinfo/{descriptor}").read_text()
            (flags,) = re.findall(r"(?m)^flags:\s*(\d+)", info)
            return bool(int(flags, 8) & os.O_NONBLOCK)
    return False
