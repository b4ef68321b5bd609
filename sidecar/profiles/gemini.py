"""Gemini CLI's transcript. Its hooks would need a change to the user's files, and corrupt text."""

import contextlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

from csp.sidecar.profiles.adapter import Adapter, Event, Tail, Wiring, take_option

_OURS = "c5c5"  # starts the ids that CSP chooses, so that no seat adopts another's session


class Cli(Adapter):
    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._root = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "tmp"
        self._wanted = _OURS + str(uuid.uuid4())[len(_OURS) :]
        self._folder: Path | None = None
        self._known: set[Path] = set()
        self._tails: dict[Path, Tail] = {}

    def arguments(self, given: list[str]) -> list[str]:
        own, _ = take_option(given, "--session-id", "--resume", "-r")
        if not own:
            return ["--session-id", self._wanted, *given]
        self._wanted = own[-1] or self._wanted  # `latest` matches no file: the screen serves
        self._find_session(from_start=False)
        return given

    def poll(self, after_a_key: bool) -> list[Event]:
        if self._folder is None:
            self._find_session(from_start=True)
        else:
            # /clear starts a session whose id we are not told, just after the human's Enter.
            for path in set(self._folder.glob("session-*.jsonl")) - self._known:
                self._known.add(path)
                if after_a_key and f"-{_OURS}" not in path.name:
                    self._tails[path] = Tail(path, from_start=True)
        events: list[Event] = []
        for path, tail in self._tails.items():
            if news := list(filter(None, map(_event, tail.lines()))):
                self.session = _session_in(path)
                events += news
        return events

    def _find_session(self, from_start: bool) -> None:
        for path in self._root.glob(f"*/chats/session-*-{self._wanted[:8]}.jsonl"):
            if _session_in(path) == self._wanted:
                self._folder, self._known = path.parent, set(path.parent.glob("session-*"))
                self._tails[path] = Tail(path, from_start)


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
