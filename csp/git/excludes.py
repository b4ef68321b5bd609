"""Keep the files that a CLI writes for itself out of `git status`, and change no tracked file."""

import os
from collections.abc import Sequence
from pathlib import Path

from csp.git.runner import Git
from csp.storage import files

_HEADING = "# Added by CSP: files that an agent's CLI writes for itself"


def add(folder: str, patterns: Sequence[str]) -> None:
    """Put them in `info/exclude`, which holds for all worktrees of the folder's repository."""
    if not (patterns and (name := Git(folder).ask("rev-parse", "--git-path", "info/exclude"))):
        return
    file = Path(folder, name)
    text = files.read_if_present(file) or ""
    if missing := [pattern for pattern in patterns if pattern not in text.splitlines()]:
        start = "\n" if text and not text.endswith("\n") else ""
        file.parent.mkdir(exist_ok=True)
        with file.open("ab") as opened:
            opened.write(os.fsencode(start + "\n".join([_HEADING, *missing, ""])))
