"""The two files of Qwen Code's "dual output": it reads commands from one, and writes the other."""

import contextlib
import json
from pathlib import Path
from typing import Any

from csp.sidecar.profiles.adapter import text_of
from csp.sidecar.profiles.transcripts import Tail
from csp.storage import files

FLAGS = ("--input-file", "--json-file", "--json-fd")


class DualOutput:
    def __init__(self, scratch: Path) -> None:
        self.input = scratch / "input.jsonl"
        self.is_connected = False
        self._output = scratch / "output.jsonl"
        files.write_private(self.input, "")
        files.write_private(self._output, "")
        self._tail = Tail(self._output, from_start=True, keeps_open=True)

    @property
    def flags(self) -> list[str]:
        return ["--input-file", str(self.input), "--json-file", str(self._output)]

    def outcome(self) -> str:
        """Return how the last request has ended, as CSP's Node module says. Empty without it."""
        return text_of(Path(f"{self.input}.outcome"))

    def send(self, **command: object) -> None:
        with self.input.open("ab", buffering=0) as file:  # one write, as threads share the file
            file.write(f"{json.dumps(command)}\n".encode())

    def messages(self) -> list[dict[str, Any]]:
        """Return what Qwen Code has written since the last call."""
        messages = _parse(self._tail.lines())
        if any(message.get("subtype") == "session_start" for message in messages):
            # After a restart, Qwen Code would overwrite this file from its start. Once the file has
            # no name, it makes a new file, and `Tail` moves on to that.
            self._output.unlink(missing_ok=True)
            messages += _parse(self._tail.lines())
        for message in messages:
            if message.get("subtype") in ("session_start", "session_end"):
                self.is_connected = message["subtype"] == "session_start"
        return messages


def _parse(lines: list[str]) -> list[dict[str, Any]]:
    messages = []
    for line in lines:
        with contextlib.suppress(ValueError, TypeError):
            messages.append(dict(json.loads(line)))
    return messages
