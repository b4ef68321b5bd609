"""`csp pane`: show or restart the pane of a seat that is offline."""

import argparse

from csp.launcher import exited_pane
from csp.storage.home import RoomHome

EPILOG = "The gateway runs this for a seat that is offline."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seat", metavar="ID")
    parser.add_argument("--restart", action="store_true", help="without this, print its screen")


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    if arguments.restart:
        exited_pane.restart(room, arguments.seat)
    else:
        print(exited_pane.last_screen(room, arguments.seat))
