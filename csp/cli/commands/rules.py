"""`csp rules`: list or revoke the rules that answer for you."""

import argparse
import json

from csp.cli.support.table import print_table
from csp.client import http_sync
from csp.protocol.errors import WrongUsage
from csp.storage.home import RoomHome

EPILOG = """`--always` and `--tool` of `csp approve` and `csp deny` make them.

examples:
  csp rules revoke r1
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("list", "revoke"), default="list", help="default: list")
    add("id", nargs="?", metavar="ID", help="the rule to revoke")
    add("--json", action="store_true", help="print the rules as JSON")


def run(arguments: argparse.Namespace) -> int:
    room, is_revoking = RoomHome.find(arguments.room), arguments.action == "revoke"
    if is_revoking != (arguments.id is not None):
        raise WrongUsage("Write `csp rules revoke ID`, with an id from `csp rules`.")
    call = ("rule.revoke", {"id": arguments.id}) if is_revoking else ("rule.list", {})
    rules = http_sync.call(room, *call)["rules"]
    if arguments.json:
        print(json.dumps(rules))
    elif is_revoking:
        print(f"Revoked {rules[0]['id']}.")
    elif rules:
        fields = ("id", "seat", "verdict", "tool", "summary")
        rows = (tuple(rule[field] for field in fields) for rule in rules)
        print_table(("ID", "SEAT", "VERDICT", "TOOL", "FOR"), *rows)
    else:
        print("No rule answers for you.")
    return 0
