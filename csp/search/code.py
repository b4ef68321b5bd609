"""The files of a project, and of the other folders that are searched with it."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from csp.git.listing import files_under
from csp.protocol.search import SearchQuery
from csp.search import chunks, index, readable, store
from csp.search.chunks import Chunk
from csp.search.index import IndexedDocument
from csp.search.source import IndexProgress, Source
from csp.storage import home, locations
from csp.storage.project import project_at

_TICK_NS = 20_000_000  # a second write within one tick of the kernel's clock gets the same time


class Code(Source):
    kind = "code"

    def __init__(self, checkout: Path | None = None) -> None:
        """`checkout` is the worktree whose files are searched, by default the project's own."""
        self.project = home.project_root()
        self.checkout = checkout or self.project
        super().__init__(_index_file(self.checkout))
        if self.checkout != self.project:  # most chunks are the same, and need no new vector
            with contextlib.suppress(OSError):  # the search then names the cause
                index.copy_if_missing(_index_file(self.project), _index_file(self.checkout))

    def refresh(self) -> Iterator[IndexProgress]:
        yield from self._match(self.stamps(), self._chunks)

    def roots(self) -> list[Path]:
        """Return the folders that are searched, with those of the project in this checkout."""
        return [
            self.checkout / root.relative_to(self.project)
            if root.is_relative_to(self.project)
            else root
            for root in store.folders(self.project)
        ]

    def stamps(self) -> dict[str, int]:
        """By name: a path from the checkout's root, or else a whole one."""
        stamps = {}
        top = os.path.join(self.checkout, "")
        paths = list(self.paths())
        now = time.time_ns()
        for path in paths:
            with contextlib.suppress(OSError):
                status = os.lstat(path)
                is_settled = abs(now - status.st_ctime_ns) > _TICK_NS
                stamp = status.st_ctime_ns + status.st_size if is_settled else -now
                if (name := path.removeprefix(top)).isprintable():  # else it could not be shown
                    stamps[name] = stamp
        return stamps

    def paths(self) -> Iterator[str]:
        """Yield each file's whole path. CSP's own are left out, wherever they are."""
        own = [locations.state_folder(), locations.config_folder(), locations.index_folder()]
        own += [self.project / home.MEMORY, self.checkout / home.MEMORY]
        worktrees = locations.worktrees_folder().resolve()
        for root in self.roots():
            closed = [folder.resolve() for folder in own]
            if root.is_relative_to(worktrees):  # it lies inside CSP's own folders
                closed = [folder for folder in closed if not worktrees.is_relative_to(folder)]
            prefixes = tuple(os.path.join(folder, "") for folder in closed)
            paths = (os.path.join(root, name) for name in files_under(root))
            yield from (path for path in paths if not path.startswith(prefixes))

    def text_of(self, name: str) -> str:
        return readable.text_of(os.path.join(self.checkout, name), name)

    def read_again(self, name: str) -> None:
        self.index.put([IndexedDocument(name, 0, self._chunks(name))])

    def _offers(self, document: str, wanted: SearchQuery) -> bool:
        is_within = any(map((self.checkout / document).is_relative_to, wanted.within or ["/"]))
        return is_within and super()._offers(document, wanted)

    def _chunks(self, name: str) -> list[Chunk]:
        if not (text := self.text_of(name)):
            return []
        summary = store.summary(text)
        about = [Chunk(1, Path(name).name, f"Summary: {summary}")] if summary else []
        return [*about, *chunks.of_file(name, text)]


def checkout_at(folder: str) -> Path:
    """Return the project's worktree that `folder` is in, or else its main checkout."""
    project = home.project_root()
    if folder and os.path.isdir(folder):
        found = project_at(Path(folder))
        if found.git_folder and found.git_folder == project_at(project).git_folder:
            return found.checkout or project
    return project


def _index_file(checkout: Path) -> Path:
    return locations.index_folder() / store.key_of(checkout) / "code.sqlite"
