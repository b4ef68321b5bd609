"""`csp rules`: list or revoke the rules that answer for you."""

import argparse
from operator import itemgetter

from csp.cli.support.output import as_json, print_rows
from csp.client import http_sync
from csp.protocol.errors import WrongUsage
from csp.storage.home import RoomHome

EPILOG = """To create a rule, pass --always or --tool to `csp approve` or `csp deny`.

examples:
  csp rules revoke r1
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("list", "revoke"), default="list", help="default: list")
    add("id", nargs="?", metavar="ID", help="the rule to revoke")
    add("--json", action="store_true", help="print the rules as JSON")


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    is_revoking = arguments.action == "revoke"
    if is_revoking != (arguments.id is not None):
        raise WrongUsage("Write `csp rules revoke ID`, with an id from `csp rules`.")
    if is_revoking:
        rules = http_sync.call(room, "rule.revoke", {"id": arguments.id})["rules"]
    else:
        rules = http_sync.call(room, "rule.list")["rules"]
    if arguments.json:
        print(as_json(rules))
    elif is_revoking:
        print(f"Revoked {rules[0]['id']}.")
    else:
        rows = map(itemgetter("id", "seat", "verdict", "tool", "summary"), rules)
        print_rows(("ID", "SEAT", "VERDICT", "TOOL", "FOR"), rows, "There are no rules.")
