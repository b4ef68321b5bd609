"""example:
curl -H "Authorization: Bearer $(csp token)" "$(csp status --json | jq -r .url)/health"
"""

import argparse

from csp.client import quick
from csp.home import RoomHome

_ROLES = ("owner", "agent", "orchestrator", "viewer")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--role", choices=_ROLES, type=str.lower, default="owner", help="default: owner")
    add("--name", metavar="ID", help="who it speaks as (default: human, or the role's name)")


def run(arguments: argparse.Namespace) -> int:
    params = {"role": arguments.role, "name": arguments.name}
    print(quick.call(RoomHome.find(arguments.room), "token.create", params)["token"])
    return 0
