"""`csp budget`: show or change what the room and its runs may spend."""

import argparse
from functools import partial

from csp.cli.support import values
from csp.client import http_sync
from csp.protocol.usage import BudgetStatus, Unit
from csp.storage.home import RoomHome

EPILOG = """
You are warned at 80%. At 100% nobody is woken until you raise it. Cache reads count as cost,
and not as tokens.

examples:
  csp budget --tokens 2M --cost 10
  csp budget --run --minutes 30
  csp budget --tokens none
"""
_UNITS: dict[Unit, str] = {
    "tokens": "500k, 2M, or none",
    "cost": "US dollars",
    "minutes": "of agents at work",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for unit, meaning in _UNITS.items():
        kind = partial(values.limit, unit)
        add(f"--{unit}", metavar="N", type=kind, default=argparse.SUPPRESS, help=meaning)
    add("--run", dest="of_a_run", action="store_true", help="of each run, and not of the room")
    add("--reset", action="store_true", help="count from 0 again")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    room = RoomHome.find(arguments.room)
    limits = {unit: limit for unit, limit in vars(arguments).items() if unit in _UNITS}
    if limits or arguments.reset:
        scope = "run" if arguments.of_a_run else "room"
        http_sync.call(
            room, "budget.set", {"scope": scope, "limits": limits, "reset": arguments.reset}
        )
    meter = BudgetStatus.model_validate(http_sync.call(room, "room.status")["usage"])
    print(meter.model_dump_json() if arguments.json else meter.in_words)
    return 0
