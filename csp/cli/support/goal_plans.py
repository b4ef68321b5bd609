"""`csp goal plan`: read a plan, change it, and accept it."""

import argparse
import io
import os
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import walk_tree

from csp.cli.support import values
from csp.cli.support.goal_reports import fetch, follow, print_result
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.errors import CspError, Refused
from csp.protocol.goals import (
    EditPlan,
    GoalSummary,
    GoalView,
    OneGoal,
    Plan,
    StartGoal,
    status_text,
)
from csp.protocol.text import spelled_out
from csp.storage import files
from csp.storage.home import RoomHome

_HOW_TO_EDIT = """\
# after: the tasks that must be merged before this task starts
# check: goal (the goal's check), none (check only the final result), or a command
# seat:  optional. By default, CSP picks a seat that has the strengths in `needs`
"""


def show_or_change(room: RoomHome, arguments: argparse.Namespace) -> None:
    goal = follow(room, arguments.id, lambda goal: goal.status != "planning", since=None)
    if goal.plan is None:
        raise CspError(f"There is no plan: {goal.in_words}")
    if arguments.file:
        is_stdin = arguments.file == "-"
        text = values.text_of(["-"]) if is_stdin else files.read_settings(Path(arguments.file))
        rpc.call(room, methods.EDIT_PLAN, EditPlan(id=goal.id, plan=text))
    elif arguments.edit:
        _edit(room, goal)
    goal = fetch(room, goal.id)
    if arguments.json:
        print_result(goal, as_json=True)
    else:
        print(_as_yaml(goal.plan) if arguments.yaml else spelled_out(goal.checklist))


def offer(room: RoomHome, name: str) -> GoalSummary:
    """Show the checklist, and ask the human to decide on it."""
    print(f"{name} is being planned. If you press Ctrl-C, planning continues.", file=sys.stderr)
    follow(room, name, lambda goal: goal.status != "planning")
    while (goal := fetch(room, name)).status == "planned":
        print(f"\n{spelled_out(goal.checklist)}\n")
        try:
            choice = input("Start it? yes, edit, cancel, or Enter for later: ").strip().lower()
        except EOFError:
            choice = ""
        if choice in ("e", "edit"):
            try:
                _edit(room, goal)
            except CspError as error:
                input(f"{error} Press Enter.")
        elif choice in ("y", "yes"):
            return rpc.call(room, methods.START_GOAL, StartGoal(id=name))
        elif choice in ("c", "cancel", "n", "no"):
            return rpc.call(room, methods.CANCEL_GOAL, OneGoal(id=name))
        elif not choice:
            break
    return goal.summary


def _edit(room: RoomHome, goal: GoalView) -> None:
    """Open the plan in an editor. If the result is refused, its draft stays on disk."""
    if goal.status != "planned":
        state = status_text(goal.id, goal.status)
        raise CspError(f"{state}. You can change a plan only before it starts.")
    draft = room.path / f"plan-{goal.id}.yaml"
    if not draft.exists():
        files.write_private(draft, _HOW_TO_EDIT + _as_yaml(goal.plan))
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    if subprocess.run(["sh", "-c", f'{editor} "$0"', draft], check=False).returncode:
        raise CspError(f"{editor} failed, so the plan was not changed. Check $EDITOR.")
    try:
        rpc.call(room, methods.EDIT_PLAN, EditPlan(id=goal.id, plan=files.read_settings(draft)))
    except Refused as error:
        raise CspError(f"{error} Your draft is kept for the next edit.") from None
    draft.unlink()


def _as_yaml(plan: Plan | None) -> str:
    data = plan.model_dump(exclude={"tasks": {"__all__": {"reason"}}}) if plan else {}
    walk_tree(data)  # a text of several lines becomes a block
    YAML().dump(data, text := io.StringIO())
    return text.getvalue()
