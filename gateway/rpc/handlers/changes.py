"""Seeing what has changed in the project's files, and undoing it."""

import asyncio

from csp.gateway.rpc.handlers.registry import Call, handles
from csp.gateway.services.changes import diffs, undoing
from csp.protocol import methods
from csp.protocol.changes import Diff, GetDiff, Undo, Undone
from csp.storage.home import project_root
from csp.system.tasks import start_task


@handles(methods.GET_DIFF)
async def _get_diff(call: Call, params: GetDiff) -> Diff:
    project = call.gateway.home.project() or project_root()
    return call.masked(await diffs.make(call.room, call.gateway.changes, project, params))


@handles(methods.UNDO)
async def _undo(call: Call, params: Undo) -> Undone:
    gateway = call.gateway
    call.audit(f"#{params.seq}")
    undoing_it = undoing.take_back(call.room, gateway.home, gateway.changes, call.seat.id, params)
    task = start_task(undoing_it, log_failure=False)
    task.add_done_callback(lambda _: gateway.hub.publish())
    return await asyncio.shield(task)  # if the caller hangs up, the undo is still recorded
