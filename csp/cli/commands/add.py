"""`csp add`: add an agent to the room."""

import argparse
import shlex
from dataclasses import replace

from csp.cli import startup
from csp.cli.support import api_seat_setup
from csp.cli.support.output import is_attended, warn
from csp.launcher import placement, plan, remote_plan, rooms, saved_seats
from csp.protocol.errors import WrongUsage
from csp.storage.home import RoomHome

EPILOG = """If the seat's program has exited, this restarts it and delivers its waiting messages.
A seat that `csp up` left out comes back with its saved command and its conversation.

examples:
  csp add claude  # a second one is called claude-2
  csp add 'db=psql shop'
  csp add --ssh box --folder src/shop codex
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seat", metavar="SEAT", help="a profile, or NAME=COMMAND")
    parser.add_argument("--ssh", metavar="HOST", help="run on this host, which must have csp")
    parser.add_argument("--folder", metavar="PATH", help="the folder on the host (default: home)")


def run(arguments: argparse.Namespace) -> None:
    startup.warn_if_untrusted()
    settings = startup.hooks.load_settings()
    room = RoomHome.find(arguments.room)
    if arguments.ssh is not None:
        seat = remote_plan.plan_on(arguments.ssh, arguments.seat, arguments.folder or "", settings)
    elif arguments.folder is not None:
        raise WrongUsage("--folder needs --ssh. A local seat works where you run `csp add`.")
    elif saved := saved_seats.brought_back(room, arguments.seat, settings):
        seat = saved
        warn(f"{seat.name} comes back with the command: {shlex.join(seat.command)}")
    else:
        seat = plan.for_seat(arguments.seat, settings)
    if is_attended() and room.is_open():
        api_seat_setup.choose_levels(room, [seat])
    name = rooms.add_seat(room, seat)
    notes = placement.outside_the_project(room, replace(seat, name=name))
    for note in notes + placement.work_left_behind(room) + plan.hints(replace(seat, name=name)):
        warn(note)
    print(f"Added {name}" + (f", on {seat.host} in {seat.folder}." if seat.host else "."))
