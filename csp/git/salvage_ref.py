"""Write and read `refs/csp/salvage`. `Worktree.salvage` decides what goes on that ref."""

import itertools
import re
from pathlib import Path

from csp.git.runner import Git

SALVAGE = "refs/csp/salvage"
MAX_IGNORED_BYTES = 50 * 1024 * 1024  # at one time. More is a build, which would fill .git
_STASHED = "What was stashed"
_PUT_BACK = "A stash entry was put back"
_REMOVED = "A stash entry was removed"


def save(git: Git, tree: str, goal: str) -> str:
    """Add a worktree's tree, unless a branch or the salvage has it as the worktree's HEAD.

    Return the commit that is added, if there is one.
    """
    containing = ("for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads", SALVAGE)
    if tree == git.tree_of_head() and git(*containing):
        return ""
    return save_before_a_rewrite(git, tree, goal)


def save_before_a_rewrite(git: Git, tree: str, goal: str) -> str:
    """Add a worktree's tree with its history, even if a branch has that for now."""
    head = git.commit_of("HEAD")
    message = f"What was left in {Path(git.folder).name}{_by(goal) if goal else ''}"
    return _add(git, tree, [head] if head else [], message)


def save_a_stash(git: Git, tree: str, parent: str, goal: str, worker: str) -> None:
    _add(git, tree, [parent], f"{_STASHED} in {worker}{_by(goal)}")


def keep_a_users_stash(git: Git, entry: str, goal: str, is_put_back: bool) -> None:
    """Keep the entry's own commit, from which `git stash store` makes the entry again."""
    message = f"{_PUT_BACK if is_put_back else _REMOVED}{_during(goal)}"
    _add(git, git.tree_of(entry), [entry], message)


def users_stashes(git: Git, goal: str) -> dict[str, bool]:
    """Return each entry that left the stash list during a goal, and whether it was put back."""
    wanted = ("--no-merges", "--fixed-strings", f"--grep={_during(goal)}", "--format=%P %s")
    lines = git.ask("log", "--reverse", *wanted, SALVAGE, "--not", "--branches", "--") or ""
    found: dict[str, bool] = {}
    for entry, _, message in (line.partition(" ") for line in lines.splitlines()):
        found[entry] = found.get(entry, False) or message.startswith(_PUT_BACK)
    return found


def stashed_by(git: Git, commit: str) -> str:
    """Return the worker whose stash this commit holds, if it holds one."""
    found = re.match(rf"{_STASHED} in (\S+)", git("log", "-1", "--format=%s", commit))
    return found[1] if found else ""


def of_a_goal(git: Git, goal: str) -> dict[str, list[str]]:
    """Return the commits that hold what this goal's workers have left, each with those files."""
    if git.commit_of(SALVAGE) is None:
        return {}
    wanted = ("--no-merges", "--reverse", "--fixed-strings", f"--grep={_by(goal)}")
    found = {}
    for commit in git("rev-list", *wanted, SALVAGE, "--not", "--branches").split():
        # Its parents may be an agent's own commits, so it is compared with the last on a branch.
        history = git("rev-list", "--boundary", commit, "--not", "--branches").split()
        base = [each.removeprefix("-") for each in history if each.startswith("-")][:1]
        flags = ("-r", "--root", "--no-commit-id", "--name-only", "--no-renames", "--diff-filter=d")
        if names := git.names("diff-tree", *flags, *base, commit):
            found[commit] = names
    return found


def within_the_limit(root: Path, ignored: list[str]) -> tuple[list[str], list[str]]:
    """Split ignored files into the smallest ones that can be saved together, and the rest."""
    sizes = {name: (root / name).lstat().st_size for name in ignored}
    ordered = sorted(ignored, key=sizes.__getitem__)
    totals = itertools.accumulate(sizes[name] for name in ordered)
    fitting = sum(total <= MAX_IGNORED_BYTES for total in totals)
    return ordered[:fitting], ordered[fitting:]


def _add(git: Git, tree: str, parents: list[str], message: str) -> str:
    commit = tip = git.commit_tree(tree, parents, message)
    if earlier := git.commit_of(SALVAGE):
        # As a parent, and not in a reflog, the earlier one can never expire.
        tip = git.commit_tree(tree, [commit, earlier], "Salvage")
    git("update-ref", SALVAGE, tip)
    return commit


def _during(goal: str) -> str:
    return f" during goal {goal}."


def _by(goal: str) -> str:
    return f" by goal {goal}."
