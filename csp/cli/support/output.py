"""What commands print: warnings, JSON, and aligned columns without a library's import time."""

import json
import os
import sys
from collections.abc import Iterable

from csp.protocol.text import one_line, plain

_NARROWEST_LAST_COLUMN = 16


def is_attended() -> bool:
    """Whether someone is at a terminal, and so can be asked."""
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()


def warn_each(notes: Iterable[str]) -> None:
    """Print each note as a warning of one line, whatever a file or a server has put in it."""
    for note in notes:
        warn(one_line(note, 1000))


def warn(text: str) -> None:
    """Print a line on stderr, under the program's name and without control characters."""
    print(f"csp: {plain(text)}", file=sys.stderr)


def as_json(result: object) -> str:
    """Return a result, or a list of them, as one line of ASCII."""
    return json.dumps(result, default=lambda model: model.model_dump())


def print_rows(heading: tuple[str, ...], rows: Iterable[tuple[str, ...]], if_empty: str) -> None:
    """Print a table under its heading, or else the sentence for one that has no rows."""
    if table := list(rows):
        print_table(heading, *table)
    else:
        print(if_empty)


def print_table(*rows: tuple[str, ...]) -> None:
    """Print a line for each row. Only in a narrow terminal is the last column wrapped."""
    cells = [[one_line(cell, 1000) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    most = os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else 0
    for *first, last in cells:
        start = "".join(cell.ljust(width + 2) for cell, width in zip(first, widths, strict=False))
        line = (start + last).rstrip()
        print(_wrapped(start, last, most) if 0 < most < len(line) else line)


def _wrapped(start: str, last: str, width: int) -> str:
    import textwrap

    if width - len(start) < _NARROWEST_LAST_COLUMN:
        last = "  ".join(filter(None, map(str.strip, (start + last).split("  "))))
        start = ""
    indent = " " * (len(start) or 4)
    return textwrap.fill(last, width, initial_indent=start, subsequent_indent=indent)
