"""Orders for a sidecar. They are not journalled: one that a crash cuts off is simply not done."""

import secrets

from csp.gateway.room.room import PendingOrder, Room
from csp.gateway.state.room_state import Seat
from csp.protocol.errors import Refused
from csp.protocol.terminals import Order


def give(room: Room, seat: Seat, **fields: object) -> PendingOrder:
    presence = room.presence.get(seat.id)
    if presence is None:
        raise Refused(f"{seat.id} runs no program, so it has no terminal.")
    if presence.sidecar is None or seat.exit_status is not None:
        raise Refused(f"{seat.id} is offline. `csp explain {seat.id}` says why.")
    errand = PendingOrder(Order.model_validate({"id": secrets.token_hex(8), **fields}))
    presence.errands[errand.order.id] = errand
    return errand


def withdraw(room: Room, seat: str, errand: PendingOrder) -> None:
    if presence := room.presence.get(seat):
        presence.errands.pop(errand.order.id, None)
