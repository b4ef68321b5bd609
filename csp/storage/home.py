"""Where CSP keeps things, and which room a command means."""

import contextlib
import itertools
import json
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from csp.protocol.errors import CspError
from csp.protocol.names import HUMAN
from csp.storage import files
from csp.storage.project import Project, locate
from csp.storage.project_record import Identity, Move, ProjectRecord, relocated

MEMORY = Path(".csp", "memory")  # in a project

_ROOM_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_SHORT_FOLDER = Path("/tmp")  # TMPDIR may be too long for the path of a socket
_MEMBERSHIP_FORMAT = {"format": "csp-membership", "version": 1}

_rooms_in_use: list["RoomHome"] = []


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
        raise CspError(f"{folder} is not a folder of your own. Have it removed, and try again.")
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
    """Held while a room is given a project, so that two projects never take one name."""
    return state_folder() / "rooms.lock"


def working_folder() -> Path:
    """Return the working folder or, if it has been deleted, the path that the shell has for it."""
    try:
        return Path.cwd()
    except FileNotFoundError:
        return Path("/", os.environ.get("PWD", ""))


def check_working_folder() -> None:
    try:
        os.getcwd()
    except FileNotFoundError:
        folder = working_folder()
        if folder.is_dir():
            cause = f"This terminal is in a folder that was deleted. Run `cd {folder}` again."
        else:
            cause = f"This terminal is in {folder}, which was deleted. Go to the project's folder."
        raise CspError(cause) from None


def project_at(folder: Path) -> Project:
    return locate(folder, worktrees_folder())


@contextlib.contextmanager
def using(room: "RoomHome") -> Iterator[None]:
    """Make this the room that the process is about, whatever its working folder is or becomes."""
    _rooms_in_use.append(room)
    try:
        yield
    finally:
        _rooms_in_use.pop()


def room_in_use() -> "RoomHome":
    return _rooms_in_use[-1] if _rooms_in_use else RoomHome.find()


def project_root() -> Path:
    """Return the folder of the room's project, or for a new room that of the working folder."""
    room = room_in_use()
    own = None if room.is_elsewhere else room.project()
    return own or project_at(working_folder()).folder


def memory_folder() -> Path:
    return project_root() / MEMORY


def current_seat() -> str | None:
    """Return the seat that this process runs in, if any."""
    return os.environ.get("CSP_SEAT") or None


class Membership:
    """A place in a room that runs on another machine."""

    def __init__(
        self,
        url: str,
        seat: str,
        role: str,
        certificate: str | None = None,
        pane: str | None = None,
    ) -> None:
        self.url, self.seat, self.role = url, seat, role
        self.certificate = certificate  # pinned, as PEM
        self.pane = pane  # the one that shows the seat on the room's own machine


