"""Every setting in it is commented out, at its default.

examples:
  csp init
  csp init --user
"""

import argparse
from importlib.resources import files as package_files

from csp import config, files
from csp.protocol.errors import CspError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--user", action="store_true", help="write yours, for all projects")


def run(arguments: argparse.Namespace) -> int:
    path = config.user_file() if arguments.user else config.project_file()
    if path.exists():
        raise CspError(
            f"{path} exists already, and was left as it is. Edit it, or move it away first."
        )
    template = package_files("csp").joinpath("template.toml").read_text(encoding="utf-8")
    files.write_private(path, template, mode=0o644)
    if arguments.user:
        print(f"Wrote {path}.")
    else:
        config.trust(config.project_file())
        print(f"Wrote {path}. After each change to it, run `csp trust`.")
    return 0
