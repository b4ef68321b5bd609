"""Follow a room's project when its folder moves, and tell a moved folder from a copy."""

import contextlib
import itertools
import json
import os
import re
import zlib
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from csp.protocol.errors import CspError
from csp.storage import files
from csp.storage.project import Project, project_at, working_folder

_FORMAT = {"format": "csp-project", "version": 1}

# From statx(2).
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_BTIME_OFFSET = 80

Move = tuple[str, str]  # a folder's old path, and its new one


class Identity(namedtuple("Identity", "path inode born")):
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
        """Compare only the inode, which is enough at the place where the project was last seen."""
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
        """Return the project's folder with this inode. A plain one may now be a repository."""
        folders = filter(None, (project.git_folder, project.folder))
        return next((folder for folder in folders if _inode(folder) == self.inode), None)


class ProjectRecord(namedtuple("ProjectRecord", "is_default identity moves", defaults=[None, ()])):
    """What a room stores about its project, besides the path."""

    is_default: bool  # it is the room that its project gets when none is named
    identity: Identity | None
    moves: tuple[Move, ...]  # the oldest first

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


class ProjectTracker:
    def __init__(self, room_folder: Path) -> None:
        self._room = room_folder.name
        self.path_file = room_folder / "project"
        self.record_file = room_folder / "project.json"

    def last_seen(self) -> Path | None:
        """Return where the project was last seen, or None for a room that does not exist."""
        text = files.read_if_present(self.path_file)
        return None if text is None else Path(text)

    def record(self) -> ProjectRecord:
        """Return the stored record. Release 1.0 stored none, so the room's name decides there."""
        if stored := ProjectRecord.read(self.record_file):
            return stored
        folder = self.last_seen()
        names = default_names(folder.name, folder) if folder else ()
        return ProjectRecord(is_default=self._room in names)

    def locate(self) -> Path | None:
        """Return where the project is, as far as it can be found, or else where it was."""
        if (recorded := self.last_seen()) is None:
            return None
        identity = self.record().identity
        there = project_at(recorded)
        if identity is None:
            return there.folder if there.git_folder == recorded else recorded
        if os.path.isdir(recorded) and identity.has_inode_of(there):
            return recorded if there.checkout == recorded else there.folder
        for start in itertools.chain([working_folder()], identity.renamed_folders(recorded)):
            if identity.is_that_of(found := project_at(start)):
                return found.folder
        return recorded

    def belongs_to(self, other: Project) -> bool:
        """Whether that is this room's project. All worktrees of a repository are one project."""
        if (folder := self.locate()) is None:
            return False
        if folder == other.folder:
            return True
        is_a_repository = other.git_folder is not None and os.path.exists(folder / ".git")
        return is_a_repository and project_at(folder).git_folder == other.git_folder

    def relocated(self, path: str) -> str:
        """Return where a path is that was stored before the project moved."""
        return relocated(path, self._moves())

    def former_folders(self) -> Iterator[Path]:
        """Yield where the project has been, the latest first."""
        folder = str(self.locate())
        for old, new in reversed(self._moves()):
            folder = relocated(folder, [(new, old)])
            yield Path(folder)

    def follower(self) -> Callable[[str], str]:
        """Return a function like `relocated`, for paths that are right at this moment."""
        known = len(self._moves())
        return lambda path: relocated(path, self._moves()[known:])

    def store(self, folder: Path, record: ProjectRecord) -> None:
        record._replace(identity=Identity.of(project_at(folder))).write(self.record_file)
        files.write_private(self.path_file, str(folder))

    def note_identity(self) -> None:
        """Take whatever is in the project's folder for the project, unless that has moved."""
        folder = self.last_seen()
        if folder is None or folder != self.locate() or not os.path.isdir(folder):
            return
        if self.record().identity != Identity.of(project_at(folder)):
            self.store(folder, self.record())

    def give_up_being_default(self) -> None:
        if self.last_seen() is not None:
            self.record()._replace(is_default=False).write(self.record_file)

    def missing_project_note(self) -> str:
        return (
            f"The project folder of room {self._room}, {self.locate()}, is gone. Put it back, "
            f"or run `csp up --room {self._room} --here` in the folder where it is."
        )

    def _moves(self) -> tuple[Move, ...]:
        """Return the project's moves, with one that has yet to be recorded."""
        old = self.last_seen()
        new = self.locate()
        if old is None or new is None or old == new:
            return self.record().moves
        return self.record().with_move(old, new).moves

    def has_inode_of(self, other: Project) -> bool:
        identity = self.record().identity
        return identity is not None and identity.has_inode_of(other)

    def is_default_of(self, other: Project) -> bool:
        try:
            record = self.record()
            has_another_path = record.identity and self.last_seen() != other.folder
            if has_another_path and not self.has_inode_of(other):
                return False  # without a search for where its own project has gone
            return record.is_default and self.belongs_to(other)
        except CspError:  # another project's damaged record must not stop this one
            if self.last_seen() == other.folder:
                raise
            return False


def default_names(project_name: str, folder: Path) -> tuple[str, str]:
    """Return the name of a project's room, and the name to use if another project has that."""
    slug = re.sub(r"[^a-z0-9]+", "-", project_name.lower())[:40].strip("-") or "room"
    return slug, f"{slug}-{zlib.crc32(os.fsencode(folder)):08x}"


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
    """Call `statx` through ctypes, since Python has no function for it before 3.15."""
    import ctypes  # slow to import, and seldom needed
    import struct

    statx = getattr(ctypes.CDLL(None), "statx", None)
    answer = ctypes.create_string_buffer(_STATX_BYTES)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer) != 0:
        return None
    (answered,) = struct.unpack_from("I", answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return seconds * 10**9 + nanoseconds if answered & _STATX_BTIME else None
