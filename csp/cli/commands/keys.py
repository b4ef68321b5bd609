"""`csp keys`: store API keys in the keychain, for the seats that need them."""

import argparse
import getpass
import json
import sys

from csp.cli.support import values
from csp.cli.support.output import print_rows
from csp.protocol.errors import CspError, WrongUsage
from csp.protocol.names import HUMAN, key_name
from csp.security import audit, vault
from csp.security.masks import SHORTEST_SECRET

EPILOG = """
Type the value at a hidden prompt, or pipe it in. A seat gets the keys that csp.toml lists for it:

  [seats.codex]
  keys = ["OPENAI_API_KEY"]

examples:
  csp keys set OPENAI_API_KEY
  pass show openai | csp keys set OPENAI_API_KEY
  csp keys remove OPENAI_API_KEY
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    actions = ("set", "list", "remove")
    add("action", nargs="?", choices=actions, default="list", help="default: list")
    add("name", nargs="?", metavar="NAME", help="the environment variable's name")
    add("value", nargs="*", help=argparse.SUPPRESS)  # else the usage error would repeat it
    add("--json", action="store_true", help="print the list as JSON")


def run(arguments: argparse.Namespace) -> None:
    if arguments.value or "=" in (arguments.name or ""):
        raise CspError(
            "A value on the command line shows in `ps` and stays in your shell's history. "
            "Give only the name, and type or pipe the value."
        )
    if arguments.action == "list":
        _list(arguments.json)
    elif arguments.name is None:
        raise WrongUsage(f"Name the key: csp keys {arguments.action} NAME")
    elif arguments.action == "set":
        _set(key_name(arguments.name))
    else:
        name = vault.known(key_name(arguments.name))
        with audit.recording("secret", HUMAN, "keys remove", name):
            vault.remove(name)
        print(f"Removed {name}. A running seat keeps the key until the seat exits.")


def _set(name: str) -> None:
    try:
        typed = getpass.getpass(f"{name}: ") if sys.stdin.isatty() else values.text_of(["-"])
    except EOFError:
        typed = ""
    value = typed.strip()
    known = vault.known(name) if vault.has(name) else name
    with audit.recording("secret", HUMAN, "keys set", known):
        store = vault.put(name, value)
    print(f"Stored {vault.known(name)} in {_place(store)}.")
    if len(value) < SHORTEST_SECRET:
        print(
            f"The value has under {SHORTEST_SECRET} characters, so it will not be masked in "
            "messages."
        )


def _list(as_json: bool) -> None:
    stores = vault.stores()
    if as_json:
        print(json.dumps([{"name": name, "store": store} for name, store in stores.items()]))
        return
    print_rows(("NAME", "STORE"), stores.items(), "No key is stored.")
    print(f"New keys go into {_place('keychain' if vault.keychain() else 'file')}.")


def _place(store: vault.Store) -> str:
    if store == "keychain":
        return f"the keychain ({vault.keychain()})"
    return f"the file {vault.path()} (mode 0600, not encrypted), because there is no keychain here"
