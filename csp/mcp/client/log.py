"""What a server prints besides MCP: in a private file of bounded size, without its keys."""

import contextlib
from pathlib import Path

from csp.protocol.text import one_line, plain
from csp.security.masks import Mask
from csp.storage import files

MAX_BYTES = 1024 * 1024  # and as much in the file before it
_MAX_LINE_BYTES = 64 * 1024
_LAST_OUTPUT_CHARS = 300


class ServerLog:
    def __init__(self, path: Path, mask: Mask) -> None:
        self.path = path
        self._mask = mask
        self._unfinished = b""  # held back, as a key may arrive in two pieces
        self._tail = ""

    def write(self, data: bytes) -> None:
        lines, newline, self._unfinished = (self._unfinished + data).rpartition(b"\n")
        self._append(lines + newline)
        if len(self._unfinished) > _MAX_LINE_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._unfinished:
            self.write(b"\n")

    def last_output(self) -> str:
        """Return the end of what was printed since the last time this was asked."""
        self.flush()
        tail = self._tail
        self._tail = ""
        return one_line(tail, _LAST_OUTPUT_CHARS)

    def _append(self, data: bytes) -> None:
        if not data:
            return
        text = plain(self._mask.text(data.decode(errors="replace")))
        self._tail = (self._tail + text)[-_LAST_OUTPUT_CHARS:]
        data = text.encode()[-MAX_BYTES:]
        with contextlib.suppress(OSError):  # a full disk is no reason to stop a server
            if self.path.exists() and self.path.stat().st_size + len(data) > MAX_BYTES:
                self.path.replace(f"{self.path}.1")
            files.append_unsynced(self.path, data)
