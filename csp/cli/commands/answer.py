"""`csp answer`: answer an agent's question."""

import argparse

from csp.cli.support import decisions

EPILOG = """The answer is typed into the agent's own dialog.

examples:
  csp answer a1 2
  csp answer a1 'red | large'  # for two questions at once
"""


def configure(parser: argparse.ArgumentParser) -> None:
    decisions.configure(parser, makes_rules=False)
    parser.add_argument("text", nargs="+", metavar="TEXT", help="an option, its number or any text")


def run(arguments: argparse.Namespace) -> None:
    decisions.decide(arguments, "answer")
