"""`csp invite`: invite an agent or a second human from another machine."""

import argparse
import shlex
import sys

from csp.cli.support import times
from csp.cli.support.output import as_json
from csp.client import rpc
from csp.parsing import addresses
from csp.protocol import methods
from csp.protocol.access import CreateLink
from csp.protocol.errors import CspError
from csp.protocol.names import seat_id
from csp.security import invitation
from csp.storage.home import RoomHome

EPILOG = """
This prints a link for `csp join`, which works once. An invited human is an owner, and so can
approve requests and run commands on this machine. To make the room reachable, see
docs/guides/remote.md.

examples:
  csp invite dana  # a second human, who can also open it in a browser
  csp invite --seat codex  # an agent, with a token for that seat only
"""
_MAX_MINUTES = 24 * 60
_ONLY_HERE = "Its address is loopback, so only this machine can use it. See docs/guides/remote.md."


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="their name in the room")
    add("--seat", action="store_true", help="invite an agent instead of a human")
    add("--minutes", metavar="N", type=int, default=10, help="how long it is valid (default: 10)")
    add("--json", action="store_true", help="print the invitation as JSON")


def run(arguments: argparse.Namespace) -> None:
    if not 0 < arguments.minutes <= _MAX_MINUTES:
        raise CspError(f"--minutes must be from 1 to {_MAX_MINUTES}, which is a day.")
    wanted = CreateLink(
        role="agent" if arguments.seat else "owner",
        name=seat_id(arguments.name),
        seconds=arguments.minutes * 60,
    )
    room = RoomHome.find(arguments.room)
    room.check_is_here()
    link = rpc.call(room, methods.CREATE_LINK, wanted)
    made = invitation.read(link.url)
    if arguments.json or not sys.stdout.isatty():
        print(as_json(link) if arguments.json else made)
    else:
        until = times.local(link.expires)
        print(f"{link.seat} can join once, until {until}. On the other machine, run:\n")
        print(f"  csp join {shlex.quote(str(made))}{' -- COMMAND' if arguments.seat else ''}")
    if addresses.split(made.url)[0] in addresses.LOOPBACK:
        print(_ONLY_HERE, file=sys.stderr)
