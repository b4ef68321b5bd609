"""Save a room's seats, so that `csp up` can start them again after it has closed."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from csp.config.csp_toml import Config
from csp.config.provider_config import names_a_model
from csp.launcher import plan
from csp.launcher.plan import SeatPlan
from csp.protocol.errors import CspError
from csp.protocol.model import Model
from csp.protocol.seats import AgentRole, SeatTraits
from csp.sidecar import profiles
from csp.sidecar.profiles import command_line
from csp.storage import files
from csp.storage.home import RoomHome
from csp.storage.stored_json import read_stored


class _Seat(Model):
    profile: str
    command: list[str]
    role: AgentRole
    folder: str
    host: str | None = None
    preset: str | None = None


class _SavedSeats(Model):
    format: Literal["csp-seats"] = "csp-seats"
    version: Literal[1] = 1
    configured: str = ""  # a digest of csp.toml's seats when the room was opened
    seats: dict[str, _Seat] = {}
    left_out: dict[str, _Seat] = {}  # earlier seats that a later `csp up` did not start

    @property
    def known(self) -> dict[str, _Seat]:
        return self.left_out | self.seats


def begin(room: RoomHome, config: Config, seats: Iterable[SeatPlan], fresh: bool = False) -> None:
    kept = {seat.name: _as_stored(seat) for seat in seats}
    before = {} if fresh else _read(room).known
    left_out = {name: seat for name, seat in before.items() if name not in kept}
    _write(room, _SavedSeats(configured=_digest(config), seats=kept, left_out=left_out))


def remember(room: RoomHome, name: str, seat: SeatPlan) -> None:
    stored = _read(room)
    seats = stored.seats | {name: _as_stored(seat)}
    left_out = {other: saved for other, saved in stored.left_out.items() if other != name}
    _write(room, stored.model_copy(update={"seats": seats, "left_out": left_out}))


def forget(room: RoomHome, name: str) -> None:
    stored = _read(room)
    seats = {other: seat for other, seat in stored.seats.items() if other != name}
    _write(room, stored.model_copy(update={"seats": seats}))


def restored(room: RoomHome, config: Config) -> list[SeatPlan]:
    """Return the saved seats, unless they were practice agents or csp.toml now names others."""
    stored = _read(room)
    if config.seats and stored.configured != _digest(config):
        return []
    seats = [
        _with_current_preset(_as_planned(room, name, seat), config)
        for name, seat in stored.seats.items()
        if not plan.is_practice([name])
    ]
    for seat in seats:
        if not _can_run(seat):
            raise CspError(
                f"Seat {seat.name} ran {seat.command[0]} in {seat.folder}, but that program or "
                "folder is gone. "
                "Name the seats that you want, pick them with `csp up --choose`, or start again "
                "with `csp up --fresh`."
            )
    return with_conversations(room, seats)


def brought_back(room: RoomHome, word: str, config: Config) -> SeatPlan | None:
    """Return the seat of this name that was left out, if it can still run as it did."""
    name = word.lower()
    if (stored := _read(room).left_out.get(name)) is None:
        return None
    if name in config.seats:
        seat = plan.for_seat(name, config)
    else:
        seat = _with_current_preset(_as_planned(room, name, stored), config)
    return with_conversations(room, [seat])[0] if _can_run(seat) else None


def plan_of(room: RoomHome, name: str) -> SeatPlan | None:
    seat = _read(room).seats.get(name)
    return None if seat is None else _as_planned(room, name, seat)


def folders(room: RoomHome) -> list[str]:
    return [
        room.project_tracker.relocated(seat.folder)
        for seat in _read(room).seats.values()
        if not seat.host
    ]


def commands(room: RoomHome) -> dict[str, tuple[str, list[str]]]:
    """Return each seat's profile and command line."""
    return {name: (seat.profile, seat.command) for name, seat in _read(room).seats.items()}


def with_conversations(
    room: RoomHome, seats: Iterable[SeatPlan], is_open: bool = False
) -> list[SeatPlan]:
    """Mark the seats that can resume. In an open room, only a seat that was left out can."""
    before = _read(room).left_out if is_open else _read(room).known
    return [replace(seat, resumes=_can_resume(room, seat, before.get(seat.name))) for seat in seats]


def conversation_folder(room: RoomHome, name: str) -> str | None:
    """Return the folder of the seat's last conversation, if it has had one."""
    seat = _read(room).known.get(name)
    return seat.folder if seat and files.read_if_present(room.sessions / name) else None


def asks_for_another_conversation(room: RoomHome, seat: SeatPlan) -> bool:
    """Whether the seat's command has changed, and picks a conversation with a flag of the CLI."""
    before = _read(room).known.get(seat.name)
    has_changed = before is not None and before.command != seat.command
    return has_changed and command_line.chooses_a_conversation(seat.profile, seat.command)


def _can_resume(room: RoomHome, seat: SeatPlan, before: _Seat | None) -> bool:
    """Whether the seat can resume. A CLI finds a conversation only at the path where it had it."""
    if before is None or (before.profile, before.host) != (seat.profile.name, seat.host):
        return False
    if asks_for_another_conversation(room, seat):
        return False
    folder = (
        room.project_tracker.relocated(before.folder)
        if seat.backend.stores_conversations
        else before.folder
    )
    return folder == seat.folder


def _as_planned(room: RoomHome, name: str, stored: _Seat) -> SeatPlan:
    profile = profiles.load(stored.profile)
    seat = SeatPlan(name, profile, stored.command, stored.role, stored.folder, host=stored.host)
    seat = replace(seat, preset=stored.preset)
    if seat.host:
        return seat
    command = [room.project_tracker.relocated(word) for word in seat.command]
    return replace(seat, command=command, folder=room.project_tracker.relocated(seat.folder))


def _with_current_preset(seat: SeatPlan, config: Config) -> SeatPlan:
    """Apply an edit of the seat's preset, which can take a permission away."""
    if seat.host or seat.preset is None or seat.preset not in config.presets:
        return seat
    current = plan.for_seat(seat.preset, config)
    return replace(seat, profile=current.profile, command=current.absolute_command)


def _can_run(seat: SeatPlan) -> bool:
    if seat.host:
        return True
    if not os.path.isdir(seat.folder):
        return False
    if names_a_model(program := seat.command[0]):
        return True  # if its key has gone, its pane says so
    return bool(shutil.which(os.path.join(seat.folder, program) if "/" in program else program))


def _as_stored(seat: SeatPlan) -> _Seat:
    return _Seat.model_validate(vars(seat) | {"profile": seat.profile.name})


def _digest(config: Config) -> str:
    """Digest the configured seats. Traits are left out, since they start no other program."""
    traits = {"seats": {"__all__": set(SeatTraits.model_fields)}}
    seats = config.model_dump_json(include={"seats"}, exclude=traits)
    return hashlib.sha256(seats.encode()).hexdigest()


def _read(room: RoomHome) -> _SavedSeats:
    hint = "`csp up --fresh` ignores this file."
    return read_stored(room.saved_seats, _SavedSeats, hint) or _SavedSeats()


def _write(room: RoomHome, saved: _SavedSeats) -> None:
    # Not pydantic's own JSON, which cannot write a file name that is not UTF-8.
    files.write_private(room.saved_seats, json.dumps(saved.model_dump()))
