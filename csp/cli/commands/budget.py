"""`csp budget`: show or change the spending limits of the room and its runs."""

import argparse
from functools import partial

from csp.cli.support import values
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.usage import Scope, SetBudget, Unit
from csp.storage.home import RoomHome

EPILOG = """
CSP warns you at 80%. At 100%, agents get no more messages until you raise the budget.
Cache reads count as cost, but not as tokens.

examples:
  csp budget --tokens 2M --cost 10
  csp budget --run --minutes 30
  csp budget --tokens none
"""
_UNITS: dict[Unit, str] = {
    "tokens": "the limit in tokens, such as 500k, 2M or none",
    "cost": "the limit in US dollars",
    "minutes": "the limit on the agents' working time",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for unit, meaning in _UNITS.items():
        kind = partial(values.limit, unit)
        add(f"--{unit}", metavar="N", type=kind, default=argparse.SUPPRESS, help=meaning)
    add("--run", dest="of_a_run", action="store_true", help="limit each run, not the room")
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
