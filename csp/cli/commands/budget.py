"""`csp budget`: show or change what the room and its runs may spend."""

import argparse
from functools import partial

from csp.cli.support import values
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.usage import Scope, SetBudget, Unit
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


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    limits = {unit: getattr(arguments, unit) for unit in _UNITS if unit in arguments}
    if limits or arguments.reset:
        scope: Scope = "run" if arguments.of_a_run else "room"
        wanted = SetBudget(scope=scope, limits=limits, reset=arguments.reset)
        rpc.call(room, methods.SET_BUDGET, wanted)
    budget = rpc.call(room, methods.STATUS).usage
    print(budget.model_dump_json() if arguments.json else budget.in_words)
