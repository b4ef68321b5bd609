"""Choose the seat for a message to `@auto`."""

from csp.gateway.room.messages import deliveries
from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.modes.seat_choice import Candidate, choose_seat
from csp.protocol.errors import Refused
from csp.protocol.names import AUTO, as_addressed
from csp.protocol.seats import SeatChoice


class _Unconfirmed(dict[str, tuple[str, SeatChoice]]):
    """By sender: the text whose choice of a seat waits to be confirmed."""


def choose(room: Room, sender: str, text: str) -> SeatChoice:
    candidates = [
        Candidate(seat.id, room.settings.seat(seat.id), state == "idle" and not seat.waiting)
        for seat in room.state.agents()
        if (state := deliveries.seat_state(room, seat)[0]) not in ("offline", "paused")
        if seat.id != sender and seat.role == "agent"
    ]
    if not candidates:
        raise Refused(f"@{AUTO} has no agent to choose from. Add one with `csp add SEAT`.")
    return choose_seat("messages", text, candidates, room.settings.routing.rules)


def for_auto(room: Room, sender: Seat, names: list[str], text: str) -> SeatChoice | None:
    """Return the choice, or None if it is not to `@auto`. The human confirms by a second send."""
    if AUTO not in (as_addressed(name) for name in names):
        return None
    if len(names) > 1:
        raise Refused(f"@{AUTO} chooses one seat, so do not name other seats.")
    shown, choice = room.features[_Unconfirmed].pop(sender.id, (None, None))
    if choice and shown == text:
        return choice
    choice = choose(room, sender.id, text)
    if room.settings.routing.confirm and sender.role == "owner":
        room.features[_Unconfirmed][sender.id] = text, choice
        raise Refused(
            f"Not sent yet. It would go to {choice.seat} ({choice.reason}). "
            "Send it again to confirm that, or name another seat."
        )
    return choice
