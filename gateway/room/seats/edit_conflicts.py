"""Warn when two seats change one file. In worktrees their paths differ, so none is needed."""

from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.protocol.records import Notice
from csp.protocol.text import one_line

_RECENT_SECONDS = 1800
_REMEMBERED = 2000  # files


def note(room: Room, seat: Seat, paths: list[str]) -> None:
    now = room.uptime()
    room.presence[seat.id].has_edited |= bool(paths)
    for path in [] if seat.via else paths:
        other, when = room.edits.pop(path, (seat.id, now))
        room.edits[path] = seat.id, now
        if other != seat.id and now - when < _RECENT_SECONDS:
            cure = "`csp down` and then `csp up --worktrees` give each a copy of its own."
            room.emit(Notice(text=f"{other} and {seat.id} both change {one_line(path)}. {cure}"))
    while len(room.edits) > _REMEMBERED:
        del room.edits[next(iter(room.edits))]
