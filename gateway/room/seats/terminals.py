"""Who may see a seat's terminal, and who may type into it."""

from csp.gateway.room.messages import rate_limits
from csp.gateway.room.room import Room
from csp.gateway.room.seats import orders
from csp.gateway.room.seats.orders import PendingOrder
from csp.gateway.state.room_state import Seat
from csp.protocol.errors import Code, Refused
from csp.protocol.records import TerminalGranted
from csp.protocol.terminals import GrantTerminal, Peek, PressKeys

_NO_KEYS = "{} is an agent's CLI, and keys could answer its dialogs. Send it a message instead."


def grant_for(room: Room, wanted: GrantTerminal) -> TerminalGranted:
    seat = room.seat(wanted.seat)
    agent = room.seat(wanted.to)
    if not seat.wakeable:
        raise Refused(f"{seat.id} runs no program, so it has no terminal.")
    if agent is seat or agent.kind == "shell" or agent.role not in ("agent", "orchestrator"):
        raise Refused(f"A terminal can be granted only to another agent, not to {agent.id}.")
    if wanted.access == "none" and agent.id not in seat.grants:
        raise Refused(f"{agent.id} has no grant for {seat.id}.")
    if wanted.access != "none" and room.presence[seat.id].sidecar is None:
        raise Refused(f"{seat.id} is offline. `csp explain {seat.id}` says why.")
    if wanted.access == "type" and not room.presence[seat.id].takes_keys:
        raise Refused(_NO_KEYS.format(seat.id))
    return TerminalGranted(seat=seat.id, to=agent.id, access=wanted.access)


def reclaim(room: Room, seat: Seat, up_to: int) -> None:
    """End the grants up to this seq, since the human has taken the terminal back."""
    for grant in [grant for grant in seat.grants.values() if grant.seq <= up_to]:
        room.emit(TerminalGranted(seat=seat.id, to=grant.to, access="none"))


def check(room: Room, caller: Seat, wanted: Peek) -> Seat:
    """Return the seat whose terminal the caller wants, or refuse the caller."""
    seat = room.seat(wanted.seat)
    is_typing = isinstance(wanted, PressKeys)
    if caller.role != "owner":
        grant = seat.grants.get(caller.id)
        if grant is None or (is_typing and grant.access != "type"):
            hint = f"csp grant {caller.id} {seat.id}" + (" --keys" if is_typing else "")
            action = "type into" if is_typing else "see"
            cause = f"{caller.id} is not allowed to {action} {seat.id}."
            raise Refused(f"{cause} The human can allow it: {hint}", Code.FORBIDDEN)
        if seat.id in room.state.runs.sealed:
            raise Refused(f"The work of {seat.id} is sealed until the reveal.", Code.FORBIDDEN)
        rate_limits.check(room, caller, wakes=[])
    presence = room.presence.get(seat.id)
    if is_typing and presence and presence.sidecar and not presence.takes_keys:
        raise Refused(_NO_KEYS.format(seat.id), Code.FORBIDDEN)
    return seat


def order(room: Room, caller: Seat, seat: Seat, wanted: Peek) -> PendingOrder:
    grant = None if caller.role == "owner" else seat.grants[caller.id].seq
    kind = "press" if isinstance(wanted, PressKeys) else "peek"
    return orders.give(room, seat, kind=kind, grant=grant, **wanted.model_dump(exclude={"seat"}))
