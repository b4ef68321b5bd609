"""`csp up` runs this in the session's background window."""

import argparse

from csp import logs
from csp.home import RoomHome
from csp.launcher import keeper


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes only --room."""


def run(arguments: argparse.Namespace) -> int:
    room = RoomHome.find(arguments.room)
    logs.log_to_file(room, "keeper")
    keeper.run(room)
    return 0
