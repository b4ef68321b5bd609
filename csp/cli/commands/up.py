"""`csp up`: open this project's room, or return to it."""

import argparse
import contextlib
import logging
import shlex
import sys

from csp.cli import startup
from csp.cli.support import agent_choice, api_seat_setup
from csp.cli.support.output import is_attended, warn, warn_each
from csp.client import rpc
from csp.config import csp_toml
from csp.git import moves
from csp.launcher import placement, plan, rooms, saved_seats, tmux, workers
from csp.memory.instructions import Instructions
from csp.protocol import methods
from csp.protocol.errors import CspError, WrongUsage
from csp.storage.home import RoomHome
from csp.storage.project import working_folder

EPILOG = """To leave and keep the room running, press Ctrl-B and then d. `csp down` closes it.

With no seats named, CSP starts the room's last seats, or those in csp.toml, or every agent CLI on
PATH. At a terminal, if it finds more than two agent CLIs, it asks once which to start.

examples:
  csp up
  csp up --choose  # change the agents that a plain `csp up` starts
  csp up claude codex shell
  csp up claude 'reviewer=codex --model gpt-6'
  csp up scripted-a scripted-b  # practice agents, which need no account
  csp up claude 'kimi=acp:kimi acp'  # an agent that speaks ACP
  csp up claude judge=api:ollama/llama3  # a model that has no CLI
"""
_STATUS_SECONDS = 2


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("seats", nargs="*", metavar="SEAT", help="a profile, or NAME=COMMAND")
    add("--detach", "-d", action="store_true", help="open the room, but do not enter it")
    add("--choose", action="store_true", help="ask which agents to start, and save the answer")
    add("--fresh", action="store_true", help="restore no seats or conversations (the log stays)")
    add("--worktrees", action="store_true", help="give each agent a git worktree and a branch")
    add("--here", action="store_true", help="move the room to this project")
    add("--dry-run", action="store_true", help="show what would start, and start nothing")
    add("--orchestrator", metavar="SEAT", help="give this seat the orchestrator's role")
    add("--verbose", "-v", action="store_true", help="print each tmux command")


def run(arguments: argparse.Namespace) -> None:
    _open(arguments, at_a_terminal=is_attended())


def _open(arguments: argparse.Namespace, at_a_terminal: bool) -> None:
    if arguments.choose:
        _check_can_choose(arguments, at_a_terminal)
    if arguments.verbose:
        tmux.log.addHandler(logging.StreamHandler())
        tmux.log.setLevel(logging.DEBUG)
    room = RoomHome.find(arguments.room)
    room.check_is_here()
    _choose_project(arguments, room)
    settings = startup.hooks.load_settings()
    tmux.version()
    returning = tmux.Session.find(room) is not None
    replaces_seats = arguments.fresh or arguments.choose
    if returning and (replaces_seats or (arguments.worktrees and not arguments.seats)):
        raise CspError(f"Room {room.name} is open. Close it first, with `csp down`.")
    if warning := csp_toml.untrusted_warning():
        if not (arguments.seats or returning):  # the file would have chosen the seats
            raise CspError(f"{warning} To continue without it, name the seats: csp up SEAT ...")
        warn(f"{warning} Continuing without it.")
    may_ask = at_a_terminal and not (arguments.detach or arguments.dry_run)
    seats = _earlier_seats(arguments, room, settings, returning)
    if seats is None:
        if at_a_terminal and not arguments.seats:
            arguments.seats = _chosen_agents(arguments, settings, may_ask)
        seats = _new_seats(arguments, room, settings, returning)
    if not arguments.seats and plan.is_practice(seat.name for seat in seats):
        arguments.seats = api_seat_setup.instead_of_practice(settings, may_ask)
        seats = _new_seats(arguments, room, settings, returning)
        if not arguments.seats:
            print(f"No agent CLI is on PATH. {plan.practice_note()}")
    hints = dict.fromkeys(hint for seat in seats for hint in plan.hints(seat))
    warn_each([*hints, *Instructions(room.path).read().problems])
    starting = _seats_to_start(room, seats)
    if not arguments.fresh:
        warn_each(placement.lost_conversations(room, starting))
        warn_each([] if returning else placement.left_out(room, seats))

    if arguments.dry_run:
        print(f"Would {'return to' if returning else 'open'} room {room.name}.")
        for seat in starting:
            print(f"  {_describe(room, seat)}")
        return
    room = RoomHome.create(arguments.room)
    startup.hooks.before_opening(room)
    if may_ask:
        api_seat_setup.choose_levels(room, seats)
    for line in workers.prepare(room, starting, settings):
        print(line)
    if not room.is_open():  # the address from before a reboot must not outrank the settings
        room.url_file.unlink(missing_ok=True)
    session = rooms.open_room(room, seats, settings, fresh=arguments.fresh)
    startup.hooks.after_opening(room, returning)
    if starting:
        warn_each(placement.work_left_behind(room))
    if may_ask:
        session.attach()
    flag = f" --room {room.name}" if arguments.room else ""
    print(f"Room {room.name} is open. `csp up{flag}` enters it, `csp down{flag}` closes it.")


