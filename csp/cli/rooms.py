"""Any of them can be given to another command as --room NAME."""

import argparse
import json

from csp.cli.table import print_table
from csp.home import RoomHome


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON array")


def run(arguments: argparse.Namespace) -> int:
    rooms = RoomHome.every()
    if arguments.json:
        facts = [{"room": r.name, "open": r.is_open(), "folder": str(r.project())} for r in rooms]
        print(json.dumps(facts))
    elif rooms:
        rows = ((r.name, "open" if r.is_open() else "closed", str(r.project())) for r in rooms)
        print_table(("ROOM", "STATE", "FOLDER"), *rows)
    else:
        print("There are no rooms yet. `csp up` opens one.")
    return 0
