"""Look at the user's repository, and keep CSP's own branches in it."""

import os
import re
from pathlib import Path

from csp.git.runner import Git
from csp.protocol.errors import Refused
from csp.protocol.goals import BRANCH_PREFIX, Checkout
from csp.storage.project import project_at

_RESERVED = "refs/csp/goals/"
_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")

_EXCEPT_THE_LOG = ("--", ":/", ":/!.csp/memory/log")  # which the room itself writes


def check_git_for_goals() -> str:
    """Return git's version. Goals merge with the strategy `ort`, which came with 2.33."""
    output = Git("/")("version")
    found = re.search(r"(\d+)\.(\d+)", output)
    if found and (int(found[1]), int(found[2])) < (2, 33):
        raise Refused(f"Goals need git 2.33 or later, and this is {output}. Install a newer git.")
    return output


def inspect(folder: str) -> Checkout:
    """Describe the checkout around a folder, or raise Refused if it can have no worktrees."""
    git = Git(folder)
    if (root := git.ask("rev-parse", "--show-toplevel")) is None:
        raise Refused(f"{folder} is not in a git repository. Worktrees require a repository.")
    if (head := git.commit_of("HEAD")) is None:
        raise Refused(f"{root} has no commit yet. Work starts from the last commit, so make one.")
    if git.tip(BRANCH_PREFIX.rstrip("/")):
        raise Refused(f"Rename the branch `csp`. It keeps git from creating {BRANCH_PREFIX}NAME.")
    subfolder = git("rev-parse", "--show-prefix")
    is_committed = git.ask("cat-file", "-e", f"{head}:{subfolder}") is not None
    return Checkout(
        root=root,
        subfolder=subfolder if is_committed else "",
        head=head,
        branch=git.branch(),
        is_dirty=bool(git("status", "--porcelain", "--untracked-files=normal", *_EXCEPT_THE_LOG)),
    )


def common_folder(git: Git) -> Path | None:
    """Return the git folder that all worktrees of this repository share."""
    return project_at(Path(git.folder)).git_folder


def git_folders(git: Git) -> tuple[Path, Path]:
    """Return the repository's, and this worktree's part of it."""
    common, own = git("rev-parse", "--git-common-dir", "--git-dir").split("\n")
    return Path(git.folder, common).resolve(), Path(git.folder, own).resolve()


def branches(git: Git) -> list[str]:
    """Return the branches that CSP has made."""
    prefix = f"refs/heads/{BRANCH_PREFIX}"
    return git("for-each-ref", "--format=%(refname:lstrip=2)", prefix).split()


def last_goal(git: Git) -> int:
    """Return the highest number of a goal in this repository, from any room."""
    refs = git("for-each-ref", "--format=%(refname)", f"refs/heads/{BRANCH_PREFIX}", _RESERVED)
    return max(map(int, re.findall(r"(?m)/g(\d{1,9})(?:$|-[\w-]+$)", refs)), default=0)


def reserve(git: Git, goal: str, commit: str) -> None:
    git("update-ref", _RESERVED + goal, commit)


def make_branch(git: Git, branch: str, commit: str) -> None:
    if git.tip(branch) != commit:
        git("update-ref", f"refs/heads/{branch}", commit, "")  # refused if it exists


def move_branch(git: Git, branch: str, commit: str, worktrees: str) -> None:
    """Point a branch at a commit, unless the user has that branch checked out."""
    for folder in checked_out(git).get(branch, []):
        if Path(folder).resolve().parent != Path(worktrees).resolve():
            raise Refused(f"{branch} is checked out in {folder}. Switch to another branch there.")
    git("update-ref", "-m", "csp", f"refs/heads/{branch}", commit)


def checked_out(git: Git) -> dict[str, list[str]]:
    """Return the folders in which each branch is."""
    folders: dict[str, list[str]] = {}
    listed = git("worktree", "list", "--porcelain")
    for folder, branch in re.findall(r"(?m)^worktree (.+)\n.+\nbranch refs/heads/(.+)$", listed):
        present = folders.setdefault(branch, [])
        if os.path.isdir(folder):
            present.append(folder)
    return folders


def worktrees(git: Git) -> list[Path]:
    """Return the folder of each that is still there. A bare repository is none."""
    listed = re.findall(r"(?m)^worktree (.+)\n(?!bare$)", git("worktree", "list", "--porcelain"))
    return [Path(folder).resolve() for folder in listed if os.path.exists(f"{folder}/.git")]


def summary(git: Git, old: str, new: str) -> str:
    """Return each file that `new` changes since it parted from `old`."""
    return _storable(git("diff", *_PLAIN, "--stat=100,70,60", f"{old}...{new}", "--"))


def diff(git: Git, old: str, new: str) -> str:
    """Return the patch of what `new` changes since it parted from `old`."""
    return _storable(patch(git, f"{old}...{new}"))


def patch(git: Git, *revisions: str, is_of_the_index: bool = False) -> str:
    """Return a whole `git diff`, in the usual form whatever the user's settings say."""
    form = ("--src-prefix=a/", "--dst-prefix=b/")
    staged = ("--cached", "--diff-filter=u") if is_of_the_index else ()  # less its conflicts
    return git("diff", *_PLAIN, *form, *staged, "--end-of-options", *revisions, "--")


def _storable(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")
