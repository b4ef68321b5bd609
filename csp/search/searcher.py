"""Answer a query from every source that it names."""

import contextlib
import functools
import select
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from csp.config import csp_toml
from csp.protocol.errors import CspError
from csp.protocol.search import Hits, SearchQuery, SearchRequest
from csp.search import chunks, ranking
from csp.search.code import Code, checkout_at
from csp.search.history import History
from csp.search.memory import Memory
from csp.search.ranking import Candidate
from csp.search.source import IndexProgress, Source
from csp.search.terms import Query
from csp.storage import home
from csp.system import extras

if TYPE_CHECKING:
    from csp.search.model import EmbeddingModel

_READING_SECONDS = 8.0  # that a query waits for one source's words
_MOST_TO_EMBED = 150  # chunks of one source that a query waits for: about three seconds
_THREADS = 2  # the machine is the agents' too
_IDLE_SECONDS = 600.0


class _Tools(Source):
    """The descriptions of the caller's tools. Each query brings its own."""

    kind = "tools"

    def __init__(self) -> None:
        super().__init__(None)
        self.descriptions: Mapping[str, str] = {}

    def refresh(self) -> Iterator[IndexProgress]:
        texts = {name: text or name for name, text in self.descriptions.items()}
        stamps = {name: zlib.crc32(text.encode()) for name, text in texts.items()}
        yield from self._sync(stamps, lambda name: list(chunks.by_lines(texts[name], name)))


def load_model(name: str, threads: int, may_download: bool) -> "EmbeddingModel | None":
    """Return None if the settings ask for none. Raises CspError if it is not available."""
    if not name:
        return None
    extras.require("search")
    from csp.search.model import EmbeddingModel

    return EmbeddingModel(name, threads, may_download)


class Searcher:
    def __init__(self, history: History | None) -> None:
        self._history = history
        self._memory = Memory()
        self._tools = _Tools()
        self._checkouts: dict[tuple[Path, Path], Code] = {}  # by project and checkout
        self._load = functools.lru_cache(1)(load_model)  # a failure is not kept, so it is retried
        self._unfinished: dict[Source, EmbeddingModel | None] = {}

    def answer(self, request: SearchRequest) -> Hits:
        """Answer one request. A source that fails is left out with a note."""
        wanted = request.wanted
        query = Query(request.wanted.query)
        notes: list[str] = []
        found = []
        self._tools.descriptions = request.tools
        try:
            model = self._load(csp_toml.load().search.model, _THREADS, False)
        except CspError as error:
            model = None
            notes.append(f"The search used only keywords. {error}")
        code = self._code_at(wanted.folder) if "code" in request.kinds else None
        sources = filter(None, (self._history, self._memory, code, self._tools))
        for source in (source for source in sources if source.kind in request.kinds):
            ask = functools.partial(self._ask, source, query, model, wanted, notes)
            try:
                found.append(source.even_on_a_full_disk(ask, notes.append))
            except (CspError, OSError) as error:
                notes.append(f"The {source.kind} could not be searched. {error}")
        hits = ranking.fitted(ranking.merged(found, wanted.limit), query, wanted.tokens)
        return Hits(hits=hits, notes=list(dict.fromkeys(notes)))

    def catch_up(self) -> Iterator[IndexProgress]:
        """Do what the queries could not wait for. The next query names any failure."""
        for source, model in list(self._unfinished.items()):
            with contextlib.suppress(CspError, OSError, sqlite3.Error):
                yield from source.refresh()
                yield from source.embed(model) if model else ()
            del self._unfinished[source]

    def close(self) -> None:
        sources = (self._history, self._memory, self._tools, *self._checkouts.values())
        for source in filter(None, sources):
            source.close()

    def _code_at(self, folder: str) -> Code:
        checkout = checkout_at(folder)
        if (key := (home.project_root(), checkout)) not in self._checkouts:
            self._checkouts[key] = Code(checkout)
        return self._checkouts[key]

    def _ask(
        self,
        source: Source,
        query: Query,
        model: "EmbeddingModel | None",
        wanted: SearchQuery,
        notes: list[str],
    ) -> list[Candidate]:
        if isinstance(source, Code) and not source.roots():
            notes.append("No code is indexed. Run `csp index`.")
        if left := _update(source, model):
            self._unfinished[source] = model
            done = f"{left.work} is {left.done / left.total:.0%} done"
            notes.append(f"{done}, so some results may be missing. Run `csp index` to finish.")
        return source.find(query, model, wanted)


def _update(source: Source, model: "EmbeddingModel | None") -> IndexProgress | None:
    """Do as much as a query can wait for. Return how far that got, if it was not all."""
    deadline = time.monotonic() + _READING_SECONDS
    for step in source.refresh():
        if time.monotonic() > deadline and step.done < step.total:
            return step
    for step in source.embed(model) if model else ():
        if step.total > _MOST_TO_EMBED:
            chunks = source.index.size()[1]
            return IndexProgress(step.work, chunks - step.total, chunks)
    return None


def serve(searcher: Searcher, idle_seconds: float = _IDLE_SECONDS) -> None:
    """Answer each line of stdin on stdout, as the gateway's child. Index between the queries.

    It ends with the gateway, or once nobody has searched for a while.
    """
    while line := sys.stdin.buffer.readline():
        hits = searcher.answer(SearchRequest.model_validate_json(line))
        print(hits.model_dump_json(ensure_ascii=True), flush=True)
        deadline = time.monotonic() + idle_seconds
        for _ in searcher.catch_up():
            if _is_asked(0) or time.monotonic() > deadline:
                break
        if not _is_asked(max(deadline - time.monotonic(), 0)):
            return


def _is_asked(seconds: float) -> bool:
    """Whether a request has come. None waits in the buffer, as the gateway awaits each answer."""
    return bool(select.select([sys.stdin], [], [], seconds)[0])
