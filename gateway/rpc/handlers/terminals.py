"""Seeing a seat's terminal, typing into it, and granting that to an agent."""

from csp.gateway.room.messages import deliveries
from csp.gateway.room.seats import terminals
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.gateway.services import exited_panes
from csp.protocol import methods
from csp.protocol.rooms import JournalPosition
from csp.protocol.terminals import GrantTerminal, Peek, PressKeys, Screen
from csp.protocol.text import count


@handles(methods.PEEK)
async def _peek(call: Call, params: Peek) -> Screen:
    if call.seat.role == "owner" and deliveries.is_offline(
        call.room, seat := call.room.seat(params.seat)
    ):
        return Screen(screen=await exited_panes.last_screen(call.gateway.home, seat.id))
    return await _give_order(call, params)


@handles(methods.PRESS)
async def _press(call: Call, params: PressKeys) -> Screen:
    return await _give_order(call, params)


@handles(methods.GRANT_TERMINAL)
async def _grant(call: Call, params: GrantTerminal) -> JournalPosition:
    grant = terminals.grant_for(call.room, params)
    call.audit(methods.GRANT_TERMINAL, f"{grant.seat} to {grant.to}: {grant.access}")
    call.room.emit(grant)
    return call.position()


async def _give_order(call: Call, params: Peek) -> Screen:
    seat = terminals.check(call.room, call.seat, params)
    if isinstance(params, PressKeys):
        call.audit(
            methods.PRESS, f"{count(len(params.text) + len(params.keys), 'key')} into {seat.id}"
        )
    pending = terminals.order(call.room, call.seat, seat, params)
    return Screen(screen=(await call.gateway.connections.outcome_of(seat.id, pending)).screen)
