"""`csp access`: show or change what an API seat's tools can access."""

import argparse
import os

from csp.cli.support.output import print_table
from csp.config import access_levels
from csp.protocol.errors import CspError
from csp.protocol.names import seat_id
from csp.storage.home import RoomHome

EPILOG = """This applies to API seats and `csp mcp --workspace`, from the next tool call.

examples:
  csp access coder full --read ~/notes --network
  csp access coder limited  # also removes the extra access
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("seat", nargs="?", metavar="SEAT", help="the seat (default: list all seats)")
    levels = list(access_levels.LEVELS)
    add("level", nargs="?", choices=levels, type=str.lower, help="the new level (default: show it)")
    add("--read", metavar="PATH", action="append", default=[], help="allow reading this path")
    add("--write", metavar="PATH", action="append", default=[], help="allow changing this path")
    add("--network", action="store_true", help="let its shell use the network")
    add("--unconfined", action="store_true", help="run commands with no sandbox, after approval")


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    if arguments.seat is None:
        rows = [(name, str(reach)) for name, reach in access_levels.chosen(room).items()]
        print_table(("SEAT", "ACCESS"), *rows, ("any other" if rows else "every seat", "limited"))
        return
    seat = seat_id(arguments.seat)
    had = access_levels.of(room, seat)
    if (wanted := _changed(had, arguments)) != had or arguments.level:
        access_levels.choose(RoomHome.create(arguments.room), seat, wanted)
    print(f"{seat}: {wanted}")


def _changed(had: access_levels.Access, arguments: argparse.Namespace) -> access_levels.Access:
    if (arguments.level or had.level) == "limited":
        if arguments.read or arguments.write or arguments.network or arguments.unconfined:
            raise CspError(f"These flags need the level full: csp access {arguments.seat} full ...")
        return access_levels.Access()
    return access_levels.Access(
        level="full",
        read=sorted({*had.read, *map(_real, arguments.read)}),
        write=sorted({*had.write, *map(_real, arguments.write)}),
        network=had.network or arguments.network,
        unconfined=had.unconfined or arguments.unconfined,
    )


def _real(path: str) -> str:
    if not os.path.exists(real := os.path.realpath(os.path.expanduser(path))):
        raise CspError(f"There is no {real}. Create it first.")
    return real
