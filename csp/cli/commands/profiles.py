"""`csp profiles`: list the profiles, or test one with its CLI."""

import argparse
import re
import shlex
import shutil
import textwrap

from csp.cli.support.output import print_table
from csp.config import csp_toml
from csp.launcher import plan, profile_check, rooms, tmux
from csp.launcher.profile_check_harness import Harness
from csp.protocol.errors import CspError, WrongUsage
from csp.protocol.text import one_line
from csp.sidecar import profiles
from csp.sidecar.screen import plain_text

EPILOG = """`check` starts the real CLI in this folder, in a temporary room. It sends up to five
messages, which cost tokens and stay in the CLI's own history. No message asks for a tool. The exit
status is 1 if a test fails.

examples:
  csp profiles
  csp profiles check codex
  csp profiles check codex --dry-run
  csp profiles check 'mine=/opt/mycli --fast'
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("list", "check"), default="list", help="default: list")
    add("seat", nargs="?", metavar="NAME", help="a profile or NAME=COMMAND to check")
    add("--dry-run", action="store_true", help="show what `check` would send, and start nothing")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "list":
        print_table(("PROFILE", "FROM", "PROGRAM"), *map(_summary, profiles.names()))
        return 0
    if arguments.seat is None:
        raise WrongUsage("Name what to check: csp profiles check NAME")
    return _check(arguments.seat, arguments.dry_run)


def _summary(name: str) -> tuple[str, str, str]:
    offer = profiles.from_packages().get(name)
    original = f"package {offer.distribution}" if offer else "built in"
    origin = str(profiles.user_files().get(name, original))
    try:
        profile = profiles.load(name)
    except CspError:
        return name, origin, f"invalid: see `csp profiles check {name}`"
    programs = profile.command[:1] or profile.programs
    absent = "not on PATH" if programs else "any"
    return name, origin, next(filter(None, map(shutil.which, programs)), absent)


def _announce(seat: plan.SeatPlan, is_a_dry_run: bool) -> None:
    verb = "Would try" if is_a_dry_run else "Trying"
    print(one_line(f"{verb} `{shlex.join(seat.command)}` with the profile {seat.profile.name}."))
    print("The check types a draft, restarts the program if it can resume, and sends these texts:")
    short, long, slow = profile_check.messages_for(seat.profile)
    print(f"  {short} (up to three times)")
    print(f"  {one_line(long, 60)} ({len(long):,} characters)")
    print(f"  {slow} (to be interrupted)")
    if not seat.profile.literal:
        print("The agent also gets the room's briefing. With a real model, all this costs tokens.")
    print(flush=True)


def _check(word: str, is_a_dry_run: bool) -> int:
    tmux.version()
    settings = csp_toml.load()
    seat = plan.for_seat(word, settings)
    _announce(seat, is_a_dry_run)
    if is_a_dry_run:
        return 0
    rooms.clean_up_on_signals()
    with rooms.temporary("check", [seat], settings, profile_check.SIZE) as session:
        harness = Harness(session, seat, settings)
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
