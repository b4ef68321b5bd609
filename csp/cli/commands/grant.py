"""`csp grant`: let an agent see another seat's terminal, or type into it."""

import argparse

from csp.cli.support import values
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.terminals import GrantTerminal
from csp.storage.home import RoomHome

EPILOG = """Any key of yours in that seat's pane ends the grant.

examples:
  csp grant claude db  # claude may see the screen of db
  csp grant claude db --keys  # and type into it
"""
_OUTCOMES = {"see": "may see", "type": "may see and type into", "none": "may no longer see"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", type=values.seat, help="who is let in")
    parser.add_argument("seat", metavar="SEAT", type=values.seat, help="whose terminal it is")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--keys", dest="access", action="store_const", const="type", help="let it type too")
    add("--revoke", dest="access", action="store_const", const="none", help="end the grant")
    parser.set_defaults(access="see")


def run(arguments: argparse.Namespace) -> None:
    wanted = GrantTerminal(seat=arguments.seat, to=arguments.agent, access=arguments.access)
    rpc.call(RoomHome.find(arguments.room), methods.GRANT_TERMINAL, wanted)
    print(f"{arguments.agent} {_OUTCOMES[arguments.access]} {arguments.seat}.")
