"""What anyone may know of a goal: where it stands, its timeline, and its result."""

import re
import time
from pathlib import Path

from csp.config import Config
from csp.gateway import budgets, replay
from csp.gateway.goals import checklist
from csp.gateway.goals.state import Goal
from csp.gateway.room import Room
from csp.protocol import remarks
from csp.protocol.goals import Event, GoalView, Moment, TaskView
from csp.protocol.masks import Mask
from csp.protocol.records import GoalMoved, GoalNoted
from csp.protocol.text import count, duration, fenced, one_line

_DECISION = re.compile(r"(?im)^[* ]*decision\b.{0,30}$")
_CHECK_LINES = 15  # of its output's end


def whole(room: Room, goal: Goal) -> GoalView:
    run, move = room.state.runs.get(goal.run), goal.last_move
    return GoalView(
        **vars(goal.summary()),
        text=run.started.setup.topic,
        check=goal.brief.check,
        run=goal.run,
        base=goal.brief.checkout.head,
        folder=goal.brief.checkout.root,
        plan=goal.plan,
        checklist=checklist.of(room, goal),
        tasks=list(goal.tasks.values()),
        proposal=move.proposal if move else "",
        spent=room.state.ledger.runs[goal.run],
        turns=run.turns,
        shares=budgets.of_a_run(room, run, goal.budget),
        timeline=[_moment(goal, record) for record in _trail(room, goal)],
        result=result(room, goal),
        head=room.state.seq,
    )


def result(room: Room, goal: Goal) -> str:
    events = [record.event for record in _trail(room, goal) if isinstance(record, GoalNoted)]
    summary, run = goal.summary(), room.state.runs.get(goal.run)
    changes = goal.last_move.changes if goal.last_move else ""
    parts = [
        f"## {goal.id} is {goal.status}: {goal.title}",
        summary.reason and f"Why: {summary.reason}",
        changes and f"**Changed** on `{summary.branch}`\n\n{fenced(changes)}",
        "\n".join(_task(goal, task, events) for task in goal.tasks.values()),
        _check(goal, events),
        _cost(room, goal),
        run.ended.result if run.ended else "",
    ]
    if goal.status == "done":
        parts.append(
            f"`csp goal diff {goal.id}` shows it, and `csp goal merge {goal.id}` takes it."
        )
    return "\n\n".join(filter(None, parts))


def _trail(room: Room, goal: Goal) -> list[GoalMoved | GoalNoted]:
    return [r for r in map(room.record, goal.trail) if isinstance(r, GoalMoved | GoalNoted)]


def _moment(goal: Goal, record: GoalMoved | GoalNoted) -> Moment:
    remark = remarks.of(record)
    text = remark.text.removeprefix(goal.id).removeprefix(" is").lstrip(": ") if remark else ""
    detail = (
        record.event.detail
        if isinstance(record, GoalNoted)
        else record.proposal or record.advice or record.changes
    )
    return Moment(seq=record.seq, timestamp=record.timestamp, text=text, detail=detail)


def _task(goal: Goal, task: TaskView, events: list[Event]) -> str:
    by = f", by {task.seat} in {count(task.attempts, 'turn')}" if task.seat else ""
    state = "merged" if task.state == "merged" else "not merged"
    if task.seat and task.state != "merged":
        state += f", on `{goal.brief.branch_of(task.id)}`"
    line = f"- **{task.id}**: {task.title} ({state}{by})"
    if reviews := [event for event in events if (event.kind, event.task) == ("review", task.id)]:
        said = one_line(_DECISION.sub("", reviews[-1].detail), 300)
        line += "\n  " + ": ".join(filter(None, [reviews[-1].text, said]))
    return line


def _check(goal: Goal, events: list[Event]) -> str:
    if not goal.brief.check:
        return "**Check:** there was none."
    if not (checks := [event for event in events if event.kind == "check"]):
        return "**Check:** it has not run."
    last = checks[-1]
    tail = "\n".join(last.detail.splitlines()[-_CHECK_LINES:])
    whose = f", for the task {last.task}" if last.task else ""
    output = f"\n\n{fenced(tail)}" if tail else ""
    return f"**Check:** {last.text}{whose}{output}"


def _cost(room: Room, goal: Goal) -> str:
    spent = room.state.ledger.runs[goal.run]
    facts = [
        count(room.state.runs.get(goal.run).turns, "turn"),
        count(spent.tool_calls, "tool call"),
        f"{spent.tokens_in_words} tokens",
        f"{duration(spent.seconds)} at work",
        spent.cost_in_words.replace("unknown", "an unknown price"),
    ]
    return f"**Cost:** {', '.join(facts)}"


def stored(journal: Path) -> list[GoalView]:
    """Return the goals of a room that is closed."""
    room = Room(replay.replay(journal).state, Config(), time.time, time.monotonic, Mask({}).text)
    return [whole(room, goal) for goal in room.state.goals.all.values()]
