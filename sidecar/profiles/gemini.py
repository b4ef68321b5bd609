"""Gemini CLI's transcript. Its hooks need an install, and corrupt a reply: they only locate it."""

import contextlib
import json
import os
import time
import uuid
from datetime import datetime
from pathlib import Path
from typing import Any

from csp.sidecar.profiles.adapter import Adapter, Event, Tail, Wiring, take_option

_CLEAR_SECONDS = 5.0
_OURS = "c5c5"  # starts the ids that CSP chooses, so that no seat adopts another's session


class Cli(Adapter):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._root = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "tmp"
        self._wanted = _OURS + str(uuid.uuid4())[len(_OURS) :]
        self._transcript: tuple[Path, Tail] | None = None
        self._cleared_at: float | None = None

    def arguments(self, given: list[str]) -> list[str]:
        own, _ = take_option(given, "--session-id", "--resume", "-r")
        # It takes a prompt before its session is loaded, and then sends it without the history.
        # The first lines that it adds to the transcript say that it is done.
        self.is_ready = False
        if not own:
            return ["--session-id", self._wanted, *given]
        self._wanted = own[-1] or self._wanted  # `latest` matches no file: the screen serves
        self._find_session(from_start=False)
        self.is_ready = self._transcript is None
        return given

    def note_hook(self, payload: dict[str, Any]) -> None:
        path = Path(str(payload.get("transcript_path") or ""))
        if path.name and (self._transcript is None or self._transcript[0] != path):
            self._transcript, self._cleared_at = (path, Tail(path, from_start=False)), None

    def note_new_conversation(self) -> None:
        self._cleared_at = time.time()

    def poll(self) -> list[Event]:
        if self._transcript is None:
            self._find_session(from_start=True)
        elif self._cleared_at:
            self._follow_clear(self._transcript[0].parent, self._cleared_at)
        if self._transcript is None:
            return []
        path, tail = self._transcript
        lines = tail.lines()
        self.is_ready |= bool(lines)
        events = list(filter(None, map(_event, lines)))
        if events:
            self.session = _session_in(path)
        return events

    def _find_session(self, from_start: bool) -> None:
        for path in self._root.glob(f"*/chats/session-*-{self._wanted[:8]}.jsonl"):
            if _session_in(path) == self._wanted:
                self._transcript = path, Tail(path, from_start)

    def _follow_clear(self, folder: Path, cleared_at: float) -> None:
        """Nothing names the new session. It is the one file that begins just after the Enter."""
        begun = [
            path
            for path in folder.glob("session-*.jsonl")
            if f"-{_OURS}" not in path.name and 0 <= _begun_at(path) - cleared_at < _CLEAR_SECONDS
        ]
        if len(begun) == 1:
            self._transcript, self.session = (begun[0], Tail(begun[0], from_start=True)), None
        if begun or time.time() > cleared_at + _CLEAR_SECONDS:
            self._cleared_at = None


def _begun_at(path: Path) -> float:
    with contextlib.suppress(OSError, ValueError, KeyError), path.open("rb") as file:
        return datetime.fromisoformat(json.loads(file.readline())["startTime"]).timestamp()
    return 0


def _session_in(path: Path) -> str | None:
    with contextlib.suppress(OSError, ValueError, KeyError), path.open("rb") as file:
        return str(json.loads(file.readline())["sessionId"])
    return None


def _event(line: str) -> Event | None:
    with contextlib.suppress(ValueError, AttributeError, TypeError):
        record = json.loads(line)
        kind, text = record.get("type"), _text(record.get("content"))
        if kind == "user" and text and not text.startswith("<session_context>"):
            return Event("prompt", text)
        if kind == "gemini":
            return Event("said", text) if text and not record.get("toolCalls") else Event("unsaid")
        if kind == "error":
            return Event("failure", text)
    return None


def _text(content: Any) -> str:
    return (
        content if isinstance(content, str) else "".join(p.get("text", "") for p in content or [])
    )
