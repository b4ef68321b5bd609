"""Count what seats spend. At a limit nobody is woken, and a turn that has begun runs to its end.

A budget of time counts only work, since a room stays open for days and a dialog can wait all night.
"""

import math
from collections.abc import Collection

from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.gateway.state.run_state import Run
from csp.protocol.errors import FieldError, Refused
from csp.protocol.records import BudgetSet, Notice, UsageRecorded
from csp.protocol.usage import (
    Budget,
    Budgets,
    BudgetStatus,
    BudgetUse,
    RunBudget,
    Scope,
    SetBudget,
    Unit,
    UsageTotals,
    UsageUpdate,
    read_limit,
)

_WARNING = 0.8


def status(room: Room) -> BudgetStatus:
    budgets = Budgets(room=_budget(room, "room"), run=_budget(room, "run"))
    return BudgetStatus(
        spent=room.state.usage.spent["room"], budgets=budgets, shares=_use_of_limits(room)
    )


def blocked_reason(room: Room, scopes: Collection[Scope] = ("room", "run")) -> str:
    """Say why nobody may be woken, if that is so."""
    for limit in _use_of_limits(room):
        if limit.fraction >= 1 and limit.scope in scopes:
            command = limit.command_to_raise
            return f"the {limit.scope}'s budget is spent. Raise it with `csp {command}`"
    return ""


def use_by_run(room: Room, run: Run, budget: RunBudget) -> list[BudgetUse]:
    """Return how much a run in the background has spent of its own budget."""
    return budget.shares("run", room.state.usage.runs[run.id], run.turns)


def limit_reached(room: Room, run: Run, budget: RunBudget, is_new: bool = True) -> BudgetUse | None:
    """Return the limit that blocks a turn, if any. A turn that has begun is counted already."""
    of_the_room = _budget(room, "room").shares("room", room.state.usage.spent["room"])
    shares = [*use_by_run(room, run, budget), *of_the_room]
    return next((s for s in shares if s.fraction >= 1 and (is_new or s.unit != "turns")), None)


def record_usage(room: Room, seat: Seat, report: UsageUpdate, cost: float | None) -> None:
    state = room.state
    if state.usage.keys.get(seat.id) == report.key:
        return
    spending = report.spending.model_copy(update={"cost_usd": cost, "priced_usd": cost or 0})
    turn = next((seq for seq in report.messages if seq in state.transcript), None)
    before = _use_of_limits(room)
    had_a_price = state.usage.spent["room"].cost_usd is not None
    run = _run_of(room, seat, turn)
    has_a_limit = any(limit.unit == "cost" for limit in before)
    was_bound = (had_a_price and has_a_limit) or _is_bound_by_cost(room, run)
    used = UsageRecorded(
        seat=seat.id, key=report.key, model=report.model, spending=spending, turn=turn, run=run
    )
    room.emit(used)
    for old, new in zip(before, _use_of_limits(room), strict=True):
        if warning := _warning(old, new):
            room.emit(Notice(text=warning))
    if was_bound and cost is None:
        model = report.model or f"the model of {seat.id}"
        room.emit(Notice(text=f"No price is known for {model}, so cost limits do not apply."))


def change_for(room: Room, wanted: SetBudget) -> BudgetSet:
    given = {unit: _as_a_limit(unit, limit) for unit, limit in wanted.limits.items()}
    limits = _budget(room, wanted.scope).model_dump() | given
    budget = Budget.model_validate(limits) if given else None
    return BudgetSet(scope=wanted.scope, budget=budget, reset=wanted.reset)


def _as_a_limit(unit: Unit, given: float | str | None) -> float | None:
    if given is None:
        return None
    if not isinstance(given, str):
        if not 0 <= given < math.inf:
            raise FieldError(unit, "A limit is a number, 0 or more.")
        given = f"{given:.0f}" if unit == "tokens" else f"{given:f}"
    try:
        return read_limit(unit, given)
    except Refused as error:
        raise FieldError(unit, str(error)) from None


def _is_bound_by_cost(room: Room, run: int | None) -> bool:
    """Whether a run in the background has a limit on its cost, which is known so far."""
    budget = run and room.policy(run).budget
    if not (run and budget and budget.cost is not None):
        return False
    return room.state.usage.runs[run].cost_usd is not None


def _budget(room: Room, scope: Scope) -> Budget:
    budget: Budget = room.state.usage.budgets.get(scope) or getattr(room.settings.budget, scope)
    return budget


def _use_of_limits(room: Room) -> list[BudgetUse]:
    spent: dict[Scope, UsageTotals] = room.state.usage.spent
    of_a_run = _budget(room, "run").shares("run", spent["run"]) if room.state.runs.current else []
    return [*_budget(room, "room").shares("room", spent["room"]), *of_a_run]


def _run_of(room: Room, seat: Seat, turn: int | None) -> int | None:
    """Return the run that the usage counts for. A run's last usage comes after its end."""
    if seat.kind == "worker":
        return room.state.reserved[seat.id]
    metadata = room.state.transcript.metadata(turn or 0)
    run = room.state.runs.current
    return (metadata and metadata.run) or (run.id if run and turn and turn > run.id else None)


def _warning(old: BudgetUse, new: BudgetUse) -> str:
    if old.fraction < 1 <= new.fraction:
        hint = f"Messages are held until you raise it with /{new.command_to_raise}."
        return f"The {new.scope}'s budget is spent: {new}. {hint}"
    if old.fraction < _WARNING <= new.fraction:
        return f"The {new.scope} has used {new.fraction:.0%} of its budget: {new}."
    return ""
