"""`csp approve`: allow what an approval asks for."""

import argparse

from csp.cli.support import decisions

EPILOG = """If the prompt has gone or changed, nothing is pressed, and the status is 1.

examples:
  csp approve a1
  csp approve a1 --always
"""


def configure(parser: argparse.ArgumentParser) -> None:
    decisions.configure(parser, makes_rules=True)


def run(arguments: argparse.Namespace) -> None:
    decisions.decide(arguments, "allow")
