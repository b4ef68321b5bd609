"""`bin/csp_sidecar.py` runs this. `csp wrap` is the same, with today's flags."""

import argparse
import os

from csp.legacy import sidecar
from csp.storage.home import csp_command

configure = sidecar.configure


def prepare(words: list[str]) -> list[str]:
    """0.1 dropped every `--`, at which argparse would cut the command short."""
    return [word for word in words if word != "--"]


def run(arguments: argparse.Namespace) -> int:
    command = csp_command("wrap", *sidecar.take_a_seat(arguments))
    os.execv(command[0], command)  # which also takes the token out of `ps`
