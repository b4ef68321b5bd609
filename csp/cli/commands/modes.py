"""`csp modes`: list the modes, or check one of your own."""

import argparse
import json
import sys

from csp.cli.support.output import print_table, warn_each
from csp.modes import catalog
from csp.modes.format import loader
from csp.modes.format.document import InvalidDocument
from csp.protocol.errors import WrongUsage
from csp.protocol.text import one_line, plain

EPILOG = """
A mode is a YAML file. Put yours in .csp/modes, or in modes/ next to your own csp.toml.

examples:
  csp modes list
  csp modes show debate > .csp/modes/my-debate.yaml
  csp modes check .csp/modes/my-debate.yaml
  csp modes schema > mode.schema.json
"""
_ACTIONS = ("list", "show", "check", "schema")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=_ACTIONS, default="list", help="default: list")
    add("modes", nargs="*", metavar="MODE", help="a mode's name or file, to show or check")
    add("--json", action="store_true", help="print the list as JSON")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "list":
        _list(arguments.json)
    elif arguments.action == "schema":
        print(json.dumps(loader.json_schema(catalog.step_kinds()), indent=2))
    elif not arguments.modes:
        raise WrongUsage(f"Name the mode: csp modes {arguments.action} MODE")
    elif arguments.action == "check":
        return max(map(_check, arguments.modes))
    else:
        for word in arguments.modes:
            print(plain(catalog.Catalog().open(word).source.text), end="")
    return 0


def _list(as_json: bool) -> None:
    modes = catalog.Catalog().summaries()
    if as_json:
        print(json.dumps([mode.model_dump() for mode in modes]))
    else:
        rows = (
            (m.name, m.origin, m.description, " ".join(f"--{o}" for o in m.options)) for m in modes
        )
        print_table(("MODE", "FROM", "DOES", "OPTIONS"), *rows)
    warn_each(f"{file} is ignored until you run `csp trust`." for file in catalog.untrusted_files())


def _check(word: str) -> int:
    try:
        origin = catalog.Catalog().open(word).source.origin
    except InvalidDocument as error:
        print(plain(str(error)), file=sys.stderr)  # as a compiler would, for an editor to follow
        return 1
    print(one_line(f"{origin}: ok", 1000))
    return 0
