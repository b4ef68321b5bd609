"""`csp rooms`: list all rooms."""

import argparse
import json
import os

from csp.cli.support.output import print_table
from csp.storage.home import RoomHome

EPILOG = """Any of them can be given to another command as --room NAME.

examples:
  csp rooms
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON array")


def run(arguments: argparse.Namespace) -> None:
    rooms = RoomHome.every()
    if arguments.json:
        facts = [
            {
                "room": r.name,
                "open": _state(r) == "open",
                "joined": r.is_elsewhere,
                "folder": str(r.project()),
            }
            for r in rooms
        ]
        print(json.dumps(facts))
    elif rooms:
        rows = ((r.name, _state(r), _folder(r)) for r in rooms)
        print_table(("ROOM", "STATE", "FOLDER"), *rows)
    else:
        print("There are no rooms yet. `csp up` opens one.")


def _folder(room: RoomHome) -> str:
    folder = str(room.project())
    return folder if os.path.isdir(folder) else f"{folder} (gone)"


def _state(room: RoomHome) -> str:
    return "joined" if room.is_elsewhere else "open" if room.is_open() else "closed"
