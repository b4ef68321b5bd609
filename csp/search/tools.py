"""The descriptions of the tools that the caller has. Each query brings its own."""

import zlib
from collections.abc import Iterator, Mapping

from csp.search import chunks
from csp.search.source import IndexProgress, Source


class Tools(Source):
    kind = "tools"

    def __init__(self) -> None:
        super().__init__(None)
        self.descriptions: Mapping[str, str] = {}

    def refresh(self) -> Iterator[IndexProgress]:
        texts = {name: text or name for name, text in self.descriptions.items()}
        stamps = {name: zlib.crc32(text.encode()) for name, text in texts.items()}
        yield from self._match(stamps, lambda name: list(chunks.by_lines(texts[name], name)))
