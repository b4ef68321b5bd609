"""Say why a message that waits for a seat is not moving."""

from collections import defaultdict

from csp.gateway.room.messages import deliveries
from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.protocol.deliveries import Hold
from csp.protocol.seats import SeatState


class _LastExplained:
    causes: object = None  # what a seat's holds were last explained by


def explain(room: Room) -> None:
    """Journal the reason for each waiting message, wherever it has changed."""
    for seat in room.state.programs():
        if seat.waiting:
            _explain_for(room, seat)


def _explain_for(room: Room, seat: Seat) -> None:
    """This runs after every command, so a long queue is gone through only if a cause is new."""
    presence = room.presence[seat.id]
    state, detail = deliveries.condition(room, seat)
    guarded = seat.waiting & room.state.guarded
    blocked = deliveries.blocked_reason(room, seat)
    causes = (state, detail, seat.claimed, guarded, blocked)
    suspects = guarded if state == "idle" and not blocked else seat.waiting
    if causes == presence.features[_LastExplained].causes:
        suspects = suspects & seat.queued
    presence.features[_LastExplained].causes = causes
    changed: dict[tuple[Hold, str], list[int]] = defaultdict(list)
    for seq in sorted(suspects):
        if hold := _hold(room, seat, seq, blocked, state, detail):
            mark = room.state.mark(seq, seat)
            if not mark or (mark.cause, mark.reason) != hold:
                changed[hold].append(seq)
    for (cause, reason), messages in changed.items():
        deliveries.move(room, seat, messages, cause, reason)


def _hold(
    room: Room, seat: Seat, seq: int, blocked: str, state: SeatState, detail: str
) -> tuple[Hold, str] | None:
    if blocked and seq not in seat.claimed:
        return "blocked", blocked
    if seq in room.state.guarded:
        hops = room.settings.hop_limit
        return "loop_guard", f"loop guard: {hops} hops without a word from the human; /continue"
    if state == "idle" or (state == "busy" and seq in seat.claimed):
        return None
    return state, state if detail in ("", state) else f"{state}: {detail}"
