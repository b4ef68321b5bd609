"""Carry on a goal that another release of CSP began.

A run is replayed action by action, so this release's steps cannot take over the old journal. They
begin again from what is certain: the plan, the merged tasks, and the work on the tasks' branches.
"""

from csp.gateway.goals.state import Goal
from csp.gateway.room.room import Room
from csp.gateway.room.runs import turns
from csp.gateway.state.run_state import Run
from csp.protocol.goals import STEPS_VERSION, GoalProgress, Plan, PlannedTask
from csp.protocol.records import GoalRestarted


def restart_if_outdated(room: Room, goal: Goal, run: Run) -> None:
    if goal.brief.steps_version == STEPS_VERSION:
        return
    for prompt in run.open_turns():
        turns.pass_over(room, prompt, "CSP was upgraded")
    changes = {"steps_version": STEPS_VERSION, "progress": _progress(room, goal)}
    room.emit(GoalRestarted(goal=goal.id, run=run.id, brief=goal.brief.model_copy(update=changes)))


def _progress(room: Room, goal: Goal) -> GoalProgress | None:
    if goal.plan is None:
        return None
    planned = {task.id for task in goal.plan.tasks}
    added = [
        PlannedTask(id=t.id, title=t.title) for t in goal.tasks.values() if t.id not in planned
    ]
    authors: dict[str, list[str]] = {}
    events = goal.events(room.record)
    for event in (event for event in events if event.kind == "work"):
        authors.setdefault(event.task, []).append(event.seat)
    merged = [task.id for task in goal.tasks.values() if task.state == "merged"]
    reviews = {e.task: e for e in events if e.kind == "review" and e.task in merged}
    return GoalProgress(
        plan=Plan(tasks=[*goal.plan.tasks, *added], risks=goal.plan.risks),
        merged=merged,
        authors=authors,
        unapproved={task: (e.seat, e.detail) for task, e in reviews.items() if not e.passed},
    )
