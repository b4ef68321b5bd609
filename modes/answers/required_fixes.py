"""Read the `MUST FIX:` line, in which a reviewer lists what has to change before it approves.

Whether that list is empty can be read in any language. A condition in prose cannot.
"""

import re
from typing import NamedTuple

LABEL = "MUST FIX"

_LABELLED = re.compile(r"[\W_]*must[ _-]fix[*_` ]*(?:[:：]|$)(.*)", re.IGNORECASE)
_EMPTY = re.compile(r"[\W_]*(?:none|nothing|n/a)[^\w?]*", re.IGNORECASE)
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s")


class RequiredFixes(NamedTuple):
    is_stated: bool  # the answer has the line
    has_any: bool  # one such line says something else than "none"
    other_lines: list[str]


def read(lines: list[str]) -> RequiredFixes:
    """Find the required fixes, which follow the label on its line or stand below it."""
    values = []
    other_lines = list(lines)
    for number, line in enumerate(lines):
        if not (found := _LABELLED.match(line)):
            continue
        below = (n for n in range(number + 1, len(lines)) if lines[n].strip())
        value = found[1]
        other_lines[number] = ""
        if not re.search(r"\w", value) and (first := next(below, None)) is not None:
            value = lines[first]
            other_lines[first] = ""
        values.append(value)
        following = next((lines[n] for n in below), "")
        if _LIST_ITEM.match(following) and not _LIST_ITEM.match(line):
            values.append(following)
    has_any = not all(map(_EMPTY.fullmatch, values))
    return RequiredFixes(bool(values), has_any, other_lines)
