"""`csp peek`: show a seat's screen."""

import argparse

from csp.cli.support.output import as_json
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.terminals import Peek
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
    seen = rpc.call(RoomHome.find(arguments.room), methods.PEEK, Peek(seat=arguments.seat))
    print(as_json(seen) if arguments.json else plain(seen.screen))
