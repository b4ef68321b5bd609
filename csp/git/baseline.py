"""How a worktree was when none of an agent's work in it was unsaved.

Git cannot tell who wrote a file that it does not track. Whatever differs from the baseline was
written by an agent, since CSP takes a new one after each setup and check.
"""

import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from csp.git import leftovers
from csp.git.runner import Git
from csp.storage import files


@dataclass(frozen=True)
class Baseline:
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

    def renewed(self, git: Git, listing: leftovers.Listing, of_the_setup: list[str]) -> "Baseline":
        stranded = listing.stranded(listing.submodules).values()
        names = itertools.chain(listing.ignored(), of_the_setup, *stranded)
        modules = {name: leftovers.inside(git, name) for name in listing.submodules}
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
