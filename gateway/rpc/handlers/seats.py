"""The roster, and the terminals of its seats."""

from csp.gateway.room.messages import deliveries, rate_limits
from csp.gateway.room.seats import roster, terminals
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.gateway.services import exited_panes
from csp.gateway.state.room_state import Seat
from csp.protocol import methods as m
from csp.protocol.errors import Refused
from csp.protocol.links import Credentials
from csp.protocol.seats import AddSeat, Configure, OneSeat, Seats, TakeSeat
from csp.protocol.terminals import GrantTerminal, Peek, PressKeys, Screen
from csp.protocol.text import count
from csp.protocol.views import JournalPosition


@handles(m.ADD_SEAT)
async def _add_seat(call: Call, params: AddSeat) -> Credentials:
    seat = roster.add(call.room, params)
    call.gateway.connections.evict(seat)  # whoever sat there before must not come back
    call.gateway.connections.expect(seat)
    return Credentials(seat=seat.id, id=seat.id, token=call.gateway.tokens.of(seat.id))


@handles(m.TAKE_SEAT)
async def _take_seat(call: Call, params: TakeSeat) -> JournalPosition:
    rate_limits.check(call.room, call.seat, [])
    roster.take(call.room, call.seat, params)
    call.gateway.connections.sidecars.pop(
        call.seat.id, None
    )  # one whose CLI has ended may still be connected
    call.gateway.connections.expect(call.seat)
    return call.position()


@handles(m.REMOVE_SEAT)
async def _remove_seat(call: Call, params: OneSeat) -> Seats:
    seat = call.room.seat(params.seat)
    roster.remove(call.room, seat)
    call.gateway.connections.evict(seat)
    return Seats(seats=[seat.id])


@handles(m.CONFIGURE)
async def _configure(call: Call, params: Configure) -> Seats:
    return Seats(seats=[seat.id for seat in roster.configure(call.room, params)])


@handles(m.FORCE)
async def _force(call: Call, params: OneSeat) -> Seats:
    seat = call.room.seat(params.seat)
    deliveries.check_force(call.room, seat)
    call.audit(m.FORCE, seat.id)
    deliveries.force(call.room, seat)
    return Seats(seats=[seat.id])


@handles(m.RESTART)
async def _restart(call: Call, params: OneSeat) -> Seats:
    seat = call.room.seat(params.seat)
    if not _is_offline(call, seat):
        raise Refused(f"{seat.id} is not offline, so it was left alone.")
    await exited_panes.restart(call.gateway.home, seat.id)
    return Seats(seats=[seat.id])


@handles(m.PEEK)
async def _peek(call: Call, params: Peek) -> Screen:
    if call.seat.role == "owner" and _is_offline(call, seat := call.room.seat(params.seat)):
        return Screen(screen=await exited_panes.last_screen(call.gateway.home, seat.id))
    return await _at_its_terminal(call, params)


@handles(m.PRESS)
async def _press(call: Call, params: PressKeys) -> Screen:
    return await _at_its_terminal(call, params)


@handles(m.GRANT_TERMINAL)
async def _lend(call: Call, params: GrantTerminal) -> JournalPosition:
    grant = terminals.grant_for(call.room, params)
    call.audit(m.GRANT_TERMINAL, f"{grant.seat} to {grant.to}: {grant.access}")
    call.room.emit(grant)
    return call.position()


def _is_offline(call: Call, seat: Seat) -> bool:
    return seat.wakeable and deliveries.condition(call.room, seat)[0] == "offline"


async def _at_its_terminal(call: Call, params: Peek) -> Screen:
    seat = terminals.check(call.room, call.seat, params)
    if isinstance(params, PressKeys):
        call.audit(m.PRESS, f"{count(len(params.text) + len(params.keys), 'key')} into {seat.id}")
    pending = terminals.order(call.room, call.seat, seat, params)
    return Screen(screen=(await call.gateway.connections.outcome_of(seat.id, pending)).screen)
