"""`csp rooms`: list all rooms."""

import argparse
import json
import os

from csp.cli.support.output import print_rows
from csp.storage.home import RoomHome

EPILOG = """To use one of these rooms, pass --room NAME to any command.

examples:
  csp rooms
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON array")


def run(arguments: argparse.Namespace) -> None:
    rooms = RoomHome.every()
    if arguments.json:
        print(json.dumps([_facts(room) for room in rooms]))
    else:
        rows = ((r.name, _state(r), _folder(r)) for r in rooms)
        print_rows(("ROOM", "STATE", "FOLDER"), rows, "There are no rooms yet. `csp up` opens one.")


def _facts(room: RoomHome) -> dict[str, object]:
    is_open = _state(room) == "open"
    folder = str(room.project())
    return {"room": room.name, "open": is_open, "joined": room.is_elsewhere, "folder": folder}


def _folder(room: RoomHome) -> str:
    folder = str(room.project())
    return folder if os.path.isdir(folder) else f"{folder} (gone)"


def _state(room: RoomHome) -> str:
    return "joined" if room.is_elsewhere else "open" if room.is_open() else "closed"
