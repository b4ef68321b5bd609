"""Remove the branches and worktrees whose work is all saved elsewhere."""

import contextlib
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from csp.git import repository
from csp.git.runner import Git
from csp.git.salvage_ref import SALVAGE
from csp.git.worktree import Worktree, private_folder_of
from csp.protocol.goals import BRANCH_PREFIX


def remove_worktrees(git: Git, worktrees: Path, in_use: Collection[str]) -> list[str]:
    """Remove the worktrees that are not in use, and return a line on each."""
    # A link there leads to a folder of the user's, beside their checkout.
    own = (path for path in worktrees.iterdir() if path.is_dir() and not path.is_symlink())
    folders = sorted(str(path) for path in own if path.name[0] != ".")
    return [_remove(git, Worktree(git, folder)) for folder in folders if folder not in in_use]


def _remove(git: Git, worktree: Worktree) -> str:
    if not worktree.exists():
        return f"Kept {worktree.path}: it is not a worktree of this repository."
    if worktree.git.branch() and worktree.has_changes():
        return f"Kept {worktree.path}: it has changes that are not committed."
    before = git.commit_of(SALVAGE)
    worktree.salvage()
    if large := worktree.too_large():
        return f"Kept {worktree.path}: {large[0]} is ignored, and too large to save in a commit."
    worktree.stash_guard.forget()
    git("worktree", "remove", "--force", str(worktree.path))
    shutil.rmtree(private_folder_of(worktree.path), ignore_errors=True)
    with contextlib.suppress(OSError):  # other worktrees still have theirs
        private_folder_of(worktree.path).parent.rmdir()
    rest = (
        f" Its leftover files are saved on {SALVAGE}." if git.commit_of(SALVAGE) != before else ""
    )
    return f"Removed {worktree.path}.{rest}"


def remove_branches(git: Git, goals: Collection[str]) -> Iterator[str]:
    """Remove the merged branches of these ended goals, and yield a line on each.

    A goal's branch must be in the one that the user is on. A task's may be in its goal's.
    """
    checked_out = repository.checked_out(git)
    every = repository.branches(git)
    is_users = git.branch() and not git.branch().startswith(BRANCH_PREFIX)
    for goal in goals:
        of_tasks = [branch for branch in every if branch.startswith(f"{goal}-")]
        for branch in [*of_tasks, goal] if goal in every else of_tasks:
            containing = ["HEAD"] if is_users else []
            if branch != goal:
                containing.append(f"refs/heads/{goal}")
            if checked_out.get(branch):
                yield f"Kept {branch}: it is checked out."
            elif any(git.contains(ref, f"refs/heads/{branch}") for ref in containing):
                git("update-ref", "-d", f"refs/heads/{branch}")
                yield f"Removed {branch}."
            else:
                yield f"Kept {branch}: it is not merged."
