"""The user's terminal, which may also be a pipe or a file."""

import contextlib
import os
import termios
import tty
from collections.abc import Iterator
from typing import Any

STDIN, STDOUT = 0, 1

_CURSOR_VISIBLE = 25
# The alternate screen, the mouse, focus reports, bracketed paste and synchronised output.
_LEFT_ON = (1049, 1000, 1002, 1003, 1006, 1004, 2004, 2026)


def size() -> tuple[int, int]:
    """Return (rows, columns)."""
    for descriptor in (STDOUT, STDIN):
        with contextlib.suppress(OSError):
            columns, rows = os.get_terminal_size(descriptor)
            if rows and columns:
                return rows, columns
    return 24, 80


def settings() -> list[Any] | None:
    return termios.tcgetattr(STDIN) if os.isatty(STDIN) else None


@contextlib.contextmanager
def raw() -> Iterator[None]:
    """Make the terminal raw and non-blocking, and put it back whatever happens."""
    saved = settings()
    blocking = {descriptor: os.get_blocking(descriptor) for descriptor in (STDIN, STDOUT)}
    try:
        if saved:
            tty.setraw(STDIN, termios.TCSADRAIN)  # flushing would lose what was typed ahead
        for descriptor in blocking:
            os.set_blocking(descriptor, False)
        yield
    finally:
        for descriptor, was_blocking in blocking.items():
            os.set_blocking(descriptor, was_blocking)
        if saved:
            with contextlib.suppress(termios.error):  # it has hung up
                termios.tcsetattr(STDIN, termios.TCSADRAIN, saved)


def undo_modes(modes: dict[int, bool]) -> None:
    """Clean up after a program that was killed before it could."""
    undo = "".join(f"\x1b[?{mode}l" for mode in _LEFT_ON if modes.get(mode))
    if modes.get(_CURSOR_VISIBLE) is False:
        undo += "\x1b[?25h"
    if undo and os.isatty(STDOUT):
        with contextlib.suppress(OSError):
            os.write(STDOUT, f"{undo}\x1b[<u\x1b[>4m\x1b[0m".encode())
