"""Where CSP keeps a user's files, and how to start this installation."""

import contextlib
import os
import sys
from pathlib import Path

from csp.protocol.errors import CspError

_SHORT_FOLDER = Path("/tmp")  # TMPDIR may be too long for the path of a socket


def config_folder() -> Path:
    return _folder("XDG_CONFIG_HOME", ".config")


def state_folder() -> Path:
    return _folder("XDG_STATE_HOME", ".local/state")


def index_folder() -> Path:
    return _folder("XDG_CACHE_HOME", ".cache") / "index"


def worktrees_folder() -> Path:
    return state_folder() / "worktrees"


def sockets_folder() -> Path:
    """Return where this user's sockets go if the state folder cannot hold them.

    No variable changes it, so that a check's sandbox can hide it before any seat has started.
    """
    return _SHORT_FOLDER / f"csp-{os.getuid()}"


def make_sockets_folder() -> Path:
    folder = sockets_folder()
    with contextlib.suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    facts = folder.lstat()
    if folder.is_symlink() or not folder.is_dir() or facts.st_uid != os.getuid():
        fix = "Remove it, or ask its owner to. Then try again."
        raise CspError(f"{folder} is not a folder of your own. {fix}")
    folder.chmod(0o700)
    return folder


def _folder(variable: str, default: str) -> Path:
    if home := os.environ.get("CSP_HOME"):
        return Path(home).expanduser().absolute()
    return Path(os.environ.get(variable) or Path.home() / default).absolute() / "csp"


def csp_command(*arguments: str) -> list[str]:
    """Return the command line of this very installation. -P keeps the cwd off `sys.path`."""
    return [sys.executable, "-P", "-m", "csp", *arguments]


def rooms_lock() -> Path:
    """Return the lock for giving a room its project, so that two projects never take one name."""
    return state_folder() / "rooms.lock"
