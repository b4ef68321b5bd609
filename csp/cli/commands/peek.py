"""`csp peek`: show a seat's screen."""

import argparse

from csp.cli.support.output import as_json
from csp.client import http_sync
from csp.protocol.text import plain
from csp.storage.home import RoomHome

EPILOG = """An agent can use this only after you allow it with `csp grant`.

examples:
  csp peek codex
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seat", metavar="ID", help="a seat's name from `csp status`")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    seen = http_sync.call(RoomHome.find(arguments.room), "terminal.peek", {"seat": arguments.seat})
    print(as_json(seen) if arguments.json else plain(seen["screen"]))
