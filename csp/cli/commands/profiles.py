"""`csp profiles`: list the profiles, or test one with its CLI."""

import argparse
import re
import shlex
import shutil
import textwrap

from csp.cli.support.output import print_table
from csp.config import csp_toml
from csp.launcher import plan, profile_check, rooms, tmux
from csp.protocol.errors import CspError, WrongUsage
from csp.protocol.text import one_line
from csp.sidecar import profiles
from csp.sidecar.screen import plain_text

EPILOG = """`check` starts the real CLI in this folder, in a temporary room. It sends four messages,
which cost tokens and stay in the CLI's own history. The exit status is 1 if a test fails.

examples:
  csp profiles
  csp profiles check codex
  csp profiles check 'mine=/opt/mycli --fast'
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("list", "check"), default="list", help="default: list")
    add("seat", nargs="?", metavar="NAME", help="a profile or NAME=COMMAND to check")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "list":
        print_table(("PROFILE", "FROM", "PROGRAM"), *map(_summary, profiles.names()))
        return 0
    if arguments.seat is None:
        raise WrongUsage("Name what to check: csp profiles check NAME")
    return _check(arguments.seat)


def _summary(name: str) -> tuple[str, str, str]:
    origin = str(profiles.user_files().get(name, "built in"))
    try:
        profile = profiles.load(name)
    except CspError:
        return name, origin, f"invalid: see `csp profiles check {name}`"
    programs = profile.command[:1] or profile.programs
    absent = "not on PATH" if programs else "any"
    return name, origin, next(filter(None, map(shutil.which, programs)), absent)


def _check(word: str) -> int:
    tmux.version()
    settings = csp_toml.load()
    seat = plan.for_seat(word, settings)
    rooms.clean_up_on_signals()
    print(one_line(f"Trying `{shlex.join(seat.command)}` with the profile {seat.profile.name}."))
    with rooms.temporary("check", [seat], settings, profile_check.SIZE) as session:
        harness = profile_check.Harness(session, seat, settings)
        for ability, level, text in profile_check.try_each(harness):
            print(f"{level:6}{ability:11}{one_line(text, 1000)}", flush=True)
            if level == "FAULT":
                faint = f"{plain_text.FAINT_START}this{plain_text.FAINT_END}"
                marks = f"{plain_text.CURSOR} is the cursor, {faint}"
                print(f"\nIts screen ({marks} is faint):")
                drawn = re.sub(r"\n{4,}", "\n\n\n", plain_text.draw(harness.view()).strip("\n"))
                print(textwrap.indent(drawn, "  | ", bool))
                return 1
    return 0
