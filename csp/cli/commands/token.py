"""`csp token`: print, list or revoke tokens for the API."""

import argparse
import sys
from typing import Any

from csp.cli.support import times, values
from csp.cli.support.output import as_json, print_table
from csp.client import http_sync
from csp.protocol.errors import CspError, WrongUsage
from csp.storage.home import RoomHome

EPILOG = """Without --scope, this prints the same token each time, until you revoke the token.

examples:
  curl -H "Authorization: Bearer $(csp token)" "$(csp status --json | jq -r .url)/health"
  csp token --role agent --name ci --scope message.send
  csp token --scope key:OPENAI_API_KEY
  csp token list
  csp token revoke ci.1f2e3d4c
"""
_ROLES = ("owner", "agent", "orchestrator", "viewer")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("list", "revoke"), help="default: print a token")
    add("id", nargs="?", metavar="ID", help="the token to revoke, from `csp token list`")
    add("--role", choices=_ROLES, type=str.lower, default="owner", help="default: owner")
    add("--name", metavar="SEAT", help="the sender's name (default: human, or the role's name)")
    add(
        "--scope",
        metavar="SCOPE,...",
        action="append",
        help="create a token that is limited to a method, message.*, or key:NAME",
    )
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    if (arguments.action == "revoke") != (arguments.id is not None):
        raise WrongUsage("Write `csp token revoke ID`, with an id from `csp token list`.")
    {None: _create, "list": _list, "revoke": _revoke}[arguments.action](room, arguments)


def _create(room: RoomHome, arguments: argparse.Namespace) -> None:
    scopes = values.listed(arguments.scope)
    if arguments.scope and not scopes:  # an unset shell variable must not grant everything
        raise CspError("--scope is empty. Leave it out to allow everything that the role can do.")
    params = {"role": arguments.role, "name": arguments.name, "scopes": scopes or None}
    made = http_sync.call(room, "token.create", params)
    print(as_json(made) if arguments.json else made["token"])
    if scopes and not arguments.json:
        note = f"It is shown only once. `csp token revoke {made['id']}` revokes it."
        print(note, file=sys.stderr)


def _list(room: RoomHome, arguments: argparse.Namespace) -> None:
    tokens = http_sync.call(room, "token.list")["tokens"]
    if arguments.json:
        print(as_json(tokens))
    else:
        print_table(("ID", "ROLE", "CREATED", "CONNECTIONS", "SCOPES"), *map(_row, tokens))


def _row(token: dict[str, Any]) -> tuple[str, ...]:
    scopes = ", ".join(token["scopes"] or ["all of its role"])
    if token["expires"]:
        device = f" opened on {token['device']}" if token["device"] else ""
        scopes = f"those of a link{device}, until {times.local(token['expires'])}"
    created = times.local(token["created"])
    return token["id"], token["role"], created, str(token["connections"]), scopes


def _revoke(room: RoomHome, arguments: argparse.Namespace) -> None:
    (token,) = http_sync.call(room, "token.revoke", {"id": arguments.id})["tokens"]
    print(as_json(token) if arguments.json else f"Revoked {token['id']}.")
