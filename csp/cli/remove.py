"""Its pane closes, and the messages that waited for it are marked as cancelled.

examples:
  csp remove codex
"""

import argparse

from csp.home import RoomHome
from csp.launcher import rooms


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seat", metavar="ID", help="a seat, as `csp status` names it")


def run(arguments: argparse.Namespace) -> int:
    print(f"Removed {rooms.remove_seat(RoomHome.find(arguments.room), arguments.seat)}.")
    return 0
