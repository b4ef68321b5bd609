"""The base of everything that can be searched: it keeps an index up to date."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from csp.protocol.errors import CspError
from csp.protocol.search import Hit, Kind, SearchQuery
from csp.search import index, ranking
from csp.search.chunks import Chunk
from csp.search.index import Index, IndexedDocument, Passage
from csp.search.ranking import Candidate
from csp.search.terms import Query, as_prose
from csp.storage import files

if TYPE_CHECKING:
    from csp.search.model import EmbeddingModel, Vectors

T = TypeVar("T")

_DOCUMENTS_A_STEP = 20
_VECTORS_A_STEP = 4
_SPACE_FOR_AN_INDEX = 4 * 1024 * 1024  # a write that fails gives back what it had taken


class IndexProgress(NamedTuple):
    """How far indexing has come. It goes in short steps, so that it can stop for a query."""

    work: str
    done: int
    total: int


class Source(ABC):
    kind: Kind

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._is_in_memory = False  # while its disk is full
        self._vectors: Vectors | None = None
        self._stale: set[str] = set()
        self.changed = 0  # documents, at the last refresh

    @cached_property
    def index(self) -> Index:
        return Index(None if self._is_in_memory else self._path)

    @abstractmethod
    def refresh(self) -> Iterator[IndexProgress]:
        """Bring the index's words up to date."""

    def embed(self, model: "EmbeddingModel") -> Iterator[IndexProgress]:
        """Bring its vectors up to date. The first step only counts."""
        vectors = self._vectors_by(model)
        missing = vectors.missing()
        for done in range(0, len(missing), _VECTORS_A_STEP):
            yield IndexProgress(f"Embedding the {self.kind}", done, len(missing))
            vectors.add(missing[done : done + _VECTORS_A_STEP])

    def find(
        self, query: Query, model: "EmbeddingModel | None", wanted: SearchQuery
    ) -> list[Candidate]:
        by_words = self.index.matching(query, ranking.DEPTH)
        cosines = {}
        if model and query.words:
            meaning = model.embed_query(as_prose(query.text))
            cosines = self._vectors_by(model).nearest(meaning, ranking.DEPTH)
        found = self.index.passages({*by_words, *cosines})
        current = {
            chunk: one for chunk, one in found.items() if self._may_return(one.document, wanted)
        }
        best = ranking.fused(query, by_words, cosines, current)[: wanted.limit]
        return [Candidate(self._hit(passage), strength) for passage, strength in best]

    def with_recovery(self, work: Callable[[], T]) -> T:
        """Do some work with the index. If that is deleted or damaged, build it again."""
        try:
            try:
                if self.index.is_gone:
                    self.close()
                return work()
            except sqlite3.Error as error:
                if not index.is_damage(error):
                    raise
                self.delete()
                return work()
        except sqlite3.Error as error:
            raise CspError(f"The index {self._path} cannot be used: {error}.") from None

    def even_on_a_full_disk(self, work: Callable[[], T], note: Callable[[str], None]) -> T:
        """Like `with_recovery`, but keep the index in memory for as long as the disk is full."""
        if not (self._is_in_memory and self._shortage()):
            self._keep_in_memory(False)
            try:
                return self.with_recovery(work)
            except (CspError, OSError):
                if not self._shortage():
                    raise
            self._keep_in_memory(True)
        note(f"{self._shortage()} The search read everything again, and stored no index.")
        return self.with_recovery(work)

    def close(self) -> None:
        if opened := vars(self).pop("index", None):
            opened.close()
        self._vectors = None

    def delete(self) -> None:
        self.close()
        if self._path:
            index.delete(self._path)

    def _shortage(self) -> str:
        return files.shortage(self._path.parent, _SPACE_FOR_AN_INDEX) if self._path else ""

    def _keep_in_memory(self, is_in_memory: bool) -> None:
        if is_in_memory != self._is_in_memory:
            self.close()
            self._is_in_memory = is_in_memory

    def _may_return(self, document: str, wanted: SearchQuery) -> bool:
        return document not in self._stale

    def _hit(self, passage: Passage) -> Hit:
        line, _, text = passage.chunk
        return Hit(kind=self.kind, path=passage.document, line=line, text=text)

    def _sync(
        self, stamps: Mapping[str, int], read: Callable[[str], list[Chunk]]
    ) -> Iterator[IndexProgress]:
        """Make the index hold just these documents. A changed one gives no hit until it is read."""
        known = self.index.stamps()
        self.index.remove(removed := known.keys() - stamps)
        names = sorted(name for name, stamp in stamps.items() if known.get(name) != stamp)
        self._stale = set(names)
        self.changed = len(removed)
        for done in range(0, len(names), _DOCUMENTS_A_STEP):
            step = names[done : done + _DOCUMENTS_A_STEP]
            self.changed += self.index.put([IndexedDocument(n, stamps[n], read(n)) for n in step])
            self._stale.difference_update(step)
            yield IndexProgress(f"Reading the {self.kind}", done + len(step), len(names))

    def _vectors_by(self, model: "EmbeddingModel") -> "Vectors":
        from csp.search.model import Vectors

        if not (self._vectors and self._vectors.model is model):
            self._vectors = Vectors(self.index, model)
        return self._vectors
