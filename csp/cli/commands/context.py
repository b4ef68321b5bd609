"""`csp context`: show what CSP adds to a seat's prompt."""

import argparse

from csp.cli.support import values
from csp.cli.support.output import print_table, warn_each
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.context import GetContext
from csp.protocol.text import plain
from csp.storage.home import RoomHome

EPILOG = """
A standing section was given at the CLI's launch, and goes with each of its requests. Tokens
and costs are estimates, at four bytes a token.

examples:
  csp context claude
  csp context claude 12  # the prompt that gave it message #12
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("seat", metavar="ID", help="a seat, as `csp status` names it")
    add("message", nargs="?", metavar="SEQ", type=values.number, help="default: its next prompt")
    add("--brief", action="store_true", help="print the sizes, and not the words")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    wanted = GetContext(seat=arguments.seat, message=arguments.message)
    context = rpc.call(RoomHome.find(arguments.room), methods.GET_CONTEXT, wanted)
    warn_each(context.problems)
    if arguments.json:
        print(context.model_dump_json())
        return
    if not arguments.brief:
        blocks = [(f"{s.name}, standing", s.text) for s in context.sections if s.is_standing]
        for title, text in [*blocks, ("the prompt", context.prompt or "(nothing but the message)")]:
            print(f"--- {title}\n{plain(text)}\n")
    print_table(*context.sizes())
