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
# Find the program now, because the check may have installed it or changed PATH.
csp_path=$(set -f; IFS=:; for p in $PATH; do [ "$p" = {folder} ] || printf %s: "$p"; done)
csp_program=$(PATH=${{csp_path%:}}; command -v {name}) || csp_program={found}
# A shim, such as pyenv's, searches PATH too. If that has led back here, leave PATH to end the loop.
[ "$CSP_WRAPPED" = "$$ "{name} ] && PATH=${{csp_path%:}}
export CSP_WRAPPED="$$ "{name}
# Otherwise $(MAKE) is the program's full path, and goes past this wrapper.
case {name} in make | gmake) export MAKE_COMMAND={name} ;; esac
printf '%s\\0' "$csp_program" "$PWD" "$@" {end} 2> /dev/null >> {log}
exec "$csp_program" "$@"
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
        wrapper = log.with_name(name)
        if found := shutil.which(name, path=path):
            words = {"name": name, "found": found, "folder": log.parent, "log": log, "end": _END}
            script = _SCRIPT.format_map({key: quote(str(word)) for key, word in words.items()})
            files.write_private(wrapper, script, mode=0o700, is_synced=False)
        else:
            wrapper.unlink(missing_ok=True)  # an earlier run may have had the program
    variables["PATH"] = f"{log.parent}{os.pathsep}{path}"


def calls(worktree: Path) -> Iterator[Call]:
    for entry in set(read_text(_log_of(worktree)).split(f"\0{_END}\0")):
        match entry.split("\0"):
            case [program, folder, *arguments]:
                yield Call(Path(program), Path(folder), arguments)


def _log_of(worktree: Path) -> Path:
    """The folder lasts as long as the worktree, because CMake stores where it has found `make`."""
    return private_folder_of(worktree) / "environments" / "wrappers" / ".log"
