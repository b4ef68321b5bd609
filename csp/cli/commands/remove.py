"""`csp remove`: remove a seat."""

import argparse

from csp.cli.support.output import warn
from csp.launcher import placement, rooms
from csp.storage.home import RoomHome

EPILOG = """Its pane closes, and the messages that waited for it are marked as cancelled.

examples:
  csp remove codex
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seat", metavar="ID", help="a seat, as `csp status` names it")


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    print(f"Removed {rooms.remove_seat(room, arguments.seat)}.")
    for note in placement.work_left_behind(room):
        warn(note)
