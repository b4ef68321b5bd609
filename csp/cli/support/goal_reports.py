"""`csp goal list`, `show` and `result`, and following a goal from a terminal."""

import argparse
import contextlib
import math
import sys
import time
from collections.abc import Callable
from datetime import datetime

from csp.cli.support import output
from csp.cli.support.conversation import is_read_from_disk
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.goals import AT_REST, GoalSummary, GoalTimelineItem, GoalView, OneGoal
from csp.protocol.rooms import After
from csp.protocol.text import one_line, plain
from csp.storage.home import RoomHome, current_seat

_SHOWN_DETAIL_LINES = 4


def fetch(room: RoomHome, name: str) -> GoalView:
    closed = (goal for goal in _stored(room) or () if goal.id == name.lower())
    return next(closed, None) or rpc.call(room, methods.GET_GOAL, OneGoal(id=name))


def fetch_all(room: RoomHome) -> list[GoalSummary]:
    if (stored := _stored(room)) is None:
        return rpc.call(room, methods.LIST_GOALS).goals
    return [goal.summary for goal in stored]


def _stored(room: RoomHome) -> list[GoalView] | None:
    """Return a closed room's goals, or None if the gateway is to be asked."""
    if not is_read_from_disk(room):
        return None
    from csp.gateway import offline  # an open room spares us this import

    return offline.goals(room.journal)


def follow(
    room: RoomHome,
    name: str,
    is_reached: Callable[[GoalView], bool],
    timeout: float | None = None,
    since: int | None = 0,
) -> GoalView:
    """Wait for the goal to be reached, or for the timeout. Report events from seq `since` on."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    reported: set[object] = set()
    while True:
        goal = fetch(room, name)
        for key, line in [] if since is None else _progress_lines(room, goal, since):
            if key not in reported:
                reported.add(key)
                print(line, file=sys.stderr)
        if is_reached(goal) or (left := deadline - time.monotonic()) <= 0:
            return goal
        with contextlib.suppress(TimeoutError):
            rpc.call(room, methods.WAIT, After(after=goal.head), timeout=min(left, 3600))


def list_all(room: RoomHome, arguments: argparse.Namespace) -> None:
    goals = fetch_all(room)
    rows = [(g.id, g.status, f"{g.merged}/{g.planned}", g.branch, g.title) for g in goals]
    if arguments.json:
        print(output.as_json(goals))
    else:
        empty = "There is no goal yet. `csp goal create TEXT --check COMMAND` creates one."
        output.print_rows(("ID", "STATUS", "MERGED", "BRANCH", "GOAL"), rows, empty)


def show(room: RoomHome, arguments: argparse.Namespace) -> None:
    goal = fetch(room, arguments.id)
    if arguments.json:
        print_result(goal, as_json=True)
        return
    unpriced = " (the cost is unknown)" if goal.spent.cost_usd is None else ""
    lines = [
        f"{goal.position}: {goal.title}",
        goal.reason,
        goal.next_step if goal.status in AT_REST else "",
        f"Spent: {', '.join(map(str, goal.shares))}{unpriced}",
    ]
    seats = rpc.call(room, methods.STATUS).seats if room.is_open() else []
    lines += [f"{s.id} is {s.state}: {s.detail}".rstrip(": ") for s in seats if s.goal == goal.id]
    print(plain("\n".join(filter(None, lines))), end="\n\n")
    if rows := [(t.id, t.state, t.seat or "-", t.title) for t in goal.tasks]:
        output.print_table(("TASK", "STATE", "SEAT", "TITLE"), *rows)
        print()
    for event in goal.timeline:
        lines = plain(event.detail).strip("\n").splitlines()
        if not arguments.full and len(lines) > _SHOWN_DETAIL_LINES:
            lines = ["…", *lines[-_SHOWN_DETAIL_LINES:]]
        print("\n".join([_line(event), *(f"{'':10}│ {line}" for line in lines)]))


def print_result(goal: GoalView, as_json: bool) -> None:
    if as_json:
        print(goal.model_dump_json(exclude={"head"}, ensure_ascii=True))
        return
    text = plain(
        f"{goal.result}\n\n**Suggestion:** {goal.proposal}" if goal.proposal else goal.result
    )
    if sys.stdout.isatty():
        from rich.console import Console

        from csp.chat.markdown import ChatMarkdown

        Console().print(ChatMarkdown(text, keeps_backticks=True))
    else:
        print(text)


def _progress_lines(room: RoomHome, goal: GoalView, since: int) -> list[tuple[object, str]]:
    lines: list[tuple[object, str]] = [(m.seq, _line(m)) for m in goal.timeline if m.seq >= since]
    is_at_work = goal.status in ("planning", "running") and not current_seat()
    for each in rpc.call(room, methods.LIST_APPROVALS).approvals if is_at_work else []:
        asks = one_line(f"{each.seat} needs approval: {each.summary}")
        lines.append((each.id, f"{'':10}{asks} (`csp approvals {each.id}`)"))
    return lines


def _line(event: GoalTimelineItem) -> str:
    return f"{datetime.fromisoformat(event.timestamp).astimezone():%H:%M:%S}  {plain(event.text)}"
