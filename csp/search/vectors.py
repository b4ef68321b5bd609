"""An index's vectors, in memory, where a product with all of them takes a few milliseconds."""

from collections.abc import Collection

import numpy as np

from csp.search.index import Index
from csp.search.model import EmbeddingModel, Vector
from csp.search.terms import as_prose

_STORED = np.dtype("<f2")
_BLOCK_ROWS = 8192


class Vectors:
    def __init__(self, index: Index, model: EmbeddingModel) -> None:
        self._index = index
        self.model = model
        self._chunks = np.empty(0, np.int64)
        self._blocks: list[Vector] = []  # so that a new vector does not copy all the others
        self._loaded = 0

    def missing(self) -> list[int]:
        self._index.use_model(self.model.version)
        return self._index.unembedded()

    def add(self, chunks: Collection[int]) -> None:
        made = {
            chunk: self.model.embed(as_prose(f"{title} {text}")).astype(_STORED).tobytes()
            for chunk, (_, (_, title, text)) in self._index.passages(chunks).items()
        }
        self._index.put_vectors(self.model.version, made)

    def nearest(self, wanted: Vector, limit: int) -> dict[int, float]:
        """Return the cosine of each by its id, the highest first."""
        self._load()
        if not self._blocks:
            return {}
        cosines = np.concatenate([block @ wanted for block in self._blocks])
        while True:
            cosines[self._chunks == 0] = -np.inf
            rows = np.argpartition(-cosines, min(limit, len(cosines) - 1))[:limit]
            found = {int(self._chunks[r]): float(cosines[r]) for r in rows if self._chunks[r]}
            if not (removed := found.keys() - self._index.passages(found)):
                return dict(sorted(found.items(), key=lambda pair: -pair[1]))
            self._chunks[np.isin(self._chunks, list(removed))] = 0

    def _load(self) -> None:
        cursor = self._index.vectors(self.model.version, self._loaded)
        while rows := cursor.fetchmany(_BLOCK_ROWS):
            numbers, chunks, data = zip(*rows, strict=True)
            block = np.frombuffer(b"".join(data), _STORED).reshape(len(rows), -1)
            self._blocks.append(block.astype(np.float32))
            self._chunks = np.append(self._chunks, chunks)
            self._loaded = numbers[-1]
