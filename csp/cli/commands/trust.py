"""`csp trust`: trust this project's csp.toml and modes, so that CSP uses them."""

import argparse
import shlex

from csp.config import csp_toml
from csp.modes import catalog
from csp.protocol.errors import CspError
from csp.protocol.text import one_line

EPILOG = """Read csp.toml and the modes in .csp/modes first, because they can run commands.
After any change to a file, you must trust it again.

examples:
  csp trust
"""


def run(arguments: argparse.Namespace) -> None:
    modes = catalog.project_files()
    path = csp_toml.project_file()
    if not (modes or path.is_file()):
        raise CspError(f"There is no {path} to trust. `csp init` writes one.")
    if path.is_file():
        seats = csp_toml.read_project().seats
        csp_toml.trust(path)
        print(f"Trusted {path}.")
        for name, seat in seats.items():
            command = shlex.join(seat.command) if isinstance(seat.command, list) else seat.command
            keys = f", and gets your keys {', '.join(seat.keys)}" if seat.keys else ""
            print("  " + one_line(f"{name} runs {command or seat.profile or name}", 1000) + keys)
    for mode in modes:
        csp_toml.trust(mode)
        print(one_line(f"Trusted {mode}.", 1000))