class RoomHome:
    """One room's folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.path = state_folder() / "rooms" / name
        self.journal = self.path / "journal.jsonl"
        self.tokens = self.path / "tokens"
        self.logs = self.path / "logs"
        self.project_file = self.path / "project"
        self.project_record = self.path / "project.json"
        self.url_file = self.path / "url"
        self.public_url_file = self.path / "public-url"
        self.membership_file = self.path / "membership.json"
        self.bot_settings = self.path / "telegram.json"
        self.certificate = self.path / "tls.pem"
        self.gateway_lock = self.path / "gateway.lock"
        self.keeper_lock = self.path / "keeper.lock"
        self.owner_lock = self.path / "owner.lock"  # only a temporary room has one
        self.seat_locks = self.path / "seats"
        self.seating = self.path / "seats.json"
        self.sessions = self.path / "sessions"
        self.replies = self.path / "replies"  # that the gateway does not have yet
        self.unsent = self.path / "unsent"  # lines of the chat, likewise
        self.entered = self.path / "entered.jsonl"  # commands that must not run again
        self.conversations = self.path / "conversations"  # of API seats
        self.access = self.path / "access.json"
        self.worktrees = worktrees_folder() / name  # apart from the tokens
        self.gateway_errors = self.logs / "gateway.stderr"

    @classmethod
    def find(cls, name: str | None = None) -> "RoomHome":
        """Return the room of that name, or of `CSP_ROOM`, or of the project folder."""
        if name := name or os.environ.get("CSP_ROOM"):
            if not _ROOM_NAME.fullmatch(name.lower()):
                raise CspError(f"{name!r} cannot name a room: use up to 64 letters, digits, - or _")
            return cls(name.lower())
        return cls.of_this_folder()

    @classmethod
    def of_this_folder(cls) -> "RoomHome":
        """Return the room that the working folder's project has, or else the one it would get."""
        here = project_at(working_folder())
        names = _default_names(here.name, here.folder)
        likely = [cls(name) for name in reversed(names)]
        for room in likely:
            if room._is_default_of(here) and room._has_inode_of(here):
                return room
        # A room that has moved here comes before one whose project once had this path.
        own = [room for room in likely + cls.every() if room._is_default_of(here)]
        if own:
            return next((room for room in own if room._has_inode_of(here)), own[0])
        numbered = (f"{names[-1]}-{number}" for number in itertools.count(2))
        rooms = map(cls, itertools.chain(names, numbered))
        return next(room for room in rooms if room.recorded_project() is None)

    @classmethod
    def create(cls, name: str | None = None) -> "RoomHome":
        """Like `find`, and make the room's folder if it is new."""
        with files.lock(rooms_lock()):
            room = cls.find(name)
            room.check_is_here()
            if room.recorded_project() is None:
                default = cls.of_this_folder()
                folder = default.project() or project_at(Path.cwd()).folder
                room.keep_project(folder, ProjectRecord(is_default=room.name == default.name))
            elif not room.is_open():  # the project may have been cloned again
                room.note_identity()
        return room

    @classmethod
    def every(cls) -> list["RoomHome"]:
        return [cls(path.parent.name) for path in sorted(state_folder().glob("rooms/*/project"))]

    def recorded_project(self) -> Path | None:
        """Return where the project was last seen, or None for a room that does not exist."""
        text = files.read_if_present(self.project_file)
        return None if text is None else Path(text)

    def record(self) -> ProjectRecord:
        """A room that an earlier release made has none stored, and is the default by its name."""
        if stored := ProjectRecord.read(self.project_record):
            return stored
        folder = self.recorded_project()
        return ProjectRecord(
            folder is not None and self.name in _default_names(folder.name, folder)
        )

    def project(self) -> Path | None:
        """Return where the project is, as far as it can be found, or else where it was."""
        if (recorded := self.recorded_project()) is None:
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
        if (folder := self.project()) is None:
            return False
        if folder == other.folder:
            return True
        is_a_repository = other.git_folder is not None and os.path.exists(folder / ".git")
        return is_a_repository and project_at(folder).git_folder == other.git_folder

    def relocated(self, path: str) -> str:
        """Return where a path is that was stored before the project moved."""
        return relocated(path, self._moves())

    def former_projects(self) -> Iterator[Path]:
        """Yield where the project has been, the latest first."""
        folder = str(self.project())
        for old, new in reversed(self._moves()):
            folder = relocated(folder, [(new, old)])
            yield Path(folder)

    def follower(self) -> Callable[[str], str]:
        """Return a function like `relocated`, for paths that are right at this moment."""
        known = len(self._moves())
        return lambda path: relocated(path, self._moves()[known:])

    def keep_project(self, folder: Path, record: ProjectRecord) -> None:
        record._replace(identity=Identity.of(project_at(folder))).write(self.project_record)
        files.write_private(self.project_file, str(folder))

    def note_identity(self) -> None:
        """Take whatever is in the project's folder for the project, unless that has moved."""
        folder = self.recorded_project()
        if folder is None or folder != self.project() or not os.path.isdir(folder):
            return
        if self.record().identity != Identity.of(project_at(folder)):
            self.keep_project(folder, self.record())

    def give_up_being_default(self) -> None:
        if self.recorded_project() is not None:
            self.record()._replace(is_default=False).write(self.project_record)

    def missing_project_note(self) -> str:
        return (
            f"The project folder of room {self.name}, {self.project()}, is gone. Put it back, "
            f"or run `csp up --room {self.name} --here` in the folder where it is."
        )

    def _moves(self) -> tuple[Move, ...]:
        """Include a move that has yet to be recorded."""
        old = self.recorded_project()
        new = self.project()
        if old is None or new is None or old == new:
            return self.record().moves
        return self.record().with_move(old, new).moves

    def _has_inode_of(self, other: Project) -> bool:
        identity = self.record().identity
        return identity is not None and identity.has_inode_of(other)

    def _is_default_of(self, other: Project) -> bool:
        try:
            record = self.record()
            has_another_path = record.identity and self.recorded_project() != other.folder
            if has_another_path and not self._has_inode_of(other):
                return False  # without a search for where its own project has gone
            return record.is_default and self.belongs_to(other)
        except CspError:  # another project's damaged record must not stop this one
            if self.recorded_project() == other.folder:
                raise
            return False

    def membership(self) -> Membership | None:
        """Return None for a room of this machine's own."""
        if (text := files.read_if_present(self.membership_file)) is None:
            return None
        try:
            stored = json.loads(text)
            if all(stored.pop(key) == value for key, value in _MEMBERSHIP_FORMAT.items()):
                return Membership(**stored)
        except (ValueError, TypeError, KeyError, AttributeError):
            pass
        raise CspError(
            f"{self.membership_file} is damaged, or from a newer CSP. "
            "Delete its folder, and ask for a new invitation."
        )

    def become_member(self, membership: Membership, token: str | None = None) -> None:
        if token:
            files.write_private(self.tokens / membership.seat, token)
        files.write_private(self.membership_file, json.dumps(_MEMBERSHIP_FORMAT | vars(membership)))
        if self.recorded_project() is None:
            files.write_private(self.project_file, str(project_at(Path.cwd()).folder))

    @property
    def is_elsewhere(self) -> bool:
        return self.membership_file.exists()

    def check_is_here(self) -> None:
        if self.is_elsewhere:
            raise CspError(
                f"Room {self.name} runs on another machine, and this can be done only there. "
                f"`csp join --room {self.name}` enters it, and with --leave forgets it."
            )

    def url(self) -> str | None:
        """Return the gateway's address. A dead gateway's is withheld: anyone may listen there."""
        return files.read_if_present(self.url_file) if files.is_locked(self.gateway_lock) else None

    def public_url(self) -> str | None:
        """Return the address for links: the one that other machines use, if it has one."""
        return (url := self.url()) and (files.read_if_present(self.public_url_file) or url)

    def is_open(self) -> bool:
        """Whether a gateway runs, or is about to be started again. One elsewhere is taken to."""
        if self.is_elsewhere:
            return True
        return files.is_locked(self.gateway_lock) or files.is_locked(self.keeper_lock)

    def occupied_seats(self) -> list[str]:
        """Return the seats whose sidecar is alive, connected or not."""
        return [path.name for path in self.seat_locks.glob("*") if files.is_locked(path)]

    def token(self) -> str:
        """Return the token that this process acts with. A seat never gets the owner's."""
        if seat := current_seat():
            token = files.read_if_present(Path(os.environ.get("CSP_SEAT_FILE") or os.devnull))
            if not token:
                raise CspError(f"Seat {seat} has no token: it has left its room, or never joined.")
            return token
        membership = self.membership()
        return files.read_if_present(self.tokens / (membership.seat if membership else HUMAN)) or ""


def _default_names(project_name: str, folder: Path) -> tuple[str, str]:
    """Return the name of a project's room, and the name to use if another project has that."""
    slug = re.sub(r"[^a-z0-9]+", "-", project_name.lower())[:40].strip("-") or "room"
    return slug, f"{slug}-{zlib.crc32(os.fsencode(folder)):08x}"
