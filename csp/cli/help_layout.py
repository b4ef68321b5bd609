"""Lay out help for a terminal of some width. No I/O."""

import textwrap
from collections.abc import Iterable

from csp.cli.command_table import COMMANDS

_FIRST_STEPS = """
A tmux group chat for you and your agent CLIs.

  csp up  # open a room with your agent CLIs
  csp send --wait 'Which cache?'  # ask them all, from a script
  csp run debate 'A monorepo?'  # or consensus, or code-review
  csp goal create 'add a cache'  # get a reviewed branch
"""
_WHAT_NEXT = "`csp help` describes each command. `csp COMMAND --help` shows its flags."
_NARROWEST_COLUMN = 24


def overview(width: int) -> str:
    """Return the help of `csp` itself, which fits 24 rows of 80 columns."""
    groups = columns(((title, " ".join(group)) for title, group in COMMANDS.items()), width)
    usage = "usage: csp [--room NAME] [--version] COMMAND ..."
    return "\n\n".join(
        [fitted(f"{usage}\n{_FIRST_STEPS}", width), groups, fitted(_WHAT_NEXT, width)]
    )


def every_command(width: int) -> str:
    return "\n\n".join(
        f"{title}:\n" + columns(((f"  {name:10}", text) for name, text in group.items()), width)
        for title, group in COMMANDS.items()
    )


def fitted(text: str, width: int) -> str:
    """Wrap prose to a width. An indented example stays whole, so that it can be copied."""
    paragraphs = []
    for paragraph in text.strip().split("\n\n"):
        lines = paragraph.split("\n")
        prose = " ".join(line for line in lines if not line.startswith(" "))
        examples = [line for line in lines if line.startswith(" ")]
        wrapped = textwrap.wrap(prose, width, break_on_hyphens=False, break_long_words=False)
        paragraphs.append("\n".join([*wrapped, *_with_notes(examples, width)]))
    return "\n\n".join(paragraphs)


def columns(rows: Iterable[tuple[str, str]], width: int) -> str:
    """Lay out two columns. In a narrow terminal, the second goes under the first."""
    rows = list(rows)
    left = max(len(first) for first, _ in rows) + 2
    if width - left < _NARROWEST_COLUMN:
        under = textwrap.TextWrapper(width, " " * 4, " " * 4)
        return "\n".join(f"{first.rstrip()}\n{under.fill(second)}" for first, second in rows)
    return "\n".join(
        textwrap.fill(second, width, initial_indent=first.ljust(left), subsequent_indent=" " * left)
        for first, second in rows
    )


def _with_notes(examples: list[str], width: int) -> list[str]:
    """Line up the comments of examples. If one does not fit, all go above their commands."""
    pairs = [
        (command.rstrip(), note) for command, _, note in (e.partition("  # ") for e in examples)
    ]
    column = max((len(command) for command, note in pairs if note), default=0)
    if all(column + len(f"  # {note}") <= width for _, note in pairs if note):
        return [f"{command:{column}}  # {note}" if note else command for command, note in pairs]
    above = textwrap.TextWrapper(width, "  # ", "  # ")
    return [line for command, note in pairs for line in (*above.wrap(note), command)]
