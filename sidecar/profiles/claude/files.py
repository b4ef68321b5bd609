"""Where Claude Code keeps its conversations and its settings."""

import contextlib
import glob
import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_HOOKS_OFF = "disableAllHooks"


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
    """Each process of Claude Code has a file that names the conversation on its screen."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "sessions"
        self._since_ms = time.time() * 1000
        self._file: Path | None = None

    def current(self) -> str | None:
        if not (self._file and self._file.exists()):
            started = [
                (_read(path).get("startedAt", 0), path) for path in self._folder.glob("*.json")
            ]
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
