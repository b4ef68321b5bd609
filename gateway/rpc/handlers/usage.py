"""Usage, budgets, and what CSP adds to a prompt."""

import asyncio

from csp.gateway.room.prompts import context_report
from csp.gateway.room.usage import budgets, usage_report
from csp.gateway.rpc.handlers.registry import Call, handles
from csp.protocol import methods
from csp.protocol.context import ContextReport, GetContext
from csp.protocol.usage import BudgetStatus, GetUsage, SetBudget, UsageReport


@handles(methods.GET_USAGE)
async def _get_usage(call: Call, params: GetUsage) -> UsageReport:
    state = call.room.state
    records = map(call.gateway.journal.reader.record, state.usage.entries[:])
    agents = [seat.id for seat in state.programs() if seat.kind != "shell"]
    await call.gateway.hub.readable()
    return await asyncio.to_thread(usage_report.add_up, records, params, agents)


@handles(methods.SET_BUDGET)
async def _set_budget(call: Call, params: SetBudget) -> BudgetStatus:
    change = budgets.change_for(call.room, params)
    call.audit(params.model_dump_json(exclude_defaults=True))
    call.room.emit(change)
    return budgets.status(call.room)


@handles(methods.GET_CONTEXT)
async def _get_context(call: Call, params: GetContext) -> ContextReport:
    return context_report.view(call.room, params)
