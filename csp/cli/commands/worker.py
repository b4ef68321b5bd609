"""`csp worker`: start or dismiss a worker of a goal."""

import argparse

from csp.cli import startup
from csp.launcher import workers
from csp.storage.home import RoomHome

EPILOG = "The gateway runs this for a goal."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="ID")
    parser.add_argument("--like", metavar="SEAT", help="start it. Without this, it is dismissed")
    parser.add_argument("--folder", metavar="PATH")


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    if arguments.like:
        settings = startup.hooks.load_settings()
        workers.start(room, arguments.name, arguments.like, arguments.folder, settings)
    else:
        print(workers.dismiss(room, arguments.name))
