"""Say why a message that waits for a seat is not moving."""

from collections import defaultdict

from csp.gateway.room.messages import deliveries
from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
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
    presence, (state, detail) = room.presence[seat.id], deliveries.condition(room, seat)
    guarded = seat.waiting & room.state.guarded
    stopped = deliveries.blocked_reason(room, seat)
    causes = (state, detail, seat.claimed, guarded, stopped)
    suspects = guarded if state == "idle" and not stopped else seat.waiting
    if causes == presence.features[_LastExplained].causes:
        suspects = suspects & seat.queued
    presence.features[_LastExplained].causes = causes
    changed: dict[str, list[int]] = defaultdict(list)
    for seq in sorted(suspects):
        reason = stopped if seq not in seat.claimed else ""
        reason = reason or _hold_reason(room, seat, seq, state, detail)
        if reason and room.state.mark(seq, seat) != ("held", reason):
            changed[reason].append(seq)
    for reason, messages in changed.items():
        deliveries.move(room, seat, messages, "held", reason)


def _hold_reason(room: Room, seat: Seat, seq: int, state: SeatState, detail: str) -> str:
    if seq in room.state.guarded:
        return (
            f"loop guard: {room.settings.hop_limit} hops without a word from the human; /continue"
        )
    if state == "idle" or (state == "busy" and seq in seat.claimed):
        return ""
    return state if detail in ("", state) else f"{state}: {detail}"
