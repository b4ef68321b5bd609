"""The screen where there is no tmux to ask: a process of our own emulates it.

A thread will not do. pyte would hold the interpreter's lock, and each read and write of the
relay would wait milliseconds for it.
"""

import contextlib
import pickle
import subprocess
import sys
import threading
from collections import deque

from csp.protocol.errors import CspError
from csp.sidecar.screen import View

_WORKER = (sys.executable, "-P", "-m", __name__)
_MAX_BACKLOG_BYTES = 512 * 1024


class EmulatedScreen:
    """Emulates only when looked at, and drops the oldest of a flood that came in between."""

    def __init__(self) -> None:
        self._backlog: deque[bytes] = deque()
        self._backlog_bytes = 0
        self._lock = threading.Lock()  # `look` runs on another thread than `feed`
        self._worker: subprocess.Popen[bytes] | None = None

    def feed(self, output: bytes) -> None:
        with self._lock:
            self._backlog.append(output)
            self._backlog_bytes += len(output)
            while self._backlog_bytes - len(self._backlog[0]) >= _MAX_BACKLOG_BYTES:
                self._backlog_bytes -= len(self._backlog.popleft())

    def look(self, size: tuple[int, int]) -> View:
        worker = self._worker = self._worker or _start_worker()
        assert worker.stdin
        assert worker.stdout
        with self._lock:
            backlog = self._backlog
            self._backlog = deque()
            self._backlog_bytes = 0
        try:
            pickle.dump((size, b"".join(backlog)), worker.stdin)
            worker.stdin.flush()
            view: View = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.close()  # the next look starts another, from a blank screen
            raise CspError("its screen's emulator has stopped") from error
        return view

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            with contextlib.suppress(OSError), worker:
                worker.kill()


def _start_worker() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        _WORKER,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # never onto the CLI's screen
        start_new_session=True,  # out of reach of the terminal's signals
    )


def _emulate() -> None:
    """Be that process: take sizes and output, and give views, until the input ends."""
    from csp.sidecar.screen.emulator import Emulator  # the sidecar itself does not load pyte

    emulator = None
    with contextlib.suppress(EOFError):
        while True:
            size, output = pickle.load(sys.stdin.buffer)
            emulator = emulator or Emulator(size)
            emulator.resize(size)
            emulator.write(output)
            pickle.dump(emulator.view(), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _emulate()
