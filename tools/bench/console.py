"""A program on a PTY that is read in the caller's own thread, which keeps timings sharp."""

import contextlib
import fcntl
import os
import select
import struct
import termios
import time

from tests.support.sandbox import PATIENCE

ROWS, COLUMNS = 40, 120
START_SECONDS = 0.5  # for a sidecar to finish starting, which is not what is being timed


class Console:
    def __init__(self, master):
        self._master = master

    def write(self, data):
        os.write(self._master, data)

    def read(self, seconds=PATIENCE):
        """Return what comes next, or nothing if the time runs out."""
        is_ready = select.select([self._master], [], [], seconds)[0]
        return os.read(self._master, 1 << 16) if is_ready else b""

    def drain(self, seconds):
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self.read(left)

    def read_until(self, wanted):
        seen = b""
        while wanted not in seen:
            data = self.read()
            assert data, f"Waited in vain for {wanted!r}"
            seen = seen[-len(wanted) :] + data


@contextlib.contextmanager
def console(stage, command):
    master, device = os.openpty()
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    process = stage.start(
        *command,
        **dict.fromkeys(("stdin", "stdout", "stderr"), device),
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(device)
    try:
        yield Console(master)
    finally:
        os.close(master)  # hangs up
        process.wait(PATIENCE)
