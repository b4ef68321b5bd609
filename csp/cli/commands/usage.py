"""`csp usage`: show the total tokens, cost and time."""

import argparse
from collections.abc import Mapping

from csp.cli.support import times, values
from csp.cli.support.conversation import is_read_from_disk
from csp.cli.support.output import print_table
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.text import duration
from csp.protocol.usage import GROUPS, GetUsage, UsageReport, UsageTotals
from csp.storage.home import RoomHome

EPILOG = """
This also works when the room is closed. ~ marks an estimate. Costs are the API's list prices,
even if your plan charges differently.

examples:
  csp usage --since 1h
  csp usage --by turn --run 12
"""
_COLUMNS = ("INPUT", "OUTPUT", "CACHE WRITE", "CACHE READ", "AT WORK", "TOKENS", "COST")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--by", choices=GROUPS, type=str.lower, help="default: by seat, model and day")
    add("--since", metavar="WHEN", type=times.moment, help=times.HELP)
    add("--run", dest="of_run", metavar="ID", type=values.number, help="count only this run")
    add("--brief", action="store_true", help="print only the total tokens and the cost")
    add("--json", action="store_true", help="print all groups as JSON")


def run(arguments: argparse.Namespace) -> None:
    since = max(arguments.since.timestamp(), 0) if arguments.since else 0
    wanted = GetUsage(since=min(since, 2**33), run=arguments.of_run, turns=arguments.by == "turn")
    usage = _fetch(RoomHome.find(arguments.room), wanted)
    if arguments.json:
        print(usage.model_dump_json())
        return
    rows = []
    for group in [arguments.by] if arguments.by else GROUPS[:3]:
        rows += _rows(group, getattr(usage, f"{group}s"))
    rows.append(_row("total", usage.total))
    print_table(*((row[0], *row[-2:]) if arguments.brief else (*row[:-2], row[-1]) for row in rows))


def _fetch(room: RoomHome, wanted: GetUsage) -> UsageReport:
    if not is_read_from_disk(room):
        return rpc.call(room, methods.GET_USAGE, wanted)
    from csp.gateway import offline  # an open room spares us this import

    return offline.usage(room.journal, wanted)


def _rows(group: str, sums: Mapping[str, UsageTotals]) -> list[tuple[str, ...]]:
    heading = (group.upper(), *_COLUMNS)
    return [heading, *(_row(*pair) for pair in sums.items()), ("",) * len(heading)]


def _row(name: str, spent: UsageTotals) -> tuple[str, ...]:
    about = "~" if spent.estimated else ""
    own = (f"{about}{n:,}" for n in (spent.input_tokens, spent.output_tokens))
    cached = (f"{n:,}" for n in (spent.cache_write_tokens, spent.cache_read_tokens))
    return name, *own, *cached, duration(spent.seconds), spent.tokens_in_words, spent.cost_in_words
