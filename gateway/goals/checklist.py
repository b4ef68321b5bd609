"""What the human reads before a goal may start."""

import textwrap

from csp.gateway.goals.state import Goal
from csp.gateway.room.room import Room
from csp.protocol.goals import Plan, PlannedTask
from csp.protocol.usage import UsageTotals, dollars

_TURNS_A_TASK = (2, 6)  # work and review; and the same with two retries


def of(room: Room, goal: Goal) -> str:
    if (plan := goal.plan) is None:
        return ""
    sections = {
        "Steps": [line for task in plan.tasks for line in _task(task, goal)],
        "Permissions": _permissions(room, goal),
        "Risks": [*_own_risks(room, goal), *plan.risks] or ["The planner named none."],
        "Cost": _cost(room, goal, plan),
    }
    lines = [f"Start {goal.id}? {goal.title}"]
    for heading, items in sections.items():
        lines += ["", heading, *(textwrap.indent(item, "  ") for item in items)]
    return "\n".join(lines)


def _task(task: PlannedTask, goal: Goal) -> list[str]:
    facts = task.detail.splitlines()
    if task.after:
        facts.append(f"after: {', '.join(task.after)}")
    facts.append(f"seat: {task.seat} ({task.reason})")
    if (check := goal.brief.check_of(task)) or goal.brief.check:
        facts.append(f"check: $ {check}" if check else "check: only after all tasks are merged")
    return [f"[ ] {task.id}: {task.title}", *(textwrap.indent(fact, "    ") for fact in facts)]


def _permissions(room: Room, goal: Goal) -> list[str]:
    brief = goal.brief
    lines = [f"Workers edit worktrees in {brief.worktrees}. CSP commits to {brief.branch}."]
    lines.append("Each worktree gets a copy of your virtual environment and node_modules, if any.")
    for agent in brief.agents:
        risks = presence.risks if (presence := room.presence.get(agent)) else []
        usual = "keeps its own permission settings. Its requests come to you for approval"
        lines.append(f"{agent} {'runs with ' + '; '.join(risks) if risks else usual}.")
    where = f"in a sandbox ({brief.sandbox})" if brief.sandbox else "as you, outside any sandbox"
    for what, command in (("setup", brief.setup), ("check", brief.check)):
        if command:
            lines.append(f"CSP runs the {what} {where}: $ {command}")
    return lines


def _own_risks(room: Room, goal: Goal) -> list[str]:
    brief = goal.brief
    is_unpriced = goal.budget.cost is not None and room.state.usage.runs[goal.run].cost_usd is None
    risks = {
        "A model has no known price, so the cost limit does not apply to it.": is_unpriced,
        "Work starts from HEAD, without your uncommitted changes.": brief.checkout.is_dirty,
        "There is no check, so the result is reviewed but not tested.": not brief.check,
        "With one agent, the reviewer is a second copy of the author.": len(brief.agents) == 1,
    }
    return [text for text, applies in risks.items() if applies]


def _cost(room: Room, goal: Goal, plan: Plan) -> list[str]:
    """Estimate the cost from the goal's turns so far, which are the only measure there is."""
    low, high = (len(plan.tasks) * turns for turns in _TURNS_A_TASK)
    spent = room.state.usage.runs[goal.run]
    turns = room.state.runs.get(goal.run).turns or 1
    lines = [f"{low} to {high} more turns."]
    if spent.tokens:
        tokens = (f"{spent.tokens * n // turns:,}" for n in (low, high))
        cost = (dollars(spent.priced_usd * n / turns) for n in (low, high))
        priced = f", {' to '.join(cost)}" if spent.cost_usd else ""
        lines[0] += f" Estimate from the turns so far: {' to '.join(tokens)} tokens{priced}."
    limits = (str(limit).partition(" of ")[2] for limit in goal.budget.shares("run", UsageTotals()))
    return [*lines, f"The goal pauses at {' or '.join(limits)}."]
