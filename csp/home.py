"""Where CSP keeps things, and which room a command means."""

import json
import os
import re
import sys
import zlib
from pathlib import Path

from csp import files
from csp.protocol.errors import CspError
from csp.protocol.names import HUMAN

_ROOM_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_MEMBERSHIP_FORMAT = {"format": "csp-membership", "version": 1}


def config_folder() -> Path:
    return _folder("XDG_CONFIG_HOME", ".config")


def state_folder() -> Path:
    return _folder("XDG_STATE_HOME", ".local/state")


def index_folder() -> Path:
    return _folder("XDG_CACHE_HOME", ".cache") / "index"


def _folder(variable: str, default: str) -> Path:
    if home := os.environ.get("CSP_HOME"):
        return Path(home).expanduser().absolute()
    return Path(os.environ.get(variable) or Path.home() / default).absolute() / "csp"


def csp_command(*arguments: str) -> list[str]:
    """Return the command line of this very installation. -P keeps the cwd off `sys.path`."""
    return [sys.executable, "-P", "-m", "csp", *arguments]


def project_root() -> Path:
    """Return the root of the main git worktree, or else the working folder."""
    here = Path.cwd().resolve()
    for folder in (here, *here.parents):
        git = folder / ".git"
        if git.is_dir():
            return folder
        if git.is_file():
            return _main_worktree(git) or folder
    return here


def memory_folder() -> Path:
    return project_root() / ".csp" / "memory"


def _main_worktree(git_file: Path) -> Path | None:
    git_dir = git_file.parent / os.fsdecode(git_file.read_bytes()).removeprefix("gitdir:").strip()
    common = files.read_if_present(git_dir / "commondir")  # a submodule has none
    if common is None:
        return None
    shared = (git_dir / common.strip()).resolve()
    return shared.parent if shared.name == ".git" else shared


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
        self.conversations = self.path / "conversations"  # of API seats
        self.access = self.path / "access.json"
        self.worktrees = state_folder() / "worktrees" / name  # apart from the tokens
        self.gateway_errors = self.logs / "gateway.stderr"

    @classmethod
    def find(cls, name: str | None = None) -> "RoomHome":
        """Return the room of that name, or of `CSP_ROOM`, or of the project folder."""
        if name := name or os.environ.get("CSP_ROOM"):
            if not _ROOM_NAME.fullmatch(name.lower()):
                raise CspError(f"{name!r} cannot name a room: use up to 64 letters, digits, - or _")
            return cls(name.lower())
        root = project_root()
        slug = re.sub(r"[^a-z0-9]+", "-", root.name.lower())[:40].strip("-") or "room"
        short, unique = cls(slug), cls(f"{slug}-{zlib.crc32(os.fsencode(root)):08x}")
        return short if short.project() in (None, root) and not unique.path.exists() else unique

    @classmethod
    def create(cls, name: str | None = None) -> "RoomHome":
        """Like `find`, and make the room's folder if it is new."""
        # The lock keeps two projects of one name from both taking that name.
        with files.lock(state_folder() / "rooms.lock"):
            room = cls.find(name)
            room.check_is_here()
            if room.project() is None:
                files.write_private(room.project_file, str(project_root()))
        return room

    @classmethod
    def every(cls) -> list["RoomHome"]:
        return [cls(path.parent.name) for path in sorted(state_folder().glob("rooms/*/project"))]

    def project(self) -> Path | None:
        text = files.read_if_present(self.project_file)
        return None if text is None else Path(text)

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
        if self.project() is None:
            files.write_private(self.project_file, str(project_root()))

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
