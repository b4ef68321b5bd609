"""Keep a command under bubblewrap from adding a start-up file to the user's home folder.

Bubblewrap cannot protect a file that is missing. So each folder in which programs look for such
files is replaced by one of CSP's, and the user's entries are mounted in that. Whatever is new there
stays with the worktree, where the next command finds it.
"""

import contextlib
import os
import shutil
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

import csp
from csp.checks.sandbox import Rule
from csp.git.worktree import private_folder_of
from csp.storage import files

_MAX_ENTRIES = 1000  # each is a mount, and bubblewrap takes 9000 arguments


def rules(worktree: Path, checkouts: Collection[Path]) -> Iterator[Rule]:
    """Other rules must come after these."""
    for folder in _folders():
        if folder != folder.parent and not any(map(folder.is_relative_to, checkouts)):
            name = f"{zlib.crc32(os.fsencode(folder)):08x}"
            yield from _overlay(folder, private_folder_of(worktree) / "home" / name)


def _folders() -> list[Path]:
    """Return the home folder, `.config`, and the folders of the agent CLIs in those two."""
    user = Path.home()
    clis = [path.stem for path in Path(csp.__file__).parent.glob("sidecar/profiles/*.yaml")]
    names = ["", ".config", *(f"{start}{cli}" for cli in clis for start in (".", ".config/"))]
    return sorted({(user / name).resolve() for name in names if os.path.isdir(user / name)})


def _overlay(folder: Path, overlay: Path) -> Iterator[Rule]:
    entries = sorted(folder.iterdir(), key=lambda p: (p.name[0] != ".", not os.path.isdir(p), p))
    _remove_old_mount_points(files.private_folder(overlay), folder)
    yield Rule(folder, "write", source=overlay)
    for entry in entries[:_MAX_ENTRIES]:
        if entry.is_symlink():
            (overlay / entry.name).symlink_to(entry.readlink())
        elif os.path.exists(entry):
            yield Rule(entry, "write")


def _remove_old_mount_points(overlay: Path, folder: Path) -> None:
    """Also remove what a command has made under a name that the user now has too."""
    for path in overlay.iterdir():
        is_hidden = os.path.lexists(folder / path.name)
        if path.is_symlink() or not path.is_dir():
            if is_hidden or path.is_symlink() or not path.stat().st_size:
                path.unlink()
        elif is_hidden:
            shutil.rmtree(path, ignore_errors=True)
        else:
            with contextlib.suppress(OSError):
                path.rmdir()
