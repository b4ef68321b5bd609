"""Find Claude Code's sessions, their transcripts, and the settings that they run with."""

import contextlib
import glob
import json
import os
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import psutil

_FROM_THE_ROOM = re.compile(r"^\[from ", re.MULTILINE)
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_HOOKS_OFF = "disableAllHooks"


class SessionTracker:
    """Tells which sessions are no part of the seat's conversation.

    The human can start more of them from its list of agents. They all run the seat's hooks, so
    one's answer could otherwise pass for the reply to the room's message.
    """

    def __init__(self, is_running: Callable[[str], bool]) -> None:
        self.others: set[str] = set()
        self._is_running = is_running
        self._prompted: set[str] = set()
        self._of_the_room = ""  # the one that got its last prompt
        self._owes_a_reply = False

    def note_hook(self, payload: dict[str, Any]) -> None:
        if payload.get("agent_id"):
            return
        session = str(payload.get("session_id"))
        event = payload.get("hook_event_name")
        if event == "UserPromptSubmit":
            self._note_prompt(session, str(payload.get("prompt")))
        elif event == "Stop" and session not in self.others:
            self._owes_a_reply = False

    def _note_prompt(self, session: str, text: str) -> None:
        self._prompted.add(session)
        if _FROM_THE_ROOM.search(text):
            self._of_the_room = session
            self._owes_a_reply = True
            self.others = self._prompted - {session}
        elif session == self._of_the_room:
            return
        elif not self._is_running(self._of_the_room):  # this one has replaced it, as after /clear
            self.others.discard(session)
        elif self._owes_a_reply:
            self.others.add(session)


def folder_of(environment: Mapping[str, str]) -> Path:
    home = Path(environment.get("HOME") or Path.home())
    return Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude")


def transcript_of(session: str, folder: Path) -> Path | None:
    return next(folder.glob(f"projects/*/{glob.escape(session)}.jsonl"), None)


def setting_against_hooks(folder: Path, project: Path) -> str:
    """Name the setting that keeps CSP's hooks from running, if there is one."""
    managed = [Path(path) / "managed-settings.json" for path in _MANAGED]
    if strict := next((p for p in managed if _read(p).get("allowManagedHooksOnly")), None):
        return f"allowManagedHooksOnly in {strict}"
    own = [project / ".claude" / name for name in ("settings.local.json", "settings.json")]
    for path in (*managed, *own, folder / "settings.json"):  # the first that sets it decides
        if (is_off := _read(path).get(_HOOKS_OFF)) is not None:
            return f"{_HOOKS_OFF} in {path}" if is_off else ""
    return ""


def is_running(session: str, folder: Path) -> bool:
    """Whether a process of Claude Code is in that conversation."""
    paths = (path for path in (folder / "sessions").glob("*.json") if path.stem.isdigit())
    naming = (path for path in paths if _read(path).get("sessionId") == session)
    return any(psutil.pid_exists(int(path.stem)) for path in naming)


class RunningSession:
    """Finds the conversation on the screen, which each process of Claude Code names in a file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "sessions"
        self._since_ms = time.time() * 1000
        self._file: Path | None = None

    def current(self) -> str | None:
        if not (self._file and self._file.exists()):
            paths = self._folder.glob("*.json")
            started = [(_read(path).get("startedAt", 0), path) for path in paths]
            # The oldest, since one that the agent has started descends from this sidecar too.
            newer = (path for at, path in sorted(started) if at >= self._since_ms)
            self._file = next(filter(_is_of_a_descendant, newer), None)
        return _read(self._file).get("sessionId") if self._file else None


def _is_of_a_descendant(path: Path) -> bool:
    with contextlib.suppress(psutil.Error, ValueError):
        return any(parent.pid == os.getpid() for parent in psutil.Process(int(path.stem)).parents())
    return False


def _read(path: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}
