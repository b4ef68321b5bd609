"""The files of a project, and of the other folders that are searched with it."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from csp import home
from csp.protocol.search import Find
from csp.search import chunks, kept, readable
from csp.search.chunks import Chunk
from csp.search.index import Document
from csp.search.source import Headway, Source
from csp.workspace.listing import Listing

_TICK_NS = 20_000_000  # a second write within one tick of the kernel's clock gets the same time


class Code(Source):
    kind = "code"

    def __init__(self) -> None:
        self.project = home.project_root()
        super().__init__(home.index_folder() / kept.key_of(self.project) / "code.sqlite")

    def refresh(self) -> Iterator[Headway]:
        yield from self._match(self.stamps(), self._chunks)

    def stamps(self) -> dict[str, int]:
        """By name: a path from the project's root, or else a whole one."""
        stamps, now = {}, time.time_ns()
        for name, entry in self.entries():
            with contextlib.suppress(OSError):
                if not name.endswith("/"):
                    status = entry.stat(follow_symlinks=False)
                    is_settled = abs(now - status.st_ctime_ns) > _TICK_NS
                    stamps[name] = status.st_ctime_ns + status.st_size if is_settled else -now
        return stamps

    def entries(self) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Yield the files and folders. CSP's own are left out, wherever they are."""
        for root in kept.folders(self.project):
            yield from self._entries_under(root)

    def _entries_under(self, root: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
        own = (home.state_folder(), home.config_folder(), home.index_folder(), home.memory_folder())
        closed = tuple(os.path.join(folder.resolve(), "") for folder in own)
        top = os.path.join(root, "")
        prefix = top.removeprefix(os.path.join(self.project, ""))
        for path, entry in Listing(root).walk(lambda folder: not (top + folder).startswith(closed)):
            if (name := prefix + path).isprintable():  # else it could not be shown
                yield name, entry

    def text_of(self, name: str) -> str:
        return readable.text_of(os.path.join(self.project, name), name)

    def read_again(self, name: str) -> None:
        self.index.put([Document(name, 0, self._chunks(name))])

    def _offers(self, document: str, wanted: Find) -> bool:
        is_within = any(map((self.project / document).is_relative_to, wanted.within or ["/"]))
        return is_within and super()._offers(document, wanted)

    def _chunks(self, name: str) -> list[Chunk]:
        if not (text := self.text_of(name)):
            return []
        summary = kept.summary(text)
        about = [Chunk(1, Path(name).name, f"Summary: {summary}")] if summary else []
        return [*about, *chunks.of_file(name, text)]
