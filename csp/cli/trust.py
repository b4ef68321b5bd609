"""A csp.toml can name commands to run, so read it first. Any change to it undoes the trust."""

import argparse
import shlex

from csp import config
from csp.protocol.text import one_line


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes no arguments."""


def run(arguments: argparse.Namespace) -> int:
    settings = config.trust()
    print(f"Trusted {config.project_file()}.")
    for name, seat in settings.seats.items():
        command = shlex.join(seat.command) if isinstance(seat.command, list) else seat.command
        print("  " + one_line(f"{name} runs {command or seat.profile or name}", 1000))
    return 0