def in_the_background(name: str | None, seats: list[str], at_a_terminal: bool) -> None:
    """Do as `csp up --detach` does, and leave stdout to the caller."""
    configure(parser := argparse.ArgumentParser())
    arguments = parser.parse_args(["--detach", "--", *seats], argparse.Namespace(room=name))
    with contextlib.redirect_stdout(sys.stderr):
        _open(arguments, at_a_terminal)


def _check_can_choose(arguments: argparse.Namespace, at_a_terminal: bool) -> None:
    if arguments.seats:
        raise WrongUsage("--choose asks which agents to start, so name no seats with it.")
    if arguments.dry_run:
        raise WrongUsage("--choose saves your answer, so it cannot be used with --dry-run.")
    if not at_a_terminal:
        raise WrongUsage("--choose needs a terminal. In a script, name the seats: csp up SEAT ...")


def _chosen_agents(
    arguments: argparse.Namespace, settings: csp_toml.Config, may_ask: bool
) -> list[str]:
    """Return the agents that the user at the terminal wants, unless the settings decide."""
    if settings.seats and arguments.choose:
        raise CspError(
            f"Your settings name the seats: {', '.join(settings.seats)}. "
            "Change them in csp.toml, or name others for this room: csp up SEAT ..."
        )
    if settings.seats:
        return []
    if arguments.choose:
        return agent_choice.ask()
    if agents := agent_choice.remembered():
        print(f"Using your choice of agents: {', '.join(agents)}. `csp up --choose` changes it.")
        return agents
    if not agent_choice.is_needed():
        return []
    if may_ask:
        return agent_choice.ask()
    if arguments.dry_run and not arguments.detach:
        print("Would ask which of the agents below to start.")
    return []


def _choose_project(arguments: argparse.Namespace, room: RoomHome) -> None:
    """Make sure that the room and its new seats are in one project."""
    if room.project_tracker.last_seen() is None:
        warn_each(placement.lost_rooms())
    elif arguments.here:
        if arguments.dry_run:
            raise WrongUsage(
                "--here changes the room's project, so it cannot be used with --dry-run."
            )
        if room.is_open():
            raise CspError(f"Room {room.name} is open. Run `csp down --room {room.name}` first.")
        warn_each(moves.move_here(room))
    is_bare = not (arguments.seats or arguments.orchestrator or arguments.fresh or arguments.choose)
    placement.enter_project(room, has_new_seats=not is_bare)


def _seats_to_start(room: RoomHome, seats: list[plan.SeatPlan]) -> list[plan.SeatPlan]:
    """Leave out the seats that are running, and say so if that is not what was asked for."""
    running = set(room.occupied_seats())
    if seats and room.is_open():
        with contextlib.suppress(CspError, TimeoutError):  # opening the room deals with that
            status = rpc.call_once(room, methods.STATUS, timeout=_STATUS_SECONDS)
            running |= {seat.id for seat in status.seats if seat.state != "offline"}
    seated = [seat for seat in seats if seat.name in running]
    placement.check_can_move(room, seated)
    warn_each(placement.unchanged_seats(room, seated))
    return [seat for seat in seats if seat.name not in running]


def _describe(room: RoomHome, seat: plan.SeatPlan) -> str:
    text = f"{seat.name} ({seat.role}, profile {seat.profile.name}): {shlex.join(seat.command)}"
    if seat.host:
        text += f" on {seat.host}"
    elif seat.folder != str(working_folder()):
        text += f" in {seat.folder}"
    if seat.resumes and (seat.host or saved_seats.conversation_folder(room, seat.name)):
        text += " (resumed)"
    return text


def _earlier_seats(
    arguments: argparse.Namespace, room: RoomHome, settings: csp_toml.Config, returning: bool
) -> list[plan.SeatPlan] | None:
    """Return what to start if the room keeps the seats that it had, and otherwise None."""
    is_bare = not (arguments.seats or arguments.orchestrator or arguments.choose)
    if is_bare and returning:
        return []
    if is_bare and not arguments.fresh and (restored := saved_seats.restored(room, settings)):
        if not arguments.worktrees:
            return restored
        return saved_seats.with_conversations(room, workers.in_worktrees(room, restored))
    return None


def _new_seats(
    arguments: argparse.Namespace, room: RoomHome, settings: csp_toml.Config, returning: bool
) -> list[plan.SeatPlan]:
    orchestrator = arguments.orchestrator or startup.hooks.orchestrator
    seats = plan.for_room(arguments.seats, orchestrator, settings)
    seats = workers.in_worktrees(room, seats) if arguments.worktrees else seats
    return seats if arguments.fresh else saved_seats.with_conversations(room, seats, returning)
