"""Rank the hits of all sources together, and fit them into a number of tokens. No I/O."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from csp.protocol.search import Hit
from csp.protocol.usage import FEWEST_BYTES_A_TOKEN
from csp.search import chunks
from csp.search.index import Passage
from csp.search.terms import Query

DEPTH = 100  # of each ranking

_RANK_OFFSET = 20  # the higher, the more it counts to be in both rankings
_REPEAT_WEIGHT = 0.6  # for each better passage of the same document
_LEAST_COSINE = 0.25  # something is always nearest, even to nonsense
_LEAST_BYTES = 150  # of a hit that is still worth reading
_LEAD = 4  # a cut hit has up to this fraction of itself before its best line


class Candidate(NamedTuple):
    hit: Hit
    strength: float  # unlike a rank or BM25, this means the same in every source


def fused(
    query: Query,
    by_words: Sequence[int],
    cosines: Mapping[int, float],
    passages: Mapping[int, Passage],
) -> list[tuple[Passage, float]]:
    """Return the passages by reciprocal rank, with their strength. Exact matches lead."""
    scores = dict.fromkeys(passages, 0.0)
    by_meaning = [chunk for chunk, cosine in cosines.items() if cosine >= _LEAST_COSINE]
    for ranking in (by_words, by_meaning):
        for rank, chunk in enumerate(filter(passages.__contains__, ranking)):
            scores[chunk] += 1 / (_RANK_OFFSET + rank)
    found = sorted(filter(scores.__getitem__, scores), key=lambda chunk: -scores[chunk])
    repeats: Counter[str] = Counter()
    for chunk in found:
        scores[chunk] *= _REPEAT_WEIGHT ** repeats[document := passages[chunk].document]
        repeats[document] += 1
    exact = {chunk for chunk in found if query.occurs_in(passages[chunk].chunk.text)}

    def strength(chunk: int) -> float:
        _, title, text = passages[chunk].chunk
        return (chunk in exact) + query.share_in(f"{title} {text}") + 2 * cosines.get(chunk, 0)

    found.sort(key=lambda chunk: (chunk not in exact, -scores[chunk]))
    return [(passages[chunk], strength(chunk)) for chunk in found]


def merged(sources: Iterable[Sequence[Candidate]], limit: int) -> list[Hit]:
    """Merge the sources' hits by strength. Each source keeps its own order."""
    every = heapq.merge(*sources, key=lambda candidate: -candidate.strength)
    return [candidate.hit for candidate in islice(every, limit)]


def fitted(hits: list[Hit], query: Query, tokens: int) -> list[Hit]:
    """Cut each hit to where it matches best. What a short one does not use goes to the rest."""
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


def _excerpt(hit: Hit, query: Query, space: int) -> Hit:
    text = hit.text
    start = _best_start(text, query, space) if _shown_size(text) > space > 0 else 0
    marked = text[start:].encode().replace(b"\n", b"\n\xff\xff")  # room for each line's mark
    most = len(marked[: max(space, 0)].decode(errors="ignore"))
    line = hit.line and hit.line + text.count("\n", 0, start)
    shown = text[start : chunks.cut(text, start, start + most)].rstrip()
    return hit.model_copy(update={"text": shown, "line": line})


def _best_start(text: str, query: Query, space: int) -> int:
    """Return where an excerpt starts: at the beginning, unless the best match is too far on."""
    # Prose has long lines, so these are taken some words at a time.
    pieces = list(re.finditer(r"[^\n]{1,100}(?=\s|\Z) ?|\S+", text))
    best = max(pieces, key=lambda piece: (query.occurs_in(piece[0]), query.share_in(piece[0])))
    if _shown_size(text[: best.end()]) < space:
        return 0
    starts = (piece.start() for piece in pieces)
    return next(at for at in starts if _shown_size(text[at : best.start()]) <= space // _LEAD)
