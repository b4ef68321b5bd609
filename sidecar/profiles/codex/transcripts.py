"""Find the transcripts of a running Codex: its conversations', and their subagents'."""

import contextlib
import os
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from csp.sidecar.profiles.transcripts import Transcripts, first_entry

if TYPE_CHECKING:
    import psutil


class Rollouts:
    """Follows the transcripts, which Codex calls rollouts."""

    def __init__(self, home: Path) -> None:
        self.paths: dict[str, Path] = {}  # the newest of each conversation, by id
        self._followed: set[Path] = set()
        self._home = home.resolve()
        self._conversations = Transcripts(keeps_open=True)
        self._subagents = Transcripts()
        self._sessions = self._home / "sessions"  # it has a folder for each day
        self._seen: set[Path] = set()
        self._subagent_turns: set[str] = set()
        self._process: psutil.Process | None = None

    def follow(self, session: str, path: Path) -> None:
        """Follow a file. A conversation that is rewound keeps its id, and goes on in a new one."""
        if path not in self._followed:
            self._followed.add(path)
            self.paths[session] = path
            self._sessions = path.parent.parent.parent.parent
            self._conversations.follow(path)

    def follow_open_files(self) -> None:
        """Follow the transcripts that Codex has open, for when no hook names them."""
        for path in self._open_files():
            if path.match("rollout-*.jsonl") and path not in self._followed:
                facts = first_entry(path).get("payload") or {}
                if facts.get("id") and facts.get("session_id") in (None, facts["id"]):
                    self.follow(facts["id"], path)

    def entries(self) -> Iterator[tuple[dict[str, Any], bool]]:
        """Yield each new entry, and whether it is a subagent's."""
        self._follow_subagents()
        yield from ((entry, False) for entry in self._conversations.entries())
        for entry in self._subagents.entries():
            facts = entry.get("payload") or {}
            turn = turn_of(facts)
            if facts.get("type") == "task_started" and facts.get("root_turn_id") != turn:
                self._subagent_turns.add(turn)
            if turn in self._subagent_turns:  # the rest is a copy of its parent's past
                yield entry, True

    def _follow_subagents(self) -> None:
        today = self._sessions.glob(f"{date.today():%Y/%m/%d}/*.jsonl") if self.paths else ()
        for path in set(today) - self._seen:
            if facts := first_entry(path).get("payload"):
                self._seen.add(path)
                if facts.get("session_id") in self.paths and facts.get("id") not in self.paths:
                    self._subagents.follow(path)

    def _open_files(self) -> list[Path]:
        import psutil  # it is large, and the commands that only read profiles do not need it

        from csp.system import processes

        known = self._process and self._process.is_running()
        for process in [self._process] if known else processes.descendants_of(os.getpid()):
            with contextlib.suppress(psutil.Error):
                paths = [Path(file.path) for file in process.open_files()] if process else []
                if any(path.is_relative_to(self._home) for path in paths):
                    self._process = process
                    return paths
        return []


def turn_of(facts: dict[str, Any]) -> str:
    passed_on = facts.get("internal_chat_message_metadata_passthrough") or {}
    return str(facts.get("turn_id") or passed_on.get("turn_id"))
