"""Runs and their turns."""

from csp.gateway.room.runs import mid_turn, run_control, run_views
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.protocol import methods as m
from csp.protocol.errors import Code, Refused
from csp.protocol.runs import ListRuns, RunList
from csp.protocol.views import RunView


@handles(m.LIST_MODES)
async def _list_modes(call: Call, _: m.Nothing) -> m.Modes:
    return m.Modes(modes=call.room.catalog.summaries())


@handles(m.START_RUN)
async def _start_run(call: Call, params: m.StartRun) -> m.RunId:
    if call.session.grant.scopes and (params.source or params.environment or params.folder):
        cause = "A scoped token starts modes by name alone: a command of its own could do anything."
        raise Refused(cause, Code.FORBIDDEN)
    return m.RunId(run=run_control.start(call.room, call.seat, params))


@handles(m.LIST_RUNS)
async def _list_runs(call: Call, params: ListRuns) -> RunList:
    return run_views.latest(call.room, params.limit)


@handles(m.GET_RUN)
async def _get_run(call: Call, params: m.OneRun) -> RunView:
    return run_views.run(call.room, params.run)


@handles(m.END_RUN)
async def _end_run(call: Call, params: m.EndRun) -> m.RunId:
    return m.RunId(run=run_control.end(call.room, call.seat, params))


@handles(m.NEXT_TURN)
async def _next_turn(call: Call, params: m.NextTurn) -> m.Seats:
    return m.Seats(seats=run_control.pass_turn(call.room, call.seat, params))


@handles(m.WORKING)
async def _working(call: Call, params: m.Working) -> m.JournalPosition:
    mid_turn.note_work(call.room, call.seat, params.note)
    return call.position()


@handles(m.VOTE)
async def _vote(call: Call, params: m.Vote) -> m.JournalPosition:
    mid_turn.vote(call.room, call.seat, params)
    return call.position()
