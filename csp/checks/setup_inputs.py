"""Compare one of the user's checkouts with a branch, to say which of them a setup gets at a path.

A setup gets the branch's version of what git tracks, and the user's own untracked files.
"""

import contextlib
import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from csp.checks.layout import Layout, is_a_python_environment
from csp.git.leftovers import SUBMODULE_MODE
from csp.git.runner import Git

BUILD_FOLDERS = ("build", "target", "dist", "out")
_COMPILED = (".pyc", ".o", ".a", ".so", ".class", ".jar")
_UNTRACKED_LEVELS = 4  # deep enough for a build's programs. Each folder costs a watch


class Comparison:
    """How one of the user's checkouts differs from a worktree."""

    def __init__(self, checkout: Path, worktree: Path) -> None:
        self.checkout = checkout
        self.worktree = worktree
        git = Git(str(checkout))
        branch = Git(str(worktree))
        untracked = [checkout / name for name in git.untracked()]
        entries = git.index()
        changed = git.names("diff-index", "--name-only", branch("rev-parse", "HEAD"), "--")
        submodules = [checkout / name for name, mode, _ in entries if mode == SUBMODULE_MODE]
        self._leftovers = set(filter(_is_left_by_a_build, untracked))
        self._files = [checkout / name for name, _, _ in entries]
        self._untracked = untracked
        self._users = {*untracked, *submodules, checkout / ".git"} - self._leftovers
        self._above_users = _with_parents(self._users)
        self.changed = _with_parents(checkout / name for name in changed)  # and the folders above
        self.changed_submodules = self.changed.intersection(submodules)
        self._tracked = _with_parents(self._files) | self.changed

    def is_the_users(self, path: Path) -> bool:
        """Whether it holds untracked files, and nothing that is different on the branch."""
        is_local = path in self._above_users or not self._users.isdisjoint(path.parents)
        return is_local and path not in self.changed and path != self.checkout

    def is_tracked(self, path: Path) -> bool:
        """Whether git knows it or something in it, in the checkout or on the branch."""
        return path in self._tracked

    def code(self, is_for_a_setup: bool) -> list[Path]:
        """Return what is tracked or was built there, less what git and agents keep reading."""
        idle = {path for path in self._files if path.suffix == ".md" or path.name[:4] == ".git"}
        found = [path for path in self._files if path in self.changed or path not in idle]
        for top in () if is_for_a_setup else self._untracked:
            is_a_build = top.name in BUILD_FOLDERS
            for path in _files_in(top, excluding=self.worktree.parent):
                if is_a_build or path.suffix in _COMPILED or os.access(path, os.X_OK):
                    found.append(path)
        return found

    def added_or_deleted(self) -> set[Path]:
        """Return the paths in the checkout that exist only there, or only on the branch."""
        inside = (path for path in self.changed if self.checkout in path.parents)
        pairs = ((path, self.worktree / path.relative_to(self.checkout)) for path in inside)
        return {old for old, new in pairs if os.path.lexists(old) != os.path.lexists(new)}

    def parts(self, folder: Path) -> Iterator[tuple[Path, Path]]:
        """Yield each path that a setup sees in this folder of the checkout, with its source."""
        on_the_branch = self.worktree / folder.relative_to(self.checkout)
        names = {path.name for side in (folder, on_the_branch) for path in side.iterdir()}
        for name in sorted(names):
            path = folder / name
            ours = on_the_branch / name
            is_the_same_file = self.is_tracked(path) and path not in self.changed and path.is_file()
            if self.is_the_users(path) or is_the_same_file:
                yield path, path
            elif path in self._above_users and _is_a_folder(path) and _is_a_folder(ours):
                yield from self.parts(path)
            elif self.is_tracked(path) and os.path.lexists(ours):
                yield path, ours
            else:  # the branch has deleted it
                inside = (own for own in self._users if path in own.parents)
                yield from ((own, own) for own in sorted(inside))


def of_all(layout: Layout, worktree: Path) -> list[Comparison]:
    """Return one for each checkout. One that lies in another comes after that."""
    present = (folder for folder in sorted(layout.checkouts) if Git(str(folder)).commit_of("HEAD"))
    return [Comparison(folder, worktree) for folder in present if (folder / ".git").exists()]


def redirect_for_a_setup(layout: Layout, worktree: Path, text: str) -> str:
    """Redirect the text's paths into the worktree, except those of the user's own files."""
    comparisons = of_all(layout, worktree.resolve()) if layout.is_named_in(text) else []
    copied = [folder for folder in layout.dependencies if folder.is_dir()]

    def stays(path: Path) -> bool:
        around = [each for each in comparisons if path.is_relative_to(each.checkout)]
        if not around or any(map(path.is_relative_to, copied)):
            return False
        is_missing = not (around[-1].is_tracked(path) or os.path.lexists(path))
        return is_missing or around[-1].is_the_users(path)

    return layout.redirect_to(worktree).text(text, lambda path: all(map(stays, _expanded(path))))


def names_code(layout: Layout, text: str) -> bool:
    """Whether the text has a path into a checkout that is tracked, or was built there."""
    local = [path for path in layout.untracked if path.name not in BUILD_FOLDERS]

    def is_local(path: Path) -> bool:
        return not os.path.lexists(path) or any(map(path.is_relative_to, local))

    return layout.is_named_in(text, lambda path: all(map(is_local, _expanded(path))))


def _expanded(written: str) -> list[Path]:
    """Return what a shell could make of a path. A variable in it could stand for any name."""
    words = [written]
    if choice := re.fullmatch(r"(.*?)(?<!\$)\{(.*?,.*?)\}(.*)", written):
        words = [choice[1] + each + choice[3] for each in choice[2].split(",")]
    patterns = (re.sub(r"\$\{?\w+\}?", "*", word) for word in words)
    paths = (Path(os.path.normpath(p)) for word in patterns for p in glob.glob(word) or [word])
    return [path.parent.resolve() / path.name for path in paths]


def _with_parents(paths: Iterable[Path]) -> set[Path]:
    found: set[Path] = set()
    for path in paths:
        found.add(path)
        if path.parent not in found:
            found.update(path.parents)
    return found


def _is_left_by_a_build(path: Path) -> bool:
    """Python would take old code from these, or fail because it cannot write to them."""
    is_of_setuptools = path.name == "build" and any(path.glob("bdist.*"))
    return is_of_setuptools or path.name == "__pycache__" or path.suffix == ".egg-info"


def _files_in(path: Path, excluding: Path, levels: int = _UNTRACKED_LEVELS) -> Iterator[Path]:
    """Installed packages are left out: a check that goes through them opens the project's too."""
    if not _is_a_folder(path):
        yield path
    elif path.name not in (".git", "node_modules") and not is_a_python_environment(path):
        with contextlib.suppress(OSError):
            for entry in path.iterdir() if levels and path != excluding else ():
                yield from _files_in(entry, excluding, levels - 1)


def _is_a_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
