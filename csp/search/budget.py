"""Fit hits into a number of tokens, each cut to where it matches best. No I/O."""

import re

from csp.protocol.search import Hit
from csp.protocol.usage import FEWEST_BYTES_A_TOKEN
from csp.search import chunks
from csp.search.terms import Query

_LEAST_BYTES = 150  # of a hit that is still worth reading
_LEAD = 4  # a cut hit has up to this fraction of itself before its best line


def fitted(hits: list[Hit], query: Query, tokens: int) -> list[Hit]:
    """What a short hit leaves of its share goes to those after it."""
    left = tokens * FEWEST_BYTES_A_TOKEN
    hits = hits[: max(left // _LEAST_BYTES, 1)]
    kept = []
    for number, hit in enumerate(hits):
        heading = _size(hit.model_copy(update={"text": ""})) + 8  # for the line's number to grow
        short = _excerpt(hit, query, left // (len(hits) - number) - heading)
        if short.text:
            kept.append(short)
            left -= _size(short)
    return kept


def _size(hit: Hit) -> int:
    return len(hit.in_words.encode()) + len("\n\n")


def _shown_size(text: str) -> int:
    return len(text.encode()) + len("| ") * text.count("\n")


def _excerpt(hit: Hit, query: Query, room: int) -> Hit:
    text = hit.text
    start = _best_start(text, query, room) if _shown_size(text) > room > 0 else 0
    marked = text[start:].encode().replace(b"\n", b"\n\xff\xff")  # room for each line's mark
    most = len(marked[: max(room, 0)].decode(errors="ignore"))
    line = hit.line and hit.line + text.count("\n", 0, start)
    shown = text[start : chunks.cut(text, start, start + most)].rstrip()
    return hit.model_copy(update={"text": shown, "line": line})


def _best_start(text: str, query: Query, room: int) -> int:
    """The beginning, which names a definition, is given up only for a match that is beyond it."""
    # Prose has long lines, so these are taken some words at a time.
    pieces = list(re.finditer(r"[^\n]{1,100}(?=\s|\Z) ?|\S+", text))
    best = max(pieces, key=lambda piece: (query.stands_in(piece[0]), query.share_in(piece[0])))
    if _shown_size(text[: best.end()]) < room:
        return 0
    starts = (piece.start() for piece in pieces)
    return next(at for at in starts if _shown_size(text[at : best.start()]) <= room // _LEAD)
