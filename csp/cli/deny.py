"""The agent is told the reason.

examples:
  csp deny a1 use the staging database
"""

import argparse

from csp.cli import deciding


def configure(parser: argparse.ArgumentParser) -> None:
    deciding.configure(parser, makes_rules=True)
    parser.add_argument("text", nargs="*", metavar="REASON", help="what it should do instead")


def run(arguments: argparse.Namespace) -> int:
    return deciding.decide(arguments, "deny")
