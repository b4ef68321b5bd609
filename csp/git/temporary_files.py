"""Files that CSP puts in a worktree for one check, and that must reach no commit."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from csp.storage import files


def add(worktree: Path, texts: Mapping[Path, str]) -> None:
    """Write the files. They are listed first, so that a crash leaves none behind."""
    names = [str(path.relative_to(worktree)) for path in texts]
    files.write_private(_list_of(worktree), json.dumps(names))
    for path, text in texts.items():
        path.unlink(missing_ok=True)
        path.touch(0o600)
        path.write_bytes(os.fsencode(text))


def remove(worktree: Path) -> None:
    for name in json.loads(files.read_if_present(_list_of(worktree)) or "[]"):
        path = worktree / name
        if path.parent.resolve().is_relative_to(worktree.resolve()) and not path.is_dir():
            path.unlink(missing_ok=True)
    _list_of(worktree).unlink(missing_ok=True)


def _list_of(worktree: Path) -> Path:
    return worktree.parent / ".private" / worktree.name / "temporary-files.json"
