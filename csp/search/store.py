"""What cannot be made again, and so is kept apart from the index: folders, and summaries."""

import hashlib
import os
from pathlib import Path
from typing import Literal

from csp.protocol.model import Model
from csp.storage import files, home, locations
from csp.storage.stored_json import read_stored

_HINT = "Delete it."


class _Folders(Model):
    format: Literal["csp-search-folders"] = "csp-search-folders"
    version: Literal[1] = 1
    folders: list[str]


class _Summary(Model):
    format: Literal["csp-summary"] = "csp-summary"
    version: Literal[1] = 1
    seat: str
    text: str


def key_of(project: Path) -> str:
    return f"{project.name[:40]}-{hashlib.sha256(os.fsencode(project)).hexdigest()[:12]}"


def folders(project: Path) -> list[Path]:
    """Return the folders to index. A project outside git has none by default."""
    if not _folders_file(project).exists():
        _carry_over(project)
    if stored := read_stored(_folders_file(project), _Folders, _HINT):
        return [Path(folder) for folder in stored.folders]
    return [project] if (project / ".git").exists() else []


def keep_folders(project: Path, chosen: list[Path]) -> None:
    stored = _Folders(folders=[str(folder) for folder in dict.fromkeys(chosen)])
    files.write_private(_folders_file(project), stored.model_dump_json())


def summary(text: str) -> str:
    """Return the stored summary of this very text, so that it never outlasts an edit."""
    stored = read_stored(_summary_file(text), _Summary, _HINT)
    return stored.text if stored else ""


def keep_summary(text: str, seat: str, written: str) -> None:
    files.write_private(_summary_file(text), _Summary(seat=seat, text=written).model_dump_json())


def _carry_over(project: Path) -> None:
    """Take over the folders that were chosen before the project moved."""
    tracker = home.room_in_use().project_tracker
    for former in tracker.former_folders():
        if stored := read_stored(_folders_file(former), _Folders, _HINT):
            keep_folders(project, [Path(tracker.relocated(folder)) for folder in stored.folders])
            return


def _folders_file(project: Path) -> Path:
    return locations.state_folder() / "searched" / f"{key_of(project)}.json"


def _summary_file(text: str) -> Path:
    digest = hashlib.sha256(text.encode()).hexdigest()
    return locations.state_folder() / "summaries" / f"{digest}.json"
