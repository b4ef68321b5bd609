"""Make one order of two rankings, and then of several sources. No I/O."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from csp.protocol.search import Hit
from csp.search.index import Passage
from csp.search.terms import Query

DEPTH = 100  # of each ranking

_RANK_OFFSET = 20  # the higher, the more it counts to be in both rankings
_REPEAT_WEIGHT = 0.6  # for each better passage of the same document
_LEAST_COSINE = 0.25  # something is always nearest, even to nonsense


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
    exact = {chunk for chunk in found if query.stands_in(passages[chunk].chunk.text)}

    def strength(chunk: int) -> float:
        _, title, text = passages[chunk].chunk
        return (chunk in exact) + query.share_in(f"{title} {text}") + 2 * cosines.get(chunk, 0)

    found.sort(key=lambda chunk: (chunk not in exact, -scores[chunk]))
    return [(passages[chunk], strength(chunk)) for chunk in found]


def merged(sources: Iterable[Sequence[Candidate]], limit: int) -> list[Hit]:
    """Each source keeps its own order, and the one whose next is strongest goes on."""
    every = heapq.merge(*sources, key=lambda candidate: -candidate.strength)
    return [candidate.hit for candidate in islice(every, limit)]
