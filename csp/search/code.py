"""The files of a project, and of the other folders that are searched with it."""

import contextlib
import os
import re
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from csp.git.listing import files_under, is_secret
from csp.protocol.search import SearchQuery
from csp.search import chunks, index, store
from csp.search.chunks import Chunk
from csp.search.index import IndexedDocument
from csp.search.source import IndexProgress, Source
from csp.storage import files, home, locations
from csp.storage.project import project_at

_TICK_NS = 20_000_000  # a second write within one tick of the kernel's clock gets the same time
MAX_BYTES = 1024 * 1024
_LONGEST_MEAN_LINE = 1000  # more is minified code, or data
_MADE_BY_TOOLS = re.compile(r"(?:\.lock|-lock\.(?:json|yaml)|\.min\.(?:js|css)|\.map|\bgo\.sum)\Z")
# A CLI may keep its conversation in the project, with private turns and sealed answers.
_CONVERSATIONS = re.compile(r"(?:^|/)(?:\.[^/]*history|\.[^/]+/(?:history|sessions|chats)/)")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^\0]{0,200}?[A-Za-z0-9+/]{40}"
)
_API_KEY = re.compile(  # of the kinds that say what they are
    r"""\b(?: (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{35} | xox[a-z]-[\w-]{20,} | csp_[\w-]{43}
    | (?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|hf_|npm_)(?=[\w-]{0,80}[0-9])[\w-]{30,} )""",
    re.VERBOSE | re.ASCII,
)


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
        yield from self._sync(self.stamps(), self._chunks)

    def roots(self) -> list[Path]:
        """Return the folders that are searched, with those of the project in this checkout."""
        return [
            self.checkout / root.relative_to(self.project)
            if root.is_relative_to(self.project)
            else root
            for root in store.folders(self.project)
        ]

    def stamps(self) -> dict[str, int]:
        """Return a stamp for each file, by its path. In the checkout, that path is relative."""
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
        return indexable_text(os.path.join(self.checkout, name), name)

    def read_again(self, name: str) -> None:
        self.index.put([IndexedDocument(name, 0, self._chunks(name))])

    def _may_return(self, document: str, wanted: SearchQuery) -> bool:
        is_within = any(map((self.checkout / document).is_relative_to, wanted.within or ["/"]))
        return is_within and super()._may_return(document, wanted)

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


def indexable_text(path: str, name: str) -> str:
    """Return a file's text without keys, or "" if it is a secret, generated or binary."""
    lowered = name.lower()
    if is_secret(name) or _MADE_BY_TOOLS.search(lowered) or _CONVERSATIONS.search(lowered):
        return ""
    data = _read(path)
    encoding = files.encoding_of(data)
    if len(data) > MAX_BYTES or (encoding != "utf-16" and b"\0" in data):
        return ""
    text = data.decode(encoding, errors="replace").replace("\r\n", "\n")
    is_binary = "\0" in text or text.count("\ufffd") > len(text) / 10
    is_dense = len(text) > _LONGEST_MEAN_LINE * (text.count("\n") + 10)
    if is_binary or is_dense or _PRIVATE_KEY.search(text):
        return ""
    return _API_KEY.sub("[secret]", text)


def _read(path: str) -> bytes:
    """Read a regular file. Since it was listed, it may have gone, or become a link or a pipe."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            is_regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            return file.read(MAX_BYTES + 1) if is_regular else b""
    except OSError:
        return b""
