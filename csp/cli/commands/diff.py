"""`csp diff`: show what a turn or a seat has changed, or all uncommitted work."""

import argparse
import sys

from csp.cli.support.output import as_json, warn
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.changes import Diff, GetDiff, listed
from csp.protocol.text import spelled_out
from csp.storage.home import RoomHome

EPILOG = """CSP measures the changes in the folder, so they include what a command wrote.

examples:
  csp diff 12      # the turn that ended in reply #12
  csp diff claude  # its turns in this conversation, or its worktree
  csp diff         # all uncommitted changes
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("of", nargs="?", metavar="SEQ|SEAT", help="a reply's number from `csp log`, or a seat")
    add("--json", action="store_true", help="print the files and the patch as JSON")


def run(arguments: argparse.Namespace) -> None:
    diff = rpc.call(RoomHome.find(arguments.room), methods.GET_DIFF, GetDiff.of(arguments.of or ""))
    if arguments.json:
        print(as_json(diff))
        return
    if sys.stdout.isatty():
        _print_in_colour(diff.patch)
    else:
        sys.stdout.write(diff.patch)
    _print_notes(diff)


def _print_in_colour(patch: str) -> None:
    from rich.console import Console
    from rich.syntax import Syntax

    text = spelled_out(patch.replace("\r\n", "\n"))  # a file could have escape sequences
    highlighted = Syntax("", "diff", theme="ansi_dark").highlight(text)
    Console(soft_wrap=True).print(highlighted if patch else "", end="")


def _print_notes(diff: Diff) -> None:
    if not diff.files:
        warn(f"{diff.title}: no file has changed.")
    if diff.shared:
        others = " or ".join(sorted({name for names in diff.shared.values() for name in names}))
        warn(f"Shared: {listed(list(diff.shared))} may also have work by {others}.")
    if diff.left_out:
        warn(f"Changed, but not shown: {listed(diff.left_out)}.")
