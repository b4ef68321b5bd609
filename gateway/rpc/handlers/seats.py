"""Adding, removing and configuring seats."""

from csp.gateway.room.messages import deliveries, rate_limits
from csp.gateway.room.seats import roster
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.protocol import methods
from csp.protocol.access import Credentials
from csp.protocol.rooms import JournalPosition
from csp.protocol.seats import AddSeat, Configure, OneSeat, Seats, TakeSeat


@handles(methods.ADD_SEAT)
async def _add_seat(call: Call, params: AddSeat) -> Credentials:
    seat = roster.add(call.room, params)
    call.gateway.connections.evict(seat)  # whoever sat there before must not come back
    call.gateway.connections.expect(seat)
    return Credentials(seat=seat.id, id=seat.id, token=call.gateway.tokens.of(seat.id))


@handles(methods.TAKE_SEAT)
async def _take_seat(call: Call, params: TakeSeat) -> JournalPosition:
    rate_limits.check(call.room, call.seat, [])
    roster.take(call.room, call.seat, params)
    # A sidecar whose CLI has ended may still be connected.
    call.gateway.connections.sidecars.pop(call.seat.id, None)
    call.gateway.connections.expect(call.seat)
    return call.position()


@handles(methods.REMOVE_SEAT)
async def _remove_seat(call: Call, params: OneSeat) -> Seats:
    seat = call.room.seat(params.seat)
    roster.remove(call.room, seat)
    call.gateway.connections.evict(seat)
    return Seats(seats=[seat.id])


@handles(methods.CONFIGURE)
async def _configure(call: Call, params: Configure) -> Seats:
    return Seats(seats=[seat.id for seat in roster.configure(call.room, params)])


@handles(methods.FORCE)
async def _force(call: Call, params: OneSeat) -> Seats:
    seat = call.room.seat(params.seat)
    deliveries.check_force(call.room, seat)
    call.audit(seat.id)
    deliveries.force(call.room, seat)
    return Seats(seats=[seat.id])
