"""A bare PTY, with a test in the place of the human's terminal."""

import contextlib
import fcntl
import os
import signal
import struct
import termios
import threading


class Terminal:
    def __init__(self, size=(30, 100)):
        self._master, self.device = os.openpty()
        self.output = b""
        self.resize(*size)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.settings_before = self.settings()
        self.process = None

    def popen_options(self):
        def take_as_controlling_terminal():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a run in the background ignores it

        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.device)
        return streams | {"start_new_session": True, "preexec_fn": take_as_controlling_terminal}

    def resize(self, rows, columns):
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def settings(self):
        return termios.tcgetattr(self._master), os.get_blocking(self.device)

    def write(self, data):
        while data:
            data = data[os.write(self._master, data) :]

    def close(self):
        os.close(self.device)
        self._reader.join()
        os.close(self._master)

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._master, 1 << 16):
                self.output += data
