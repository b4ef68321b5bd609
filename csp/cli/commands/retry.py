"""`csp retry`: send again what failed, or is unconfirmed."""

import argparse

from csp.cli.support import values
from csp.client import http_sync
from csp.storage.home import RoomHome

EPILOG = """Look at the seat's pane first: an unconfirmed message may have arrived after all.

examples:
  csp retry
  csp retry 12  # as `csp log` numbers it
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("seq", nargs="?", type=values.number, help="default: the last message that went wrong")


def run(arguments: argparse.Namespace) -> int:
    retried = http_sync.call(RoomHome.find(arguments.room), "message.retry", {"seq": arguments.seq})
    print(f"Queued #{retried['seq']} again for {', '.join(retried['seats'])}.")
    return 0
