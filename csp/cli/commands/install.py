"""`csp install`: add an optional part: API seats, or search by meaning."""

import argparse
import shlex
import subprocess

from csp.protocol.errors import CspError
from csp.system import extras

EPILOG = """
This adds packages to CSP's Python environment. Run it again after you reinstall CSP.

examples:
  csp install agent  # seats for models that have no CLI
  csp install search  # search by meaning, with a local model
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("extra", choices=list(extras.PURPOSES), type=str.lower, help="what to add")


def run(arguments: argparse.Namespace) -> None:
    command = extras.install_command(arguments.extra)
    print(shlex.join(command), flush=True)
    # Not in the project's folder, whose uv.toml or pyproject.toml could name another index.
    if subprocess.run(command, cwd="/", check=False).returncode:
        raise CspError("The install failed. The installer's message is above.")
    print(f"{extras.PURPOSES[arguments.extra]} can be used now.")
