"""Cut a text into the pieces that are indexed and shown. No I/O."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from csp.search import definitions

MAX_CHARS = 1200


class Chunk(NamedTuple):
    line: int
    title: str  # searched with it, and not shown
    text: str


def of_file(path: str, text: str) -> list[Chunk]:
    """By definition where the language is known, and otherwise by lines."""
    lines = text.split("\n")
    place = " ".join(path.split("/")[-2:])  # what is further up says little, and is in every title
    starts = {0: "", **dict(definitions.starts(path, text)), len(lines): ""}
    return [
        chunk
        for start, end in pairwise(sorted(starts))
        for chunk in by_lines("\n".join(lines[start:end]), f"{place} {starts[start]}", start + 1)
    ]


def by_lines(text: str, title: str = "", line: int = 1) -> Iterator[Chunk]:
    """Yield pieces of about one size."""
    start = 0
    while start < len(text):
        left = len(text) - start
        end = cut(text, start, start + math.ceil(left / math.ceil(left / MAX_CHARS)))
        piece = text[start:end]
        if any(map(str.isalnum, piece)):
            body = piece.lstrip("\n")
            yield Chunk(line + len(piece) - len(body), title, body.rstrip())
        start, line = end, line + piece.count("\n")


def cut(text: str, start: int, most: int) -> int:
    """Return where a piece ends: after a paragraph, else a line, else a word."""
    if most >= len(text):
        return len(text)
    for mark, earliest in (("\n\n", (start + most) // 2), ("\n", start), (" ", start)):
        if (found := text.rfind(mark, earliest, most)) > start:
            return found + len(mark)
    return most
