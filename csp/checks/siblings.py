"""Let a path such as `../common` lead from a worktree to where it leads from the checkout.

Each such neighbour of the checkout gets a link beside the worktrees. Rewriting the command would
not do: it may change its folder first, and a Makefile or a manifest may hold the path.
"""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from csp.checks.layout import Layout
from csp.git.runner import Git

_UPWARD = r"(\.\./)+[A-Za-z0-9_.@+-]+"  # for git and for Python
_WHOLE_PATH = rf"{_UPWARD}(/[A-Za-z0-9_@+-][A-Za-z0-9_.@+-]*)*"
_IN_A_COMMAND = re.compile(rf"(?<![\w./-]){_UPWARD}")
_NOT_CODE = (":!*.md", ":!*.rst", ":!*.log", ":!*.ipynb")


def link(layout: Layout, worktree: Path, command: str, folder: Path) -> None:
    """Link those that the command or the branch's files name. `folder` is the goal's own."""
    for sibling in set(_named(layout, worktree, command, folder).values()):
        place = worktree.parent / sibling.name
        if place.is_symlink() and place.readlink() != sibling:
            place.unlink(missing_ok=True)
        with contextlib.suppress(FileExistsError):
            place.symlink_to(sibling)


def named_by(layout: Layout, command: str, folder: Path) -> list[Path]:
    """Return the paths into siblings that the command or the checkout's files have."""
    return sorted(_named(layout, layout.root, command, folder))


def links_beside(worktree: Path) -> list[Path]:
    return [path for path in worktree.parent.iterdir() if path.is_symlink()]


def problems(layout: Layout, command: str, folder: Path) -> Iterator[str]:
    """Yield each relative path of the command that no link can serve, with the fix."""
    for match in _IN_A_COMMAND.finditer(command):
        if re.search(r"\b(cd|pushd)\s|\s-C\s", command[: match.start()]):
            return  # from here on, its folder is not known
        path = Path(os.path.normpath(folder / match[0]))
        is_outside = not path.parent.is_relative_to(layout.root) and path.exists()
        if is_outside and (path.parent != layout.root.parent or _is_ours(path, layout)):
            yield f"From a worktree, {match[0]} does not exist. Write {path} instead."


def _is_ours(path: Path, layout: Layout) -> bool:
    """A link to a checkout would lead the check out of the branch."""
    real = path.resolve()
    return any(c.is_relative_to(real) or real.is_relative_to(c) for c in layout.checkouts)


def _named(layout: Layout, tree: Path, command: str, folder: Path) -> dict[Path, Path]:
    """Return the paths into siblings in the command and the tree's files, with each sibling."""
    paths = {Path(os.path.normpath(folder / m[0])) for m in re.finditer(_WHOLE_PATH, command)}
    found = Git(str(tree)).ask("grep", "-z", "-IoE", _WHOLE_PATH, "--", *_NOT_CODE) or ""
    for name, _, written in (line.partition("\0") for line in set(found.split("\n"))):
        starts = (folder, (layout.root / name).parent)
        paths.update(Path(os.path.normpath(start / written)) for start in starts)
    beside = layout.root.parent
    outside = (path for path in paths if beside in path.parents and layout.root not in path.parents)
    siblings = {path: beside / path.relative_to(beside).parts[0] for path in outside}
    return {p: each for p, each in siblings.items() if each.exists() and not _is_ours(each, layout)}
