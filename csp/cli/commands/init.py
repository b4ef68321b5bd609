"""`csp init`: write a commented csp.toml."""

import argparse
from importlib.resources import files as package_files

from csp.config import csp_toml
from csp.protocol.errors import CspError
from csp.storage import files

EPILOG = """The file shows every setting with its default, commented out.

examples:
  csp init
  csp init --user
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--user", action="store_true", help="write your own file, for all projects")


def run(arguments: argparse.Namespace) -> None:
    path = csp_toml.user_file() if arguments.user else csp_toml.project_file()
    if path.exists():
        raise CspError(f"{path} already exists. Edit it, or move it away first.")
    template = package_files("csp.config").joinpath("template.toml").read_text(encoding="utf-8")
    files.write_private(path, template, mode=0o644)
    if arguments.user:
        print(f"Wrote {path}.")
    else:
        csp_toml.trust(csp_toml.project_file())
        print(f"Wrote {path}. After each change to it, run `csp trust`.")
