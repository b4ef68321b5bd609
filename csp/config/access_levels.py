"""How far each seat's file and shell tools reach. None of those tools can reach this setting."""

import json
from typing import Literal

from csp.config.csp_toml import names_of
from csp.protocol.errors import CspError
from csp.protocol.model import Model
from csp.protocol.names import HUMAN
from csp.protocol.text import one_line
from csp.security import audit
from csp.storage import files
from csp.storage.home import RoomHome
from csp.storage.stored_json import read_stored

Level = Literal["limited", "full"]

LEVELS: dict[Level, str] = {
    "limited": "it can use only the files in its workspace, also through its shell",
    "full": "it can also ask for files elsewhere, and use what `csp access` allows",
}


class Access(Model):
    """Only the level `full` has grants."""

    level: Level = "limited"
    read: list[str] = []
    write: list[str] = []
    network: bool = False
    unconfined: bool = False

    def __str__(self) -> str:
        grants = [*(f"reads {p}" for p in self.read), *(f"writes {p}" for p in self.write)]
        if self.network:
            grants.append("network")
        if self.unconfined:
            grants.append("unconfined shell")
        return one_line(", ".join([self.level, *grants]), 2000)


class _Stored(Model):
    format: Literal["csp-access"] = "csp-access"
    version: Literal[1] = 1
    seats: dict[str, Access] = {}


def level_of(word: str) -> Level:
    if found := next((level for level in LEVELS if level == word.lower()), None):
        return found
    raise CspError(f"The level must be {' or '.join(LEVELS)}, not {word!r}.")


def chosen(room: RoomHome) -> dict[str, Access]:
    hint = "If you delete the file, every seat is limited."
    return (read_stored(room.access, _Stored, hint) or _Stored()).seats


def of(room: RoomHome, seat: str) -> Access:
    """Return a seat's access. A goal's worker has its agent's, and a second seat has its own."""
    known = chosen(room)
    return next((known[name] for name in names_of(seat)[:2] if name in known), Access())


def forget(room: RoomHome, seat: str) -> None:
    """Drop a removed seat's access, since the next seat of that name may be another model."""
    with files.lock(room.access.with_suffix(".lock")):
        if (known := chosen(room)).pop(seat, None):
            files.write_private(room.access, json.dumps(_Stored(seats=known).model_dump()))


def choose(room: RoomHome, seat: str, access: Access) -> None:
    with files.lock(room.access.with_suffix(".lock")):
        stored = _Stored(seats=chosen(room) | {seat: access})
        with audit.recording("allowed", HUMAN, "access", f"{seat}: {access}", room.name):
            files.write_private(room.access, json.dumps(stored.model_dump()))
