"""Tell which of a check's edits and new files make up for something that the branch lacks.

An edit is harmless if the check makes it on the goal's first commit too, as with a lock file that
is out of date. It is also harmless if the check edits its own output again, as with a timestamp,
or if it only names another worktree, as in a coverage report. A new file is harmless if the check
makes others like it on the first commit, or more on each run.
"""

import os
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from csp.checks.setup_inputs import BUILD_FOLDERS
from csp.git.runner import Git

_NUMBER = re.compile(r"\d+")
_NOT_CODE = ("", ".txt", ".log", ".out", ".xml", ".json", ".csv", ".html", ".md", ".png", ".lock")
_OUTPUT = (".log", ".out", ".d")
_IMAGES = (".png", ".jpg", ".jpeg", ".webp")
_PLAIN_DIFF = ("diff-tree", "-r", "--patch", "--no-renames", "--no-ext-diff", "--no-textconv")


class CheckRun(NamedTuple):
    """The commits from before and after one run of the check."""

    before: str
    after: str


class Hunk(NamedTuple):
    removed: list[str]
    added: list[str]


def that_matter(
    git: Git, run: CheckRun, on_the_base: CheckRun, again: CheckRun | None, worktrees: str
) -> list[str]:
    """Return the files that have such an edit. `again` started from what `run` had left."""
    folders = "|".join(map(re.escape, (worktrees, os.path.realpath(worktrees))))
    any_worktree = re.compile(rf"(?:{folders})/[\w.-]+")

    def hunks(each: CheckRun, name: str) -> list[Hunk]:
        return [
            Hunk(*([any_worktree.sub("\0", line) for line in side] for side in hunk))
            for hunk in _hunks(git, each, name)
        ]

    tracked = set(git.names("ls-tree", "-r", "--name-only", run.before))
    kinds = set(map(_kind_of, tracked))
    known = _folders_of(tracked)
    made_anyway = _new_files(git, on_the_base)
    usual_kinds = set(map(_kind_of, made_anyway))
    usual_folders = {_new_folder(name, known) for name in made_anyway} - {""}
    piling_up = {_kind_of(name)[1] for name in _new_files(git, again)} if again else set()

    def is_output(name: str) -> bool:
        """Judge a new file, of a kind that is not tracked in its folder."""
        suffix = _kind_of(name)[1]
        is_usual = _kind_of(name) in usual_kinds or _new_folder(name, known) in usual_folders
        has_changed_again = again is not None and suffix in _NOT_CODE and bool(hunks(again, name))
        return is_usual or suffix in piling_up or has_changed_again

    def matters(name: str) -> bool:
        if _kind_of(name) not in kinds and is_output(name):
            return False
        usual = {_NUMBER.sub("0", line) for line in _lines(hunks(on_the_base, name))}
        unstable = _lines(hunks(again, name)) if again else set()
        edits = map(_without_unchanged_lines, hunks(run, name))
        return not all(_is_harmless(hunk, usual, unstable) for hunk in edits)

    return list(filter(matters, files_in(git, run)))


def files_in(git: Git, run: CheckRun) -> list[str]:
    """Return the tracked files that it has changed, and new ones that may belong on the branch."""
    tracked = set(git.names("ls-tree", "-r", "--name-only", run.before))
    kinds = set(map(_kind_of, tracked))
    folders = _folders_of(tracked)

    def may_belong(name: str, is_binary: bool) -> bool:
        folder, suffix = kind = _kind_of(name)
        if name in tracked or (kind in kinds and suffix not in _NOT_CODE):
            return True
        is_built = os.path.basename(_new_folder(name, folders)) in BUILD_FOLDERS
        if is_built or suffix in _OUTPUT or (is_binary and suffix not in _IMAGES):
            return False
        # Data such as `.json` is a report, unless it is kept as snapshots are: in a folder for it.
        return suffix not in _NOT_CODE or (
            bool(folder) and (kind in kinds or folder not in folders)
        )

    lines = git.names("diff-tree", "-r", "--numstat", "--no-renames", *run)
    changed = (line.split("\t", 2) for line in lines)
    return [name for added, _, name in changed if may_belong(name, is_binary=added == "-")]


def diff(git: Git, run: CheckRun, names: list[str]) -> str:
    return git(*_PLAIN_DIFF, *run, "--", *(f":(literal){name}" for name in names)) if names else ""


def _kind_of(name: str) -> tuple[str, str]:
    return os.path.dirname(name), os.path.splitext(name)[1]


def _folders_of(names: Iterable[str]) -> set[str]:
    return {str(folder) for name in names for folder in PurePosixPath(name).parents}


def _new_folder(name: str, known: set[str]) -> str:
    """Return the outermost one above a file, if there is one."""
    return min(_folders_of([name]) - known - {"."}, key=len, default="")


def _new_files(git: Git, run: CheckRun) -> list[str]:
    return git.names("diff-tree", "-r", "--name-only", "--no-renames", "--diff-filter=A", *run)


def _is_harmless(hunk: Hunk, usual: set[str], unstable: set[str]) -> bool:
    if all(_NUMBER.sub("0", line) in usual for line in [*hunk.removed, *hunk.added]):
        return True
    return len(hunk.removed) <= len(hunk.added) and unstable.issuperset(hunk.added)


def _without_unchanged_lines(hunk: Hunk) -> Hunk:
    if len(hunk.removed) != len(hunk.added):
        return hunk
    changed = [(old, new) for old, new in zip(*hunk, strict=True) if old != new]
    return Hunk([old for old, _ in changed], [new for _, new in changed])


def _lines(hunks: list[Hunk]) -> set[str]:
    return {line for hunk in hunks for line in [*hunk.removed, *hunk.added]}


def _hunks(git: Git, run: CheckRun, name: str) -> list[Hunk]:
    patch = git(*_PLAIN_DIFF, "--unified=0", *run, "--", f":(literal){name}")
    header, *parts = patch.split("\n@@")
    # What has no lines of text counts as one line, which names the kind of change.
    kinds = re.findall(r"(?m)^(Binary|new mode|deleted)", header)
    hunks = [Hunk([], [f"\0{kind}"]) for kind in kinds]
    for lines in (part.split("\n")[1:] for part in parts):
        hunks.append(Hunk(*([x[1:] for x in lines if x.startswith(sign)] for sign in "-+")))
    return hunks
