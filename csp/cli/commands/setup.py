"""`csp setup`: install the few files that a CLI needs for a feature."""

import argparse
import textwrap

from csp.cli.support import values
from csp.protocol.errors import CspError
from csp.protocol.text import plain
from csp.sidecar import profiles
from csp.sidecar.profiles.setup import SetupFile, files_of

EPILOG = """
This shows the files that it will write, and asks first. Most CLIs need no setup.

examples:
  csp setup gemini
  csp setup gemini --undo
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("profile", metavar="NAME", help="a profile")
    add("--undo", action="store_true", help="remove the files again")
    add("--yes", "-y", action="store_true", help="do not ask")


def run(arguments: argparse.Namespace) -> None:
    profile = profiles.load(arguments.profile)
    if profile.setup is None:
        print(f"{profile.name} needs no setup. CSP adds no file to its settings.")
    elif arguments.undo:
        _undo(files_of(profile.setup), arguments.yes)
    else:
        print(plain(f"This gives {profile.name} {profile.setup.purpose}."))
        _install(files_of(profile.setup), arguments.yes)
        print(f"Restart the CLI to use it. `csp setup {profile.name} --undo` removes it.")


def _install(wanted: list[SetupFile], is_agreed: bool) -> None:
    missing = [file for file in wanted if not file.is_in_place]
    for file in missing:
        verb = "REPLACE" if file.path.exists() else "write"
        print(plain(f"\nIt will {verb} {file.path}:\n{textwrap.indent(file.text, '    ')}"), end="")
    if missing and not is_agreed:
        _ask("\nGo ahead?")
    for file in missing:
        file.write()
    print("Done." if missing else "It is set up already.")


def _undo(wanted: list[SetupFile], is_agreed: bool) -> None:
    present = [file for file in wanted if file.path.exists()]
    for file in present:
        if not (file.is_in_place or is_agreed):
            _ask(f"{file.path} is different from CSP's version. Remove it anyway?")
    for file in present:
        file.remove()
        print(f"Removed {file.path}")
    if not present:
        print("There is nothing to remove.")


def _ask(question: str) -> None:
    print(f"{question} [y/N] ", end="", flush=True)
    if values.line_of_stdin().lower() not in ("y", "yes"):
        raise CspError("Nothing was changed. Answer y, or pass --yes.")
