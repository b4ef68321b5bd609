"""Learn from Linux which files any process opens or runs. It does not say which process."""

import ctypes
import os
import select
import struct
import threading
from collections.abc import Iterable
from pathlib import Path

_IN_OPEN, _IN_Q_OVERFLOW = 0x20, 0x4000
_EVENT = struct.Struct("iIII")  # the watch, the mask, a cookie, and the length of the name
_QUEUE_BYTES = 16384 * (_EVENT.size + 256)  # so one read empties a queue of the usual length


class OpenWatch:
    """A watch on a folder reports that folder and its entries. Raises OSError at a limit."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._opened: set[Path] = set()
        self._paths: dict[int, Path] = {}
        self._has_overflowed, self._is_over = False, False
        libc = ctypes.CDLL(None, use_errno=True)
        self._events = os.fdopen(_checked(libc.inotify_init1(os.O_CLOEXEC)), "rb", buffering=0)
        for path in paths:
            try:
                watch = libc.inotify_add_watch(self._events.fileno(), bytes(path), _IN_OPEN)
                self._paths[_checked(watch)] = path
            except (FileNotFoundError, PermissionError):
                continue  # no check can read it either
            except OSError:
                self._events.close()
                raise
        self._reader = threading.Thread(target=self._read, daemon=True)  # the queue is short
        self._reader.start()

    def close(self) -> set[Path] | None:
        """Return what was opened, or None if the kernel has dropped events."""
        self._is_over = True
        self._reader.join()
        return None if self._has_overflowed else self._opened

    def _read(self) -> None:
        waiting = select.poll()
        waiting.register(self._events, select.POLLIN)
        with self._events:
            while not self._is_over:
                if waiting.poll(20):
                    self._note(self._events.read(_QUEUE_BYTES))
            if waiting.poll(0):
                self._note(self._events.read(_QUEUE_BYTES))

    def _note(self, data: bytes) -> None:
        end = 0
        while end < len(data):
            watch, mask, _, length = _EVENT.unpack_from(data, end)
            end += _EVENT.size + length
            self._has_overflowed |= bool(mask & _IN_Q_OVERFLOW)
            if mask & _IN_OPEN:
                name = os.fsdecode(data[end - length : end].rstrip(b"\0"))
                self._opened.add(self._paths[watch] / name)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
