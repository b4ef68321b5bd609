"""Ctrl-B and then d leaves the room running, as in any tmux session. `csp down` closes it.

examples:
  csp up  # last time's seats, else csp.toml's, else every agent CLI
  csp up claude codex shell
  csp up claude 'reviewer=codex --model gpt-6'
  csp up claude judge=api:ollama/llama3  # a model that has no CLI
"""

import argparse
import contextlib
import logging
import shlex
import sys

from csp import config
from csp.cli import offers
from csp.home import RoomHome
from csp.instructions import Instructions
from csp.launcher import plan, rooms, seating, tmux, workers
from csp.legacy import token, variables
from csp.protocol.errors import CspError
from csp.protocol.text import one_line


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("seats", nargs="*", metavar="SEAT", help="a profile, or name=command line")
    add("--detach", "-d", action="store_true", help="open it, but stay in this terminal")
    add("--fresh", action="store_true", help="restore no seat or conversation; the log stays")
    add("--worktrees", action="store_true", help="give each agent a git worktree and a branch")
    add("--dry-run", action="store_true", help="say what would start, and start nothing")
    add("--orchestrator", metavar="SEAT", help="give this seat the orchestrator's role")
    add("--verbose", "-v", action="store_true", help="print each tmux command")


def run(arguments: argparse.Namespace) -> int:
    if arguments.verbose:
        tmux.log.addHandler(logging.StreamHandler())
        tmux.log.setLevel(logging.DEBUG)
    settings, auth_token, orchestrator = variables.load()
    tmux.version()
    room = RoomHome.find(arguments.room)
    room.check_is_here()
    returning = tmux.Session.find(room) is not None
    if returning and (arguments.fresh or (arguments.worktrees and not arguments.seats)):
        raise CspError(f"Room {room.name} is open. Close it first, with `csp down`.")
    if warning := config.untrusted_warning():
        if not (arguments.seats or returning):  # the file would have chosen the seats
            raise CspError(f"{warning} To go on without it, name the seats: csp up SEAT ...")
        print(f"csp: {warning} Going on without it.", file=sys.stderr)
    seats = _seats(arguments, room, settings, returning, orchestrator)
    is_attended = offers.is_attended() and not (arguments.detach or arguments.dry_run)
    if plan.is_practice(seat.name for seat in seats):
        arguments.seats = offers.instead_of_practice(settings, is_attended)
        seats = _seats(arguments, room, settings, returning, orchestrator)
    if plan.is_practice(seat.name for seat in seats):
        print(plan.practice_note())
    hints = dict.fromkeys(plan.setup_hint(seat.profile) for seat in seats)
    for note in filter(None, [*hints, *Instructions(room.path).read().problems]):
        print(f"csp: {one_line(note, 1000)}", file=sys.stderr)

    if arguments.dry_run:
        print(f"Would {'return to' if returning else 'open'} room {room.name}.")
        for seat in seats:
            print(f"  {seat.name} ({seat.role}, profile {seat.profile.name}):", end=" ")
            where = f" on {seat.host}" if seat.host else f" in {seat.folder}" * arguments.worktrees
            print(shlex.join(seat.command) + where + " (resumed)" * seat.resumes)
        return 0
    token.install(room := RoomHome.create(arguments.room), auth_token)
    if is_attended:
        offers.choose_levels(room, seats)
    if arguments.worktrees:
        print("\n".join(workers.prepare(room, seats, settings)))
    if not room.is_open():  # the address from before a reboot must not outrank the settings
        room.url_file.unlink(missing_ok=True)
    session = rooms.open_room(room, seats, settings, fresh=arguments.fresh)
    variables.check_address(room, returning)
    if is_attended:
        session.attach()
    flag = f" --room {room.name}" if arguments.room else ""
    print(f"Room {room.name} is open. `csp up{flag}` enters it, `csp down{flag}` closes it.")
    return 0


def in_the_background(name: str | None, seats: list[str]) -> None:
    """Do as `csp up --detach` does, and leave stdout to the caller."""
    configure(parser := argparse.ArgumentParser())
    arguments = parser.parse_args(["--detach", "--", *seats], argparse.Namespace(room=name))
    with contextlib.redirect_stdout(sys.stderr):
        run(arguments)


def _seats(
    arguments: argparse.Namespace,
    room: RoomHome,
    settings: config.Config,
    returning: bool,
    orchestrator: str | None,
) -> list[plan.SeatPlan]:
    is_bare = not (arguments.seats or arguments.orchestrator)
    if is_bare and returning:
        return []
    if is_bare and not arguments.fresh and (restored := seating.restored(room, settings)):
        if not arguments.worktrees:
            return restored
        return seating.with_conversations(room, workers.in_worktrees(room, restored))
    seats = plan.for_room(arguments.seats, arguments.orchestrator or orchestrator, settings)
    seats = workers.in_worktrees(room, seats) if arguments.worktrees else seats
    return seats if arguments.fresh or returning else seating.with_conversations(room, seats)
