"""Find what lies open to others: files that they can read or change, and ports beyond loopback."""

import contextlib
import ipaddress
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from csp.storage import locations
from csp.system import processes

_PRIVATE = ("rooms", "trusted", "telegram", "keys.json", "audit.jsonl")  # in the state folder
_COMMANDING = ("csp.toml", "profiles", "modes", "orchestrator.md")  # in the config folder
_ANY_ACCESS = 0o077
_WRITING = 0o022


class OpenFile(NamedTuple):
    path: Path
    mode: int
    excess: int  # the bits that should be off
    is_ours: bool

    def tighten(self) -> None:
        self.path.chmod(self.mode & ~self.excess)


class Listener(NamedTuple):
    program: str
    address: str
    port: int

    @property
    def is_local(self) -> bool:
        address = ipaddress.ip_address(self.address)
        return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def open_files(secret: Iterable[Path] = ()) -> Iterator[OpenFile]:
    """Yield the state that others can read, and the settings that others can write."""
    state = locations.state_folder()
    config = locations.config_folder()
    for path in (*secret, *_trees(state, _PRIVATE)):
        yield from _with_excess(path, _ANY_ACCESS)
    for path in (*dict.fromkeys([state, config]), *_trees(config, _COMMANDING)):
        yield from _with_excess(path, _WRITING)


def listeners(pid: int) -> list[Listener]:
    """Return the TCP ports of this process and of all that it has started."""
    found = []
    with contextlib.suppress(psutil.Error):
        for process in (psutil.Process(pid), *processes.descendants_of(pid)):
            with contextlib.suppress(psutil.Error):
                found += [
                    Listener(process.name(), *connection.laddr)
                    for connection in process.net_connections("tcp")
                    if connection.status == psutil.CONN_LISTEN
                ]
    return found


def _trees(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    for name in names:
        yield folder / name
        yield from sorted((folder / name).rglob("*"))


def _with_excess(path: Path, forbidden: int) -> Iterator[OpenFile]:
    with contextlib.suppress(FileNotFoundError):
        status = path.lstat()
        mode = stat.S_IMODE(status.st_mode)
        # A link leads to a file of the user's own. A sticky folder keeps others' hands off.
        if mode & forbidden and not (stat.S_ISLNK(status.st_mode) or mode & stat.S_ISVTX):
            yield OpenFile(path, mode, forbidden, status.st_uid == os.getuid())
