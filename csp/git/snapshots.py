"""Turn the files of a worktree into a git tree, with no change to its index."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from csp.git.leftovers import SUBMODULE_MODE
from csp.git.runner import Git

_PLAIN_MODES = ("100644", "100755")
_NAMES_AT_ONCE = 200  # on one command line


class Snapshot:
    """A private index. The worktree's own may be in mid-merge, or locked."""

    def __init__(self, git: Git, index: Path) -> None:
        self._git = git
        self._env = {"GIT_INDEX_FILE": str(index)}

    def add_changes(self) -> None:
        """Take the tracked files that were changed or deleted."""
        self._git("-c", "core.sparseCheckout=false", "add", "--update", env=self._env)

    def add(self, names: Collection[str]) -> None:
        """Take these files, even if they are ignored or lie in a submodule."""
        self._update(["--add", "--remove", "--replace", "-z", "--stdin"], names)

    def add_trees(self, trees: list[str]) -> None:
        """Take the files of each tree or commit. Of two with one name, the later counts."""
        for tree in trees:
            self._update(["-z", "--index-info"], self._git.names("ls-tree", "-r", tree))

    def set_submodules(self, commits: Mapping[str, str | None]) -> None:
        """Record each at that commit, or with None, leave it out."""
        gone = [name for name, commit in commits.items() if commit is None]
        self._update(["--force-remove", "-z", "--stdin"], gone)
        kept = [f"{SUBMODULE_MODE} {commit}\t{name}" for name, commit in commits.items() if commit]
        self._update(["-z", "--index-info"], kept)

    def drop_conversions(self, tree: str) -> None:
        """Undo what only git's filters have changed, such as the line endings of an old file."""
        raw = ("diff-index", "--cached", "-z", "--no-renames", "--diff-filter=M", tree)
        fields = self._git(*raw, env=self._env).split("\0")
        entries = []
        changes = dict(zip(fields[1::2], map(str.split, fields[::2]), strict=False))
        plain = [
            n for n, (old, new, *_) in changes.items() if old[1:] == new and new in _PLAIN_MODES
        ]
        for name, on_disk in zip(plain, self._unfiltered_hashes(plain), strict=True):
            _, mode, old, new, _ = changes[name]
            if on_disk != new and (on_disk == old or self._is_as_checked_out(tree, name)):
                entries.append(f"{mode} {old}\t{name}")
        self._update(["-z", "--index-info"], entries)

    def tree(self) -> str:
        return self._git("write-tree", env=self._env)

    def _unfiltered_hashes(self, names: list[str]) -> Iterator[str]:
        for start in range(0, len(names), _NAMES_AT_ONCE):
            some = names[start : start + _NAMES_AT_ONCE]
            yield from self._git("hash-object", "--no-filters", "--", *some).split()

    def _is_as_checked_out(self, tree: str, name: str) -> bool:
        written = self._git.raw("cat-file", "--filters", f"{tree}:{name}")
        return written == Path(self._git.folder, name).read_bytes()

    def _update(self, flags: list[str], entries: Collection[str]) -> None:
        if entries:
            stdin = "".join(f"{entry}\0" for entry in entries)
            self._git("update-index", *flags, stdin=stdin, env=self._env)


@contextlib.contextmanager
def starting_from(git: Git, index: Path | None) -> Iterator[Snapshot]:
    """Without an index, the snapshot starts empty."""
    with copy_of(index) as copy:
        yield Snapshot(git, copy)


@contextlib.contextmanager
def copy_of(index: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "index")
        if index and os.path.exists(index):
            shutil.copy2(index, copy)
        yield copy
