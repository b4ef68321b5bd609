"""The answer is typed into the agent's own dialog.

examples:
  csp answer a1 2
  csp answer a1 'red | large'  # for two questions at once
"""

import argparse

from csp.cli import deciding


def configure(parser: argparse.ArgumentParser) -> None:
    deciding.configure(parser, makes_rules=False)
    parser.add_argument("text", nargs="+", metavar="TEXT", help="an option, its number, or words")


def run(arguments: argparse.Namespace) -> int:
    return deciding.decide(arguments, "answer")
