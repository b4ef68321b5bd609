"""Adding, removing and configuring seats, and seeing or typing into their terminals."""

from csp.gateway.room.messages import deliveries, rate_limits
from csp.gateway.room.seats import roster, terminals
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.protocol import methods
from csp.protocol.access import Credentials
from csp.protocol.errors import Refused
from csp.protocol.rooms import JournalPosition
from csp.protocol.seats import AddSeat, Configure, OneSeat, Seats, TakeSeat
from csp.protocol.terminals import GrantTerminal, Peek, PressKeys, Screen
from csp.protocol.text import count
from csp.storage.locations import csp_command
from csp.system import command_runner

_PANE_SECONDS = 20


@handles(methods.ADD_SEAT)
async def _add_seat(call: Call, params: AddSeat) -> Credentials:
    seat = roster.add(call.room, params)
    call.gateway.connections.evict(seat)  # the seat's earlier holder must not come back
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


@handles(methods.PEEK)
async def _peek(call: Call, params: Peek) -> Screen:
    seat = call.room.seat(params.seat)
    if call.seat.role == "owner" and deliveries.is_offline(call.room, seat):
        return Screen(screen=await _run_csp_pane(call, seat.id))
    return await _give_order(call, params)


async def _give_order(call: Call, params: Peek) -> Screen:
    seat = terminals.check(call.room, call.seat, params)
    if isinstance(params, PressKeys):
        call.audit(f"{count(len(params.text) + len(params.keys), 'key')} into {seat.id}")
    pending = terminals.order(call.room, call.seat, seat, params)
    return Screen(screen=(await call.gateway.connections.outcome_of(seat.id, pending)).screen)


handles(methods.PRESS)(_give_order)


@handles(methods.GRANT_TERMINAL)
async def _grant(call: Call, params: GrantTerminal) -> JournalPosition:
    grant = terminals.grant_for(call.room, params)
    call.audit(f"{grant.seat} to {grant.to}: {grant.access}")
    call.room.emit(grant)
    return call.position()


@handles(methods.RESTART)
async def _restart(call: Call, params: OneSeat) -> Seats:
    seat = call.room.seat(params.seat)
    if not deliveries.is_offline(call.room, seat):
        raise Refused(f"{seat.id} is not offline, so it was not restarted.")
    await _run_csp_pane(call, seat.id, "--restart")
    return Seats(seats=[seat.id])


async def _run_csp_pane(call: Call, *words: str) -> str:
    """Reach an offline seat's pane. It has no sidecar, and the gateway knows nothing of tmux."""
    command = csp_command("pane", "--room", call.gateway.home.name, *words)
    output, status = await command_runner.execute(command, _PANE_SECONDS)
    if status != 0:
        raise Refused(output.removeprefix("csp: "))
    return output
