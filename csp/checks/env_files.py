"""Give a check copies of the user's `.env` files, at their usual places in the worktree."""

import os
from pathlib import Path

from csp.checks.layout import Layout
from csp.checks.paths import is_in
from csp.git import temporary_files


def provide(layout: Layout, worktree: Path) -> dict[Path, Path]:
    """Return the copy of each. They are removed after the check.

    A file that the branch or the setup has put there stays. In a copy, a path into the checkout
    leads into the worktree, as it does in a variable.
    """
    temporary_files.remove(worktree)
    copies = {}
    for original in layout.env_files:
        copy = worktree / original.relative_to(layout.root)
        # A link to the original would lead to itself where the checkout's path shows the branch.
        is_free = not os.path.lexists(copy) or copy.resolve() == original.resolve()
        if is_free and copy.parent.is_dir() and is_in(copy.parent, [worktree]):
            copies[original] = copy
    redirect = layout.redirect_to(worktree)
    texts = {new: layout.spelled_out(os.fsdecode(old.read_bytes())) for old, new in copies.items()}
    temporary_files.add(worktree, {new: redirect.text(text) for new, text in texts.items()})
    return copies
