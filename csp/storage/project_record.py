"""What a room remembers of its project, so that it can tell a moved folder from a copy."""

import contextlib
import json
import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from csp.protocol.errors import CspError
from csp.storage import files
from csp.storage.project import Project

_FORMAT = {"format": "csp-project", "version": 1}

# From statx(2).
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_BTIME_OFFSET = 80

Move = tuple[str, str]  # a folder's old path, and its new one


class Identity(NamedTuple):
    """What a project's git folder, or a plain project's folder, keeps when it moves.

    A copy has another inode. A deleted folder's inode is used again, with another birth time.
    """

    path: str
    inode: int
    born: int | None

    @classmethod
    def of(cls, project: Project) -> "Identity":
        path = project.git_folder or project.folder
        return cls(str(path), path.stat().st_ino, _birth_time(path))

    def has_inode_of(self, project: Project) -> bool:
        """A quick test, which is enough at the place where the project was last seen."""
        return self._folder_in(project) is not None

    def is_that_of(self, project: Project) -> bool:
        folder = self._folder_in(project)
        return folder is not None and self.born is not None and self.born == _birth_time(folder)

    def renamed_folders(self, old: Path) -> Iterator[Path]:
        """Yield where `old` may be if it, or the highest missing folder above it, was renamed."""
        renamed = next((path for path in reversed(old.parents) if not os.path.isdir(path)), old)
        if not Path(self.path).is_relative_to(renamed):
            return
        inner = Path(self.path).relative_to(renamed)
        with contextlib.suppress(OSError):
            for sibling in renamed.parent.iterdir():
                if _inode(sibling / inner) == self.inode:
                    yield sibling / old.relative_to(renamed)

    def _folder_in(self, project: Project) -> Path | None:
        """A plain folder may have become a repository since."""
        folders = filter(None, (project.git_folder, project.folder))
        return next((folder for folder in folders if _inode(folder) == self.inode), None)


class ProjectRecord(NamedTuple):
    is_default: bool  # it is the room that its project gets when none is named
    identity: Identity | None = None
    moves: tuple[Move, ...] = ()  # the oldest first

    @classmethod
    def read(cls, file: Path) -> "ProjectRecord | None":
        if (text := files.read_if_present(file)) is None:
            return None
        with contextlib.suppress(ValueError, TypeError, KeyError):
            stored = json.loads(text)
            if all(stored[key] == value for key, value in _FORMAT.items()):
                identity = Identity(**stored["identity"]) if stored["identity"] else None
                moves = tuple((old, new) for old, new in stored["moves"])
                return cls(stored["is_default"], identity, moves)
        raise CspError(f"{file} is damaged, or from a newer CSP. Delete it. The history stays.")

    def write(self, file: Path) -> None:
        identity = self.identity._asdict() if self.identity else None
        files.write_private(file, json.dumps(_FORMAT | self._asdict() | {"identity": identity}))

    def with_move(self, old: Path, new: Path) -> "ProjectRecord":
        """Add a move. If a folder above the project is what moved, add that folder's."""
        while old.name == new.name and not os.path.isdir(old.parent):
            old = old.parent
            new = new.parent
        return self._replace(moves=(*self.moves, (str(old), str(new))))


def relocated(path: str, moves: Iterable[Move]) -> str:
    """Return where `path` is after these moves. Text that is no path in them stays as it is."""
    for old, new in moves:
        place = Path(path)
        is_new_already = place.is_relative_to(new) and Path(new).is_relative_to(old)
        if place.is_relative_to(old) and not is_new_already:
            path = str(new / place.relative_to(old))
    return path


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _birth_time(folder: Path) -> int | None:
    """Return it in nanoseconds. Where a disk keeps none, use the time of a file of `git init`."""
    with contextlib.suppress(OSError):
        if seconds := getattr(folder.stat(), "st_birthtime", 0):  # macOS
            return int(seconds * 10**9)
        return _linux_birth_time(folder) or (folder / "description").stat().st_mtime_ns
    return None


def _linux_birth_time(path: Path) -> int | None:
    """Python has no `statx` before 3.15."""
    import ctypes  # slow to import, and seldom needed

    statx = getattr(ctypes.CDLL(None), "statx", None)
    answer = ctypes.create_string_buffer(_STATX_BYTES)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer) != 0:
        return None
    (answered,) = struct.unpack_from("I", answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return seconds * 10**9 + nanoseconds if answered & _STATX_BTIME else None
