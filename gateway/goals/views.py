"""What anyone may know of a goal: where it stands, its timeline, and its result."""

from csp.gateway.goals import checklist, results
from csp.gateway.goals.state import Goal, GoalIndex
from csp.gateway.room.room import Room
from csp.gateway.room.usage import budgets
from csp.gateway.services import daily_log
from csp.protocol.goals import GoalTimelineItem, GoalView
from csp.protocol.records import GoalEventAdded, GoalStatusChanged, Record
from csp.protocol.text import one_line, with_reason
from csp.storage import home


def every(room: Room) -> list[GoalView]:
    return [whole(room, goal) for goal in room.state.folds[GoalIndex].all.values()]


def whole(room: Room, goal: Goal) -> GoalView:
    run = room.state.runs.get(goal.run)
    move = goal.last_move
    inventory = results.inventory(goal, goal.events(room.record))
    return GoalView(
        **vars(goal.summary()),
        text=run.started.setup.topic,
        check=goal.brief.check,
        run=goal.run,
        base=goal.brief.checkout.head,
        folder=home.room_in_use().project_tracker.relocated(goal.brief.checkout.root),
        plan=goal.plan,
        checklist=checklist.of(room, goal),
        tasks=list(goal.tasks.values()),
        proposal=move.proposal if move else "",
        changes=inventory.changes,
        changed_tests=inventory.changed_tests,
        spent=room.state.usage.runs[goal.run],
        turns=run.turns,
        shares=budgets.use_by_run(room, run, goal.budget),
        timeline=[_timeline_item(goal, room.record(seq)) for seq in goal.trail],
        result=results.of(room, goal),
        head=room.state.seq,
    )


def _timeline_item(goal: Goal, record: Record) -> GoalTimelineItem:
    remark = record.notice()
    text = remark.text.removeprefix(goal.id).lstrip(": ") if remark else ""
    detail = ""
    if isinstance(record, GoalEventAdded):
        detail = record.event.detail
    elif isinstance(record, GoalStatusChanged):
        # The notice ends in a chat command, but a shell also shows this text.
        text = with_reason(record.status, one_line(record.reason, 1000))
        detail = record.proposal or record.advice or record.changes
    return GoalTimelineItem(seq=record.seq, timestamp=record.timestamp, text=text, detail=detail)


def daily_log_entry(room: Room, ended: GoalStatusChanged) -> str:
    goal = room.state.folds[GoalIndex].by_run[ended.run]
    heading = f'Goal {goal.id}, "{goal.title}", {ended.status} on {goal.brief.branch}.'
    return f"{heading} {one_line(ended.reason, daily_log.RESULT_CHARS)}"
