"""Log how a check starts some programs, by putting a wrapper for each on its PATH."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from csp.checks.paths import read_text
from csp.git.worktree import private_folder_of
from csp.storage import files

_END = "end of a call"
_SCRIPT = """#!/bin/sh
printf '%s\\0' {real} "$PWD" "$@" {end} 2> /dev/null >> {log}
exec {real} "$@"
"""


class Call(NamedTuple):
    program: Path
    folder: Path
    arguments: list[str]


def start(worktree: Path, names: Iterable[str], variables: dict[str, str]) -> None:
    """Empty the log, and put wrappers on the PATH in `variables` for the programs that exist."""
    log = _log_of(worktree)
    files.write_private(log, "", is_synced=False)
    path = os.pathsep.join(os.get_exec_path(variables))
    for name in names:
        if real := shutil.which(name, path=path):
            script = _SCRIPT.format(real=quote(real), end=quote(_END), log=quote(str(log)))
            files.write_private(log.with_name(name), script, mode=0o700, is_synced=False)
    variables["PATH"] = f"{log.parent}{os.pathsep}{path}"


def calls(worktree: Path) -> Iterator[Call]:
    for entry in set(read_text(_log_of(worktree)).split(f"\0{_END}\0")):
        match entry.split("\0"):
            case [program, folder, *arguments]:
                yield Call(Path(program), Path(folder), arguments)


def _log_of(worktree: Path) -> Path:
    """The folder lasts as long as the worktree, because CMake stores where it has found `make`."""
    return private_folder_of(worktree) / "environments" / "wrappers" / ".log"
