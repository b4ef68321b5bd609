"""`csp grant`: let an agent see another seat's terminal, or type into it."""

import argparse

from csp.cli.support import values
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.terminals import GrantTerminal
from csp.storage.home import RoomHome

EPILOG = """The grant ends when you press any key in that seat's pane.

examples:
  csp grant claude db  # claude can see the screen of db
  csp grant claude db --keys  # and type into it
"""
_OUTCOMES = {"see": "can see", "type": "can see and type into", "none": "can no longer see"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", type=values.seat, help="who gets access")
    parser.add_argument("seat", metavar="SEAT", type=values.seat, help="whose terminal it is")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--keys", dest="access", action="store_const", const="type", help="also allow typing")
    add("--revoke", dest="access", action="store_const", const="none", help="end the grant")
    parser.set_defaults(access="see")


def run(arguments: argparse.Namespace) -> None:
    wanted = GrantTerminal(seat=arguments.seat, to=arguments.agent, access=arguments.access)
    rpc.call(RoomHome.find(arguments.room), methods.GRANT_TERMINAL, wanted)
    print(f"{arguments.agent} {_OUTCOMES[arguments.access]} {arguments.seat}.")
