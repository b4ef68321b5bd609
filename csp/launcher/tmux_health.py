"""Tell whether a tmux server answers, without starting a tmux client that would hang with it.

A server closes a connection on which nothing will come. One that is stopped or hangs does not.
"""

import contextlib
import os
import select
import socket
import struct
import sys

from csp.protocol.errors import CspError
from csp.storage import files
from csp.storage.home import RoomHome

TIMEOUT_SECONDS = 5.0


class TmuxHangs(CspError):
    def __init__(self, pid: int | None) -> None:
        which = f"The tmux server (pid {pid})" if pid else "The tmux server"
        super().__init__(
            f"{which} does not answer, so its panes are frozen and their messages wait. "
            f"If it was stopped, `kill -CONT {pid or 'PID'}` resumes it. Otherwise, kill it."
        )


class Probe:
    """One test of whether a server answers. A server that is gone counts as answering."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._connection: socket.socket | None = None
        self._is_answered = False
        self.pid: int | None = None
        self._connect()

    def is_answered(self, seconds: float = 0) -> bool:
        if self._connection is None and not self._is_answered:
            select.select([], [], [], seconds)
            self._connect()
        elif self._connection and select.select([self._connection], [], [], seconds)[0]:
            self._is_answered = True
            self.close()
        return self._is_answered

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> None:
        try:
            self._connection = socket.socket(socket.AF_UNIX)
            self._connection.setblocking(False)
            self._connection.connect(self._path)
            self.pid = _peer_of(self._connection)
            self._connection.shutdown(socket.SHUT_WR)
        except BlockingIOError:  # so many wait for it that it takes no more
            self.close()
        except OSError:
            self._is_answered = True
            self.close()


def socket_of(room: RoomHome) -> str | None:
    """Return the socket of the server that the room was last opened on."""
    return files.read_if_present(room.path / "tmux-socket")


def default_socket() -> str:
    """Return the socket that a bare `tmux` would use."""
    folder = os.environ.get("TMUX_TMPDIR") or "/tmp"
    return os.environ.get("TMUX", "").rsplit(",", 2)[0] or f"{folder}/tmux-{os.getuid()}/default"


def check(path: str | None, seconds: float = TIMEOUT_SECONDS) -> None:
    """Raise TmuxHangs if a server at that socket gives no answer in time."""
    if path:
        with contextlib.closing(Probe(path)) as probe:
            if not probe.is_answered(seconds):
                raise TmuxHangs(probe.pid)


def _peer_of(connection: socket.socket) -> int | None:
    if sys.platform != "linux":
        return None
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    pid: int = struct.unpack("iII", credentials)[0]
    return pid or None
