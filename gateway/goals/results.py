"""Write a goal's result: what has changed, what the check and the reviewers said, what is next."""

import re
import textwrap

from csp.gateway.goals.state import Goal
from csp.gateway.room.room import Room
from csp.protocol.goals import GoalEvent, TaskView, WorkInventory, status_text
from csp.protocol.text import bullets, count, duration, fenced, with_reason

_DECISION = re.compile(r"(?im)^[* ]*(?:decision[:* ]+(?:approve|revise)|must fix[:* ]+none)[*. ]*$")
_CHECK_LINES = 15  # of its output's end


def of(room: Room, goal: Goal) -> str:
    events = goal.events(room.record)
    summary = goal.summary()
    found = inventory(goal, events)
    ended = room.state.runs.get(goal.run).ended
    check = next((event for event in reversed(events) if event.kind == "check"), None)
    not_shown = [name for review in _last_reviews(events) for name in review.left_out]
    parts = [
        f"## {status_text(goal.id, goal.status)}: {goal.title}",
        summary.reason and f"Why: {summary.reason}",
        *(f"**Changed** on `{name}`\n\n{fenced(stat)}" for name, stat in found.changes.items()),
        "\n".join(_task(goal, task, events) for task in goal.tasks.values()),
        _section("Existing tests that were changed or deleted", found.changed_tests),
        _section("Not shown to a reviewer", not_shown),
        _section("Written by a worker, but not on any branch", _off_the_branches(found)),
        _section("Your stash list", _users_stashes(found)),
        _check(goal, check),
        _section(
            "Changed by the setup, restored before the check", check.put_back if check else []
        ),
        _section("Changed by the check, and not committed", check.rewritten if check else []),
        _cost(room, goal),
        ended.result if ended else "",
        summary.next_step if goal.is_over or goal.status == "paused" else "",
    ]
    return "\n\n".join(filter(None, parts))


def inventory(goal: Goal, events: list[GoalEvent]) -> WorkInventory:
    """Return what git showed when the goal ended, or else what its steps have reported so far."""
    if (move := goal.last_move) and move.inventory:
        return move.inventory
    merged = [event.changes for event in events if event.kind == "merge"]
    changes = {goal.brief.branch: (move and move.changes) or "".join(merged[-1:])}
    for event in events:
        if event.changes and goal.tasks[event.task].state != "merged":
            changes[goal.brief.branch_of(event.task)] = event.changes
    tests = [line for review in _last_reviews(events) for line in review.changed_tests]
    salvaged = next((e.salvaged for e in reversed(events) if e.salvaged), WorkInventory())
    changes = {branch: stat for branch, stat in changes.items() if stat}
    return salvaged.model_copy(update={"changes": changes, "changed_tests": tests})


def _section(heading: str, lines: list[str]) -> str:
    return f"**{heading}:**\n\n{fenced(bullets(lines))}" if lines else ""


def _last_reviews(events: list[GoalEvent]) -> list[GoalEvent]:
    return list({e.task: e for e in events if e.kind == "review" and e.seat}.values())


def _off_the_branches(found: WorkInventory) -> list[str]:
    origins = {commit: f", from a `git stash` by {seat}" for commit, seat in found.stashes.items()}
    saved = [
        f"In commit {commit[:12]} (refs/csp/salvage){origins.get(commit, '')}: {', '.join(names)}"
        for commit, names in found.saved.items()
    ]
    return saved + [f"Not saved (ignored by git, and too large): {p}" for p in found.unsaved]


def _users_stashes(found: WorkInventory) -> list[str]:
    return [
        f"A worker removed the entry {commit[:12]}, and CSP restored it."
        if is_put_back
        else (
            f"The entry {commit[:12]} was removed. CSP cannot tell whether you or a worker did "
            f"that. If it was not you, `git stash store {commit[:12]}` restores it."
        )
        for commit, is_put_back in found.users_stashes.items()
    ]


def _task(goal: Goal, task: TaskView, events: list[GoalEvent]) -> str:
    by = f", by {task.seat} in {count(task.attempts, 'turn')}" if task.seat else ""
    state = "merged" if task.state == "merged" else "not merged"
    if task.seat and task.state != "merged":
        state += f", on `{goal.brief.branch_of(task.id)}`"
    lines = [f"- **{task.id}**: {task.title} ({state}{by})"]
    for review in _reviews_of_the_last_attempt(task, events):
        said = _DECISION.sub("", review.detail).strip()
        lines.append(textwrap.indent(with_reason(review.text, said), "  "))
    return "\n".join(lines)


def _reviews_of_the_last_attempt(task: TaskView, events: list[GoalEvent]) -> list[GoalEvent]:
    """Return the last review, after any that had no verdict on the same work."""
    reviews: list[GoalEvent] = []
    is_new_work = False
    for event in (event for event in events if event.task == task.id):
        if event.kind == "review":
            reviews = [event] if is_new_work else [*reviews, event]
        is_new_work = event.kind == "work" or (is_new_work and event.kind != "review")
    return reviews


def _check(goal: Goal, last: GoalEvent | None) -> str:
    if not goal.brief.check:
        return "**Check:** there was none."
    if last is None:
        return "**Check:** it has not run."
    tail = "\n".join(last.detail.splitlines()[-_CHECK_LINES:])
    whose = f", for the task {last.task}" if last.task else ""
    output = f"\n\n{fenced(tail)}" if tail else ""
    return f"**Check:** {last.text}{whose}{output}"


def _cost(room: Room, goal: Goal) -> str:
    spent = room.state.usage.runs[goal.run]
    facts = [
        count(room.state.runs.get(goal.run).turns, "turn"),
        count(spent.tool_calls, "tool call"),
        f"{spent.tokens_in_words} tokens",
        f"{duration(spent.seconds)} of work",
        spent.cost_in_words.replace("unknown", "an unknown cost"),
    ]
    return f"**Cost:** {', '.join(facts)}"
