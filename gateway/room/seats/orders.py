"""Orders for a sidecar. They are not journalled, so one that a crash cuts off is not done."""

import secrets
from dataclasses import dataclass

from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.protocol.errors import Refused
from csp.protocol.records import ApprovalSettled
from csp.protocol.terminals import Order, OrderResult


@dataclass
class PendingOrder:
    """An order that a sidecar has yet to carry out."""

    order: Order
    settles: ApprovalSettled | None = None  # what is journalled if it succeeds
    is_in_a_room_turn: bool = False  # the seat was working on a message when the order was given
    done: OrderResult | None = None


class _PendingOrders(dict[str, PendingOrder]):
    """A seat's orders, by id."""


def of(room: Room, seat: str) -> dict[str, PendingOrder]:
    presence = room.presence.get(seat)
    return presence.features[_PendingOrders] if presence else {}


def give(room: Room, seat: Seat, **fields: object) -> PendingOrder:
    if not seat.wakeable:
        raise Refused(f"{seat.id} runs no program, so it has no terminal.")
    if room.presence[seat.id].sidecar is None or seat.exit_status is not None:
        raise Refused(f"{seat.id} is offline. `csp explain {seat.id}` says why.")
    pending = PendingOrder(Order.model_validate({"id": secrets.token_hex(8), **fields}))
    pending.is_in_a_room_turn = bool(seat.submitted)
    of(room, seat.id)[pending.order.id] = pending
    return pending
