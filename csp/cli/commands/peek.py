"""`csp peek`: show a seat's screen."""

import argparse
import json

from csp.client import http_sync
from csp.protocol.text import plain
from csp.storage.home import RoomHome

EPILOG = """Inside a seat, it needs the human's `csp grant`.

examples:
  csp peek codex
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seat", metavar="ID", help="a seat, as `csp status` names it")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    seen = http_sync.call(RoomHome.find(arguments.room), "terminal.peek", {"seat": arguments.seat})
    print(json.dumps(seen) if arguments.json else plain(seen["screen"]))
    return 0
