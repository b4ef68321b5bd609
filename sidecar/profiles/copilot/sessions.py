"""Find Copilot CLI's sessions on disk, and read each event of a session once."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

from csp.sidecar.profiles.copilot.dialogs import OpenDialogs
from csp.sidecar.profiles.copilot.turns import CopilotTurnReader
from csp.sidecar.profiles.transcripts import Transcripts

TRANSCRIPT = "events.jsonl"


class Session:
    """The transcript and the extension report most events, and either of them can be first."""

    def __init__(self, folder: Path, launched: datetime) -> None:
        self.id = folder.name
        self.transcript = folder / TRANSCRIPT
        self.turns = CopilotTurnReader()
        self.dialogs = OpenDialogs()
        self._seen: set[str] = set()
        self._file = Transcripts(since=launched)
        self._file.follow(self.transcript)

    def written_entries(self) -> Iterator[dict[str, Any]]:
        return self._file.entries()

    def is_new(self, entry: dict[str, Any]) -> bool:
        is_new = entry["id"] not in self._seen
        self._seen.add(entry["id"])
        return is_new


def folder_of(environment: Mapping[str, str]) -> Path:
    """Return the folder that has one folder for each session."""
    home = Path(environment.get("HOME") or Path.home())
    return Path(environment.get("COPILOT_HOME") or home / ".copilot") / "session-state"


def opened_by_our_cli(folder: Path) -> Iterator[Path]:
    """Yield the folders that this process's CLI has locked.

    A command of the agent can start another Copilot CLI. Only the first one counts.
    """
    locks: dict[int, list[Path]] = {}
    for lock in folder.glob("*/inuse.*.lock"):
        with contextlib.suppress(ValueError):
            locks.setdefault(int(lock.name.split(".")[1]), []).append(lock.parent)
    for pid, folders in locks.items():
        with contextlib.suppress(psutil.Error):
            parents = {parent.pid for parent in psutil.Process(pid).parents()}
            if os.getpid() in parents and not parents & locks.keys():
                yield from folders
