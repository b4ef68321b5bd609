"""Without bubblewrap, give a check that asks git for the main checkout a copy of the branch.

In a worktree, `git rev-parse --git-common-dir` and `git worktree list` name the user's checkout.
The copy is made when such an answer is first given. Its `.git` leads to the real one.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

from csp.checks.layout import Layout
from csp.git import repository
from csp.git.runner import Git

_SCRIPT = """#!/bin/sh
case " $* " in
*" rev-parse "* | *" worktree list "*) ;;
*) exec {git} "$@" ;;
esac
answer=$(mktemp {folder}/answer.XXXXXX) || exit
{git} "$@" > "$answer"
status=$?
LC_ALL=C sed -E {script} "$answer" > "$answer.new"
if ! cmp -s "$answer" "$answer.new" && ! test -e {folder}/is-copied; then
    {git} -C {worktree} checkout-index --all --quiet --prefix={copy}/
    : > {folder}/is-copied
fi
cat "$answer.new"
rm -f "$answer" "$answer.new"
exit $status
"""


def put_on_the_path(
    scratch: Path, layout: Layout, worktree: Path, variables: dict[str, str]
) -> None:
    path = os.pathsep.join(os.get_exec_path(variables))
    if not (real := shutil.which("git", path=path)):
        return
    git = Git(str(worktree))
    folder = scratch.resolve() / "git-wrapper"
    copy = folder / "checkout"
    (copy / ".git").mkdir(parents=True)
    common, own = repository.git_folders(git)
    for entry in common.iterdir():
        if entry.name in ("HEAD", "index"):  # so that git finds the branch there too
            shutil.copy(own / entry.name, copy / ".git")
        else:
            (copy / ".git" / entry.name).symlink_to(entry)
    for name in git.untracked():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).symlink_to(worktree / name)
    lines = [f"\\#{_escaped(worktree.parent)}#b"]
    for checkout in sorted(layout.checkouts, reverse=True):  # one that lies in another goes first
        lines.append(f"s#{_escaped(checkout)}([^[:alnum:]_.-]|$)#{_escaped(copy)}\\1#g")
    words = {"git": real, "folder": folder, "worktree": worktree, "copy": copy}
    quoted = {name: shlex.quote(str(word)) for name, word in words.items()}
    (program := folder / "bin/git").parent.mkdir()
    program.write_text(_SCRIPT.format(script=shlex.quote("\n".join(lines)), **quoted))
    program.chmod(0o755)
    variables["PATH"] = f"{program.parent}{os.pathsep}{path}"


def changed_in_the_copy(scratch: Path, worktree: Path) -> list[str]:
    """Return the tracked files that the check has changed there, where CSP cannot judge that."""
    folder = scratch.resolve() / "git-wrapper"
    if not (folder / "is-copied").exists():
        return []
    elsewhere = f"--work-tree={folder / 'checkout'}"
    return Git(str(worktree))(elsewhere, "diff", "--name-only", "--ignore-submodules").splitlines()


def _escaped(path: Path) -> str:
    return re.sub(r"[\[\\.*^$|&+?(){#]", r"\\\g<0>", str(path))
