"""What the input remembers, across restarts and between the chat and its popup."""

import contextlib
import json
from pathlib import Path

from csp.storage import files

_MAX_ENTRIES = 200
_LONG_ENTRY_CHARS = 20_000
_MAX_LONG_ENTRIES = 3  # the whole file is written at each line


class InputHistory:
    """Earlier lines and the last address. If their file fails, the chat goes on without it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.history: list[str] = []
        self.address: list[str] = []
        self._load()

    def remember(self, line: str, address: list[str]) -> None:
        self._load()
        self.address = address
        if line and self.history[-1:] != [line]:
            self.history = _trimmed([*self.history, line])
        with contextlib.suppress(OSError):
            stored = {"history": self.history, "address": address}
            files.write_private(self._path, json.dumps(stored))

    def _load(self) -> None:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(self._path.read_text())
            self.history = list(stored["history"])
            self.address = list(stored["address"])


def _trimmed(history: list[str]) -> list[str]:
    long = [index for index, line in enumerate(history) if len(line) > _LONG_ENTRY_CHARS]
    dropped = long[:-_MAX_LONG_ENTRIES]
    return [line for index, line in enumerate(history) if index not in dropped][-_MAX_ENTRIES:]
