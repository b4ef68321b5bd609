"""Runs and their turns."""

from csp.gateway.room.runs import mid_turn, run_control, run_views
from csp.gateway.rpc.handlers.registry import Call, forward, handles
from csp.protocol import methods
from csp.protocol.errors import Code, Refused
from csp.protocol.model import Nothing
from csp.protocol.runs import (
    ListRuns,
    Modes,
    OneRun,
    RunId,
    RunList,
    RunView,
    StartRun,
)

forward(methods.END_RUN, run_control.end)
forward(methods.NEXT_TURN, run_control.pass_turn)
forward(methods.WORKING, mid_turn.note_work)
forward(methods.VOTE, mid_turn.vote)


@handles(methods.LIST_MODES)
async def _list_modes(call: Call, _: Nothing) -> Modes:
    return Modes(modes=call.gateway.files.catalog.summaries())


@handles(methods.START_RUN)
async def _start_run(call: Call, params: StartRun) -> RunId:
    if call.session.token_info.scopes and (params.source or params.environment or params.folder):
        cause = (
            "A scoped token can start a mode only by name, with no source, environment or folder."
        )
        raise Refused(cause, Code.FORBIDDEN)
    return RunId(run=run_control.start(call.room, call.seat, params))


@handles(methods.LIST_RUNS)
async def _list_runs(call: Call, params: ListRuns) -> RunList:
    return run_views.latest(call.room, params.limit)


@handles(methods.GET_RUN)
async def _get_run(call: Call, params: OneRun) -> RunView:
    return run_views.run(call.room, params.run)
