"""`csp install`: add an optional part: API seats, or search by meaning."""

import argparse
import shlex
import subprocess

from csp.protocol.errors import CspError
from csp.system import extras

EPILOG = """
It adds packages to the Python environment that CSP runs in. Run it again after a reinstall.

examples:
  csp install agent  # seats for models that have no CLI
  csp install search  # search by meaning, with a local model
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("extra", choices=list(extras.PURPOSES), type=str.lower, help="the part")


def run(arguments: argparse.Namespace) -> None:
    command = extras.install_command(arguments.extra)
    print(shlex.join(command), flush=True)
    # Not in the project's folder, whose uv.toml or pyproject.toml could name another index.
    if subprocess.run(command, cwd="/", check=False).returncode:
        raise CspError("That did not work. The installer's message is above.")
    print(f"{extras.PURPOSES[arguments.extra]} can be used now.")
