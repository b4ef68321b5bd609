"""Find the files in a worktree that a commit of it would leave out.

Git ignores some of them. Others are *nested*: they lie in a submodule, or in a repository that
was made inside the worktree, so no commit of this repository holds them.
"""

import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from csp.git.runner import Git
from csp.storage import files

SUBMODULE_MODE = "160000"

# Tools write these by themselves, and can do so again.
_CACHES = ("__pycache__", ".DS_Store")
_TOOL_OUTPUT = (*_CACHES, ".coverage", ".hypothesis", ".tox", ".next", ".turbo")
_MARKS_OF_INSTALLED_MODULES = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".bin")


def is_tool_output(path: Path) -> bool:
    """Whether this file or folder looks like a cache or an install, which nobody wrote by hand."""
    return path.name in _TOOL_OUTPUT or path.suffix == ".egg-info" or _is_marked(path)


def without_tool_output(root: Path, names: Iterable[str]) -> list[str]:
    return _without(root, names, is_tool_output)


def _is_marked(path: Path) -> bool:
    """Whether a tool has left its mark in the folder. One without may be a test's fixture."""

    def has(*names: str) -> bool:
        return any(os.path.lexists(path / name) for name in names)

    if path.name == "node_modules":
        return has(*_MARKS_OF_INSTALLED_MODULES, ".gitignore")
    return has("CACHEDIR.TAG") or (has("pyvenv.cfg", "conda-meta") and has("bin/python"))


def _without(root: Path, names: Iterable[str], matches: Callable[[Path], bool]) -> list[str]:
    """Leave out each name that matches, or that lies in a folder which does."""
    names = list(names)
    parts = {part for name in names for part in (Path(name), *Path(name).parents[:-1])}
    matching = {part for part in parts if matches(root / part)}
    return [name for name in names if matching.isdisjoint([Path(name), *Path(name).parents])]


class Listing:
    """What git sees in a worktree at one moment."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._root = Path(git.folder)
        flags = ("-uall", "--ignored=matching", "--no-renames", "--ignore-submodules=all")
        status = [(line[:2], line[3:]) for line in git.names("status", "--porcelain", *flags)]
        self.untracked = [name for code, name in status if code == "??"]  # `name/` is a repository
        self.changed = [name for code, name in status if code not in ("??", "!!")]
        self._ignored = [name for code, name in status if code == "!!"]
        self.submodules = {e.name: e.hash for e in git.index() if e.mode == SUBMODULE_MODE}

    def ignored(self) -> list[str]:
        """Return the files that a commit leaves out, and that may be someone's work.

        Those are the ignored ones, less tools' output, and any that only its name makes that.
        """
        tops = without_tool_output(self._root, self._ignored)
        files = [name for name in self.untracked if not name.endswith("/")]
        unmarked = _without(self._root, files, lambda p: p.name in _CACHES or _is_marked(p))
        by_name = set(unmarked).difference(without_tool_output(self._root, unmarked))
        return [*(name for top in tops for name in _files_below(self._root, top)), *sorted(by_name)]

    def nested(self, recorded: Mapping[str, str]) -> dict[str, list[str]]:
        """Return each such folder with its files. `recorded` has the submodules' commits before."""
        repositories = (name[:-1] for name in self.untracked if name.endswith("/"))
        folders = sorted({*self.submodules, *without_tool_output(self._root, repositories)})
        found = {folder: self._nested_in(folder, recorded.get(folder)) for folder in folders}
        return {folder: files for folder, files in found.items() if files}

    def _nested_in(self, folder: str, recorded: str | None) -> list[str]:
        module = inside(self._git, folder)
        base = published_head(self._git, folder) or recorded
        if not (module and base and module.commit_of(base)):
            return list(_files_below(self._root, folder))
        names = module.names("diff", "--name-only", "--no-renames", base)
        names += module.names("ls-files", "--others", "--exclude-standard")
        paths = without_tool_output(self._root, (f"{folder}/{name}" for name in names))
        return [
            file for path in paths for file in _files_below(self._root, path, with_deleted=True)
        ]


def inside(git: Git, folder: str) -> Git | None:
    """Return the repository that is checked out in this folder, if there is one."""
    path = Path(git.folder, folder)
    return git.at(str(path)) if (path / ".git").exists() else None


def published_head(git: Git, folder: str) -> str | None:
    """Return the commit that a submodule is on, if others can fetch that commit too."""
    listed = git.ask("config", "--file", ".gitmodules", "--get-regexp", r"\.path$") or ""
    is_registered = folder in (line.partition(".path ")[2] for line in listed.split("\n"))
    if not (is_registered and (module := inside(git, folder))):
        return None
    containing = module.ask("for-each-ref", "--count=1", "--contains", "HEAD", "refs/remotes")
    return module.commit_of("HEAD") if containing else None


def _files_below(root: Path, name: str, with_deleted: bool = False) -> Iterator[str]:
    path = root / name
    if path.name == ".git" or is_tool_output(path):
        return
    if path.is_symlink() or path.is_file() or (with_deleted and not path.exists()):
        yield str(Path(name))
    elif path.is_dir():
        for child in sorted(os.listdir(path)):
            yield from _files_below(root, f"{name}/{child}")


@dataclass(frozen=True)
class Baseline:
    """The state of a worktree when none of an agent's work in it was unsaved.

    Git cannot tell who wrote a file that it does not track. Whatever differs from the baseline was
    written by an agent, since CSP takes a new one after each setup and check.
    """

    goal: str = ""  # that last used the worktree
    commit: str = ""  # that it was last given
    stamps: dict[str, list[int]] = field(default_factory=dict)  # of what no commit would take
    submodules: dict[str, str] | None = None  # the commit that the branch names for each
    heads: dict[str, str | None] = field(default_factory=dict)  # the one that each was really on
    too_large: list[str] = field(default_factory=list)  # to save, so they must not be deleted

    @classmethod
    def read(cls, file: Path) -> "Baseline":
        stored = json.loads(files.read_if_present(file) or "{}")
        return cls(**{name: stored[name] for name in vars(cls()) if name in stored})

    def write(self, file: Path) -> None:
        if self != self.read(file):
            files.write_private(file, json.dumps(vars(self)))

    def renewed(self, git: Git, listing: Listing, of_the_setup: list[str]) -> "Baseline":
        nested = listing.nested(listing.submodules).values()
        names = itertools.chain(listing.ignored(), of_the_setup, *nested)
        modules = {name: inside(git, name) for name in listing.submodules}
        return replace(
            self,
            stamps={name: _stamp(Path(git.folder, name)) for name in names},
            submodules=listing.submodules,
            heads={name: module.commit_of("HEAD") for name, module in modules.items() if module},
        )

    def written(self, root: Path, names: Iterable[str]) -> list[str]:
        """Return those of the files that have been written or deleted since."""
        return [name for name in names if self.stamps.get(name) != _stamp(root / name)]


def _stamp(path: Path) -> list[int]:
    try:
        facts = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [facts.st_size, facts.st_mtime_ns]
