"""Find the changes that the journal has recorded, and whose they are. No I/O of its own."""

from itertools import islice
from typing import NamedTuple

from csp.gateway.room.room import Room
from csp.protocol.changes import TurnChanges
from csp.protocol.errors import Refused
from csp.protocol.model import PageRequest
from csp.protocol.names import SYSTEM
from csp.protocol.records import Message, Record, TurnChanged

_LOOK_BACK = 2000  # items of the timeline


class SeatsChanges(NamedTuple):
    seq: int
    seat: str  # whose turn it was. An undo counts for the seat whose turn it takes back
    changes: TurnChanges
    time: float


def at(room: Room, seq: int) -> SeatsChanges:
    """Return the changes of one record, or raise Refused if they are not known."""
    found = _in(room.record(seq)) if 0 < seq <= room.state.seq else None
    if found is None:
        advice = "Give the number of an agent's reply, which `csp log` shows."
        raise Refused(f"#{seq} is not the end of a turn. {advice}")
    if found.changes.files is None:
        raise Refused(f"CSP does not know what #{seq} changed: {found.changes.note}.")
    return found


def recent(room: Room) -> list[SeatsChanges]:
    """Return the present conversation's turns that changed something, oldest first."""
    newest_first = room.state.timeline.within(PageRequest(after=room.state.cleared))
    found = (_in(room.record(seq)) for seq in islice(newest_first, _LOOK_BACK))
    return [each for each in found if each and each.changes.files][::-1]


def _in(record: Record) -> SeatsChanges | None:
    if isinstance(record, TurnChanged):
        return SeatsChanges(record.seq, record.seat, record.changes, record.moment.timestamp())
    if isinstance(record, Message) and record.changes:
        seat = record.to[0] if record.sender == SYSTEM else record.sender
        return SeatsChanges(record.seq, seat, record.changes, record.moment.timestamp())
    return None
