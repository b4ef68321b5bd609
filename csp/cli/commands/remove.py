"""`csp remove`: remove a seat."""

import argparse

from csp.cli.support.output import warn
from csp.launcher import placement, rooms
from csp.storage.home import RoomHome

EPILOG = """The seat's pane closes, and its waiting messages are cancelled.

examples:
  csp remove codex
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seat", metavar="ID", help="a seat's name from `csp status`")


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    print(f"Removed {rooms.remove_seat(room, arguments.seat)}.")
    for note in placement.work_left_behind(room):
        warn(note)
