"""Keep a worktree of CSP's whole, though the user's checkout is sparse.

Git neither writes out nor looks at a file that is marked `skip-worktree`, as those outside a sparse
checkout are, and it does not look at one marked `assume-unchanged`. A check would then miss part
of the branch, and a commit part of the work. Only the worktree's own settings are changed here.
"""

import os
from pathlib import Path

from csp.git import snapshots
from csp.git.runner import Git
from csp.protocol.errors import Refused

_SETTINGS = ("core.sparseCheckout", "index.sparse")
_NOT_SPARSE = [word for key in _SETTINGS for word in ("-c", f"{key}=false")]
_MARKS = ("--no-skip-worktree", "--no-assume-unchanged")


def add(repo: Git, path: Path, commit: str) -> None:
    """Make a worktree that has every file of the commit."""
    try:
        # --force takes over the entry of a worktree whose folder was deleted.
        repo(*_NOT_SPARSE, "worktree", "add", "--quiet", "--force", "--detach", str(path), commit)
    except Refused as error:
        if not repo.ask("config", "--get-regexp", r"\.(promisor|partialclone)$"):
            raise
        raise Refused(
            "A worktree needs every file of the branch, and this partial clone must fetch some. "
            f"Make sure that `git fetch` works without a prompt. {error}"
        ) from None


def ensure(git: Git) -> None:
    """Write out the files that are missing, and have git look at all. No edit is overwritten."""
    git.own_file("info/sparse-checkout").unlink(missing_ok=True)
    settings = git.own_file("config.worktree")  # git copies the user's, and an agent can write it
    for key in _SETTINGS if settings.exists() else ():
        if git.ask("config", "--file", str(settings), "--bool", key) == "true":
            git("config", "--file", str(settings), key, "false")
    entries = git(*_NOT_SPARSE, "ls-files", "-z", "-v").split("\0")
    marked = {entry[2:]: entry[0] for entry in entries if entry[:1] in ("S", "s", "h")}
    if not marked:
        return
    skipped = (name for name, mark in marked.items() if mark != "h")
    if missing := [name for name in skipped if not os.path.lexists(Path(git.folder, name))]:
        # The real index keeps its marks until then, so that a crash leaves no file as "deleted".
        with snapshots.copy_of(git.own_file("index")) as index:
            environment = {"GIT_INDEX_FILE": str(index)}
            _unmark(git, missing, environment)
            _for_each(git, ("checkout-index",), missing, environment)
    _unmark(git, list(marked), {})


def _unmark(git: Git, names: list[str], environment: dict[str, str]) -> None:
    for flag in _MARKS:  # git takes one at a time
        _for_each(git, ("update-index", flag), names, environment)


def _for_each(git: Git, command: tuple[str, ...], names: list[str], env: dict[str, str]) -> None:
    stdin = "".join(f"{name}\0" for name in names)
    git(*_NOT_SPARSE, *command, "-z", "--stdin", stdin=stdin, env=env)
