"""`csp approve`: allow what an approval asks for."""

import argparse

from csp.cli.support import decisions

EPILOG = """If the request is gone or has changed, CSP does nothing and exits with status 1.

examples:
  csp approve a1
  csp approve a1 --always
"""


def configure(parser: argparse.ArgumentParser) -> None:
    decisions.configure(parser, makes_rules=True)


def run(arguments: argparse.Namespace) -> None:
    decisions.decide(arguments, "allow")
