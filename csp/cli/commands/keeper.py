"""`csp keeper`: the supervisor that keeps the room's gateway running."""

import argparse

from csp.launcher import room_supervisor
from csp.storage.home import RoomHome

EPILOG = "`csp up` runs this in the session's background window."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--colours", nargs=2, default=["yellow", "red"], help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    room_supervisor.run(RoomHome.find(arguments.room), arguments.colours)
