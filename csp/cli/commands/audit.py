"""`csp audit`: show what was refused or allowed, and who read a key."""

import argparse
import json
import sys
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from typing import Any, get_args

from csp.cli.support import times, values
from csp.cli.support.output import print_rows, warn
from csp.security import audit
from csp.storage.home import RoomHome

EPILOG = """The list has this room's entries, and entries that belong to no room, such as
`csp trust` and `csp keys`.

examples:
  csp audit --event secret --since 7d
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--all", action="store_true", help="show the entries of every room")
    add("--event", choices=get_args(audit.Event), type=str.lower, help="show only this kind")
    add("--since", metavar="WHEN", type=times.moment, help=times.HELP)
    add("--limit", "-n", metavar="N", type=values.number, help=values.LAST_HELP)
    add("--json", action="store_true", help="print one JSON object per line")


def run(arguments: argparse.Namespace) -> None:

    entries = deque(_matching(arguments), values.last_count(arguments))
    if arguments.json:
        sys.stdout.writelines(json.dumps(entry) + "\n" for entry in entries)
    else:
        empty = f"No entry in {audit.path()} matches."
        print_rows(("WHEN", "ROOM", "EVENT", "WHO", "WHAT", ""), map(_row, entries), empty)


def _matching(wanted: argparse.Namespace) -> Iterator[dict[str, Any]]:
    room = RoomHome.find(wanted.room).name
    if wanted.room and not RoomHome(room).project():
        warn(f"There is no room {room}. `csp rooms` lists them.")
    for entry in audit.read():
        if isinstance(entry, int):
            warn(f"line {entry} of {audit.path()} is damaged.")
        elif (
            (wanted.all or entry["room"] in (None, room))
            and wanted.event in (None, entry["event"])
            and (wanted.since is None or datetime.fromisoformat(entry["timestamp"]) >= wanted.since)
        ):
            yield entry


def _row(entry: dict[str, Any]) -> tuple[str, ...]:
    repeats = f" x{entry['times']}" if entry["times"] > 1 else ""
    where = (times.local(entry["timestamp"]), entry["room"] or "-")
    return (*where, entry["event"] + repeats, entry["who"], entry["what"], entry["detail"])
