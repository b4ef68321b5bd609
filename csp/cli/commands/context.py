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
A standing section is given to the CLI when it starts, and is sent with each request.
Tokens and costs are estimates, at four bytes per token.

examples:
  csp context claude
  csp context claude 12  # the prompt that delivered message #12
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("seat", metavar="ID", help="a seat's name from `csp status`")
    add(
        "message",
        nargs="?",
        metavar="SEQ",
        type=values.number,
        help="a message (default: the next)",
    )
    add("--brief", action="store_true", help="print only the sizes")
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
