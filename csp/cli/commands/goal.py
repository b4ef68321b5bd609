"""`csp goal`: have agents plan, write, check and review a change on a branch."""

import argparse
import os
import shlex
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from csp.cli import startup
from csp.cli.support import goal_branches, goal_plans, goal_reports, values
from csp.cli.support.goal_reports import fetch
from csp.cli.support.output import is_attended, warn
from csp.client import rpc
from csp.git import repository
from csp.launcher import plan, rooms
from csp.launcher.tmux import Session
from csp.modes import catalog
from csp.parsing import run_controls
from csp.protocol import methods
from csp.protocol.errors import CspError, WrongUsage
from csp.protocol.goals import (
    AT_REST,
    LOOKUP_VARIABLES,
    CreateGoal,
    GoalSummary,
    OneGoal,
    PauseGoal,
    ResumeGoal,
    StartGoal,
)
from csp.protocol.names import did_you_mean
from csp.protocol.usage import MEASURES, Limits
from csp.storage.home import RoomHome, current_seat

EPILOG = """
One agent plans the work. Agents then write the code in parallel git worktrees, and another agent
reviews it. The goal is done when your check passes. Your branch does not change until you merge.

examples:
  csp goal create 'add rate limiting' --check 'pytest -q'
  csp goal create 'fix the login' --check 'npm test' --max-cost 5 --yes --wait
  csp goal plan g1 --edit
  csp goal show g1
  csp goal resume g1 'the fixture is in tests/data' --max-turns 200
  csp goal diff g1
  csp goal merge g1

exit status after --wait: 0 done, 1 failed, cancelled or paused, 124 timed out
"""
TAKE_NO_ID = ("create", "list", "clean")
_LIMITS = {f"max_{unit}" for unit in MEASURES}
_COMMANDS = {"check", "setup"}
_WAITING = {"wait", "timeout"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "csp goal ACTION [TEXT | ID] [OPTION ...]"
    add = partial(parser.add_argument, default=None)
    add("action", nargs="?", metavar="ACTION", help=", ".join(ACTIONS))
    add("words", nargs="*", default=[], help=argparse.SUPPRESS)
    add("--check", metavar="COMMAND", help="a command that must pass. CSP runs it")
    add("--setup", metavar="COMMAND", help="a command that prepares each worktree")
    add("--agents", metavar="A,B", action="append", help="seats or presets (default: every agent)")
    add("--mode", metavar="MODE", help="a copy of autopilot, by name or as a file")
    add("--set", metavar="NAME=VALUE", action="append", help="set a parameter of the mode")
    for unit in MEASURES:
        flag = f"--max-{unit.replace('_', '-')}"
        kind = partial(values.limit, unit)
        summary = "pause at this limit (none: no limit)"
        add(flag, metavar="N", type=kind, default=argparse.SUPPRESS, help=summary)
    add("--yes", "-y", action="store_true", help="start without asking about the plan")
    add("--approve", action="store_true", help="resume: approve the task that needs approval")
    add("--wait", action="store_true", help="wait until the goal ends or pauses")
    add("--timeout", metavar="SECONDS", type=values.seconds, help="stop waiting, with status 124")
    add("--edit", action="store_true", help="plan: edit the plan in $EDITOR")
    add("--yaml", action="store_true", help="plan: print the plan as YAML, for --file")
    add("--file", metavar="PATH", help="plan: replace the plan (- reads stdin)")
    add("--full", action="store_true", help="show: include all output of checks and reviews")
    add("--stat", action="store_true", help="diff: list only the files")
    add("--force", action="store_true", help="merge: merge even if the goal is not done")
    add("--json", action="store_true", default=False, help="print the goal as JSON")


def prepare(words: list[str]) -> list[str]:
    """Refuse a switch in the middle of unquoted text, as in `create add a --yes flag`."""
    for before, word, after in zip(words[1:], words[2:], words[3:], strict=False):
        is_in_the_text = not (before.startswith("-") or after.startswith("-"))
        if word in ("--yes", "-y", "--approve") and is_in_the_text and _has_text(words, word):
            raise WrongUsage(f"{word} is in the middle of the text. Put quotes around the text.")
    return words


def _has_text(words: list[str], switch: str) -> bool:
    """Whether some text comes before the switch, apart from the action, an id or a flag's value."""
    earlier = words[: words.index(switch)]
    own = [b for a, b in pairwise(["", *earlier]) if not (b.startswith("-") or _takes_a_value(a))]
    return len(own) > (2 if switch == "--approve" else 1)


def _takes_a_value(word: str) -> bool:
    return word.startswith("--") and "=" not in word and word not in ("--wait", "--json")


def run(arguments: argparse.Namespace) -> int | None:
    name = (arguments.action or "list").lower()
    if name not in ACTIONS:
        hint = did_you_mean(name, ACTIONS) or " To create a goal: csp goal create TEXT"
        raise WrongUsage(f"`csp goal` has no action {name!r}.{hint}")
    action, flags = ACTIONS[name]
    others = {flag for _, own in ACTIONS.values() for flag in own} - flags
    if stray := [flag for flag in sorted(others) if getattr(arguments, flag, None) is not None]:
        raise WrongUsage(f"`csp goal {name}` takes no --{stray[0].replace('_', '-')}.")
    if (seat := current_seat()) and name not in ("list", "show", "result"):
        raise CspError(f"`csp goal {name}` is not allowed inside a seat ({seat}).")
    if arguments.json and name in ("diff", "merge", "clean"):
        raise WrongUsage(f"`csp goal {name}` takes no --json.")
    room = RoomHome.find(arguments.room)
    if name not in TAKE_NO_ID:
        if not arguments.words or (arguments.words[1:] and name != "resume"):
            raise WrongUsage(f"Name one goal: csp goal {name} g1. `csp goal list` shows them.")
        arguments.id = arguments.words[0]
    return action(room, arguments)


def _create(room: RoomHome, arguments: argparse.Namespace) -> int:
    if not (text := values.text_of(arguments.words).strip()):
        raise CspError("Say what the goal is: csp goal create 'add rate limiting' --check 'pytest'")
    source = catalog.Catalog().open(arguments.mode).source if arguments.mode else None
    is_here = not room.is_elsewhere
    wanted = CreateGoal(
        text=text,
        check=arguments.check,
        setup=arguments.setup,
        agents=[name.lower().removeprefix("@") for name in values.listed(arguments.agents)],
        budget=_budget(arguments),
        yes=bool(arguments.yes),
        mode=source and source.name,
        source=source.text if source and run_controls.is_a_path(arguments.mode) else None,
        options=values.options(arguments.set),
        folder=os.getcwd() if is_here else None,
        variables={
            name: os.environ[name] for name in LOOKUP_VARIABLES if is_here and name in os.environ
        },
        key=os.urandom(12).hex(),
    )
    if (odd := next((name for name in wanted.agents if "=" in name), None)) is not None:
        raise CspError(f"--agents takes names. Add the agent first: csp add {shlex.quote(odd)}")
    if is_here:
        repository.check_git_for_goals()
        if repository.inspect(os.getcwd()).is_dirty:
            warn("You have uncommitted changes. The goal starts from HEAD, without them.")
        room = _open_with_agents(room, arguments, wanted.agents)
    goal = rpc.call(room, methods.CREATE_GOAL, wanted)
    if not (wanted.yes or arguments.json) and is_attended():
        goal = goal_plans.offer(room, goal.id)
        if goal.status == "cancelled":
            raise CspError(goal.in_words)
    return _report(room, goal, arguments)


def _open_with_agents(room: RoomHome, arguments: argparse.Namespace, agents: list[str]) -> RoomHome:
    """Open the room if it is closed, and add the named agents that are missing."""
    startup.warn_if_untrusted()
    if not room.is_open():
        from csp.cli.commands import up

        up.in_the_background(arguments.room, agents, is_attended() and not arguments.json)
        room = RoomHome.find(arguments.room)
    if Session.find(room) is None:
        raise CspError(
            "A goal's workers need panes, but this room has no tmux session. Run `csp up`."
        )
    seated = {seat.id for seat in rpc.call(room, methods.STATUS).seats}
    missing = [plan.for_seat(a, startup.hooks.load_settings()) for a in agents if a not in seated]
    for seat in missing:
        rooms.add_seat(room, seat)
    return room


def _start(room: RoomHome, arguments: argparse.Namespace) -> int:
    goal_reports.follow(room, arguments.id, lambda goal: goal.status != "planning", since=None)
    wanted = StartGoal(id=arguments.id, check=arguments.check, setup=arguments.setup)
    return _report(room, rpc.call(room, methods.START_GOAL, wanted), arguments)


def _pause(room: RoomHome, arguments: argparse.Namespace) -> int:
    return _report(room, rpc.call(room, methods.PAUSE_GOAL, PauseGoal(id=arguments.id)), arguments)


def _resume(room: RoomHome, arguments: argparse.Namespace) -> int:
    wanted = ResumeGoal(
        id=arguments.id,
        advice=values.text_of(arguments.words[1:]),
        approve=bool(arguments.approve),
        budget=_budget(arguments),
        check=arguments.check,
        setup=arguments.setup,
    )
    return _report(room, rpc.call(room, methods.RESUME_GOAL, wanted), arguments)


def _cancel(room: RoomHome, arguments: argparse.Namespace) -> int:
    return _report(room, rpc.call(room, methods.CANCEL_GOAL, OneGoal(id=arguments.id)), arguments)


def _report(room: RoomHome, goal: GoalSummary, arguments: argparse.Namespace) -> int:
    if not arguments.wait:
        print(goal.model_dump_json(ensure_ascii=True) if arguments.json else goal.in_words)
        return 0
    arguments.id = goal.id
    return _result(room, arguments, since=goal.version)


def _result(room: RoomHome, arguments: argparse.Namespace, since: int = 0) -> int:
    goal = fetch(room, arguments.id)
    if arguments.wait:
        goal = goal_reports.follow(
            room, goal.id, lambda g: g.status in AT_REST, arguments.timeout, since
        )
    goal_reports.print_result(goal, arguments.json)
    if not arguments.wait or goal.status == "done":
        return 0
    warn(goal.in_words if goal.status in AT_REST else f"Timed out. {goal.id} is {goal.status}.")
    return 1 if goal.status in AT_REST else 124


def _budget(arguments: argparse.Namespace) -> Limits:
    given = vars(arguments)
    return {unit: given[f"max_{unit}"] for unit in MEASURES if f"max_{unit}" in given}


ACTIONS: dict[str, tuple[Callable[[RoomHome, argparse.Namespace], int | None], set[str]]] = {
    "create": (_create, {"agents", "mode", "set", "yes"} | _COMMANDS | _LIMITS | _WAITING),
    "list": (goal_reports.list_all, set()),
    "show": (goal_reports.show, {"full"}),
    "plan": (goal_plans.show_or_change, {"edit", "yaml", "file"}),
    "start": (_start, _COMMANDS | _WAITING),
    "pause": (_pause, set()),
    "resume": (_resume, {"approve"} | _COMMANDS | _LIMITS | _WAITING),
    "cancel": (_cancel, set()),
    "result": (_result, _WAITING),
    "diff": (goal_branches.diff, {"stat"}),
    "merge": (goal_branches.merge, {"force"}),
    "clean": (goal_branches.clean, set()),
}
