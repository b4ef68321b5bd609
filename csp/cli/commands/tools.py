"""`csp tools`: list or call the tools of the room's MCP servers."""

import argparse
import json
import sys

from csp.cli.support import values
from csp.cli.support.output import as_json, print_table, warn
from csp.client import rpc
from csp.client.retries import RoomClosed
from csp.protocol import methods
from csp.protocol.errors import CspError, WrongUsage
from csp.protocol.text import one_line, plain
from csp.protocol.tools import CallTool, ListTools
from csp.storage.home import RoomHome

EPILOG = """Add MCP servers under [servers] in csp.toml.

examples:
  csp tools list --seat claude
  csp tools call files__read_text_file '{"path": "README.md"}'
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("list", "call"), default="list", help="default: list")
    add("name", nargs="?", metavar="NAME", help="the tool to call")
    add("arguments", nargs="?", metavar="JSON", default="{}", help="the arguments, or - for stdin")
    add("--seat", metavar="ID", help="list this seat's tools, including the room's own")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    room = RoomHome.find(arguments.room)
    if (arguments.action == "call") != (arguments.name is not None):
        raise WrongUsage("Write `csp tools list`, or `csp tools call NAME [JSON]`.")
    if arguments.action == "call" and arguments.seat:
        raise WrongUsage("--seat works only with `list`. A call always runs as you.")
    return _call(room, arguments) if arguments.action == "call" else _list(room, arguments)


def _list(room: RoomHome, arguments: argparse.Namespace) -> int:
    found = rpc.call(room, methods.LIST_TOOLS, ListTools(seat=arguments.seat))
    tools = [tool for tool in found.tools if tool.server or arguments.seat]
    for server, problem in found.problems.items():
        warn(f"{server}: {one_line(problem, 1000)}")
    if arguments.json:
        print(as_json(tools))
    elif tools:
        rows = ((t.name, t.risk, t.policy, one_line(t.description, 60)) for t in tools)
        print_table(("TOOL", "RISK", "POLICY", ""), *rows)
    elif not found.problems:
        print("No MCP server offers a tool. `csp init` writes a csp.toml with an example.")
    return int(bool(found.problems))


def _call(room: RoomHome, arguments: argparse.Namespace) -> int:
    try:
        given = json.loads(values.text_of([arguments.arguments]))
    except (ValueError, RecursionError) as error:
        raise CspError(f"The arguments are not JSON: {error}") from None
    if not room.is_open():
        raise RoomClosed(room)
    wanted = CallTool(name=arguments.name, arguments=given)
    result = rpc.call_once(room, methods.CALL_TOOL, wanted, timeout=None)
    output = sys.stderr if result.is_error and not arguments.json else sys.stdout
    print(result.model_dump_json() if arguments.json else plain(result.text), file=output)
    return int(result.is_error)
