"""Change a goal's status, as far as the table in `csp.protocol.goals` allows."""

from typing import Any

from csp.gateway.goals.state import Goal, GoalIndex
from csp.gateway.room.room import Room
from csp.gateway.room.runs import run_ending
from csp.gateway.room.usage import budgets
from csp.modes.format import document
from csp.modes.goals import plans
from csp.modes.goals.operations import Propose
from csp.protocol import goals
from csp.protocol.errors import FieldError, Refused
from csp.protocol.names import HUMAN
from csp.protocol.records import ApprovalSettled, GoalStatusChanged
from csp.protocol.text import one_line, plain
from csp.protocol.usage import BudgetUse

_COMMANDS = ("start", "pause", "resume", "cancel")  # the moves that the human can make


def find(room: Room, name: str) -> Goal:
    known = room.state.folds[GoalIndex].all
    if (goal := known.get("g" + name.lower().removeprefix("g"))) is None:
        raise Refused(f"There is no goal {name!r}. `csp goal list` shows them.")
    return goal


def move(room: Room, goal: Goal, how: goals.Move, by: str, reason: str = "", **facts: Any) -> None:
    if (status := goals.TRANSITIONS[goal.status].get(how)) is None:
        possible = [command for command in goals.TRANSITIONS[goal.status] if command in _COMMANDS]
        hint = f" It can {' or '.join(possible)}." if possible else ""
        raise Refused(f"{goals.status_text(goal.id, goal.status)}, so it cannot {how}.{hint}")
    reason = one_line(reason, 1000)
    room.emit(
        GoalStatusChanged(
            goal=goal.id, run=goal.run, move=how, status=status, by=by, reason=reason, **facts
        )
    )


def edit(room: Room, by: str, wanted: goals.EditPlan) -> Goal:
    goal = _open(room, wanted.id)
    if goal.status != "planned":
        state = goals.status_text(goal.id, goal.status)
        raise Refused(f"{state}. A plan can be changed only before it starts.")
    try:
        written = document.read(wanted.plan).data
    except document.InvalidDocument as error:
        raise Refused(str(document.InvalidDocument(error.problems, "plan"))) from None
    keys = written.keys() if isinstance(written, dict) else set()
    if key := min(keys - goals.Plan.model_fields.keys(), default=""):
        cause = f"A plan has only `tasks` and `risks`, and no `{key}`."
        if key in goals.GoalCommands.model_fields:
            cause += f" `csp goal start {goal.id} --{key}` changes that."
        raise Refused(cause)
    plan = plans.assigned(plans.checked(written, goal.brief.agents), goal.brief)
    move(room, goal, "propose", by, "the plan was edited", plan=plan)
    return goal


def start(room: Room, by: str, wanted: goals.StartGoal) -> Goal:
    commands = _commands_in(wanted)
    goal = find(room, wanted.id)
    if goal.status != "running" or commands:  # otherwise the call is a repeat
        move(room, _open(room, goal.id), "start", by, _starting_point(goal), commands=commands)
    if goal.approval in room.state.approvals.open:
        room.emit(ApprovalSettled(id=goal.approval, outcome="allow", by=by))
    return goal


def pause(room: Room, by: str, name: str, reason: str) -> Goal:
    goal = find(room, name)
    if goal.status != "paused":
        move(room, _open(room, name), "pause", by, reason or f"{_person(by)} paused it")
    return goal


def resume(room: Room, by: str, wanted: goals.ResumeGoal) -> Goal:
    goal = _open(room, wanted.id)
    budget = goal.budget.changed(wanted.budget)
    advice = plain(wanted.advice).strip()
    if budget.is_unlimited:
        cause = "A goal runs unattended, so it must keep a limit"
        raise FieldError("budget", f"{cause}.", f"{cause}, such as --max-cost 10.")
    run = room.state.runs.get(goal.run)
    if goal.status == "paused" and (limit := budgets.limit_reached(room, run, budget)):
        whose = "the room's" if limit.scope == "room" else "its"
        problem = f"{goal.id} stays paused because {whose} budget is spent: {limit}."
        raise FieldError("budget", problem, f"{goal.id} stays paused because {spent(goal, limit)}")
    _check_is_awaited(room, goal, advice, wanted.approve)
    commands = _commands_in(wanted)
    if commands and not (goal.last_move and goal.last_move.awaited):
        raise Refused("The check and setup can be changed at the start, or when a goal is stuck.")
    how: goals.Move = "replan" if goal.status == "paused" and not goal.is_accepted else "resume"
    reason = "; ".join(
        f"the {name} is now `{line}`" for name, line in commands or () if line is not None
    )
    facts = {"advice": advice, "approves": wanted.approve, "budget": budget, "commands": commands}
    move(room, goal, how, by, reason, **facts)
    return goal


def cancel(room: Room, by: str, name: str, reason: str = "") -> Goal:
    """End the goal's run. The goal is `cancelled` once its workers' work has been saved."""
    goal = find(room, name)
    if goal.run in room.state.runs.open:
        reason = reason or f"{_person(by)} cancelled it"
        if goal.last_move and "budget" in goal.last_move.needs:  # its reason says how to resume
            reason += ", while it was paused: the budget is spent"
        elif goal.last_move and goal.last_move.needs:
            reason += f", while it was paused: {goal.last_move.reason}"
        run_ending.end(room, room.state.runs.open[goal.run], "cancelled", reason)
    elif goal.status in ("done", "failed"):
        raise Refused(f"{goals.status_text(goal.id, goal.status)} already.")
    return goal


def spent(goal: Goal, limit: BudgetUse) -> str:
    if limit.scope == "room":
        command = limit.command_to_raise
        return f"the room's budget is spent: {limit}. Raise it with `csp {command}`, and resume"
    flag = f"--max-{limit.unit.replace('_', '-')} N"
    return f"its budget is spent: {limit}. To continue: csp goal resume {goal.id} {flag}"


def _person(seat: str) -> str:
    return "the human" if seat == HUMAN else seat


def _open(room: Room, name: str) -> Goal:
    goal = find(room, name)
    if not (goal.is_over or goal.run in room.state.runs.open):
        raise Refused(f"{goal.id} is ending.")
    return goal


def _check_is_awaited(room: Room, goal: Goal, advice: str, approves: bool) -> None:
    """Refuse advice or an approval that no step waits for."""
    needs = goal.last_move.needs if goal.last_move else []
    live = room.live_runs.get(goal.run)
    waiting = live.execution.actions.values() if live else []
    is_taken_over = goal.is_accepted and any(isinstance(task, Propose) for task in waiting)
    if advice and not ("advice" in needs or "verdict" in needs or is_taken_over):
        raise Refused(f"No task of {goal.id} is stuck, so no agent would get that advice.")
    if approves and ("verdict" not in needs or is_taken_over):
        raise Refused(f"No task of {goal.id} needs approval.")


def _commands_in(wanted: goals.GoalCommands) -> goals.GoalCommands | None:
    commands = goals.GoalCommands(check=wanted.check, setup=wanted.setup)
    return None if commands == goals.GoalCommands() else commands


def _starting_point(goal: Goal) -> str:
    checkout = goal.brief.checkout
    dirty = ", without your uncommitted changes" if checkout.is_dirty else ""
    return f"on {goal.brief.branch}, from {checkout.branch or 'HEAD'} at {checkout.head[:7]}{dirty}"
