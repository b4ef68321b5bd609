"""One of CSP's worktrees. Whatever is cut off here can be done again.

It is on a branch only while an agent edits that branch. What is in it at any other time, and in
no commit, is put on `refs/csp/salvage` before the worktree is used for something else.
"""

import contextlib
import glob
import json
import os
import shutil
import time
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from csp.git import full_checkout, leftovers, repository, salvage_ref, snapshots, temporary_files
from csp.git.leftovers import Baseline, Listing
from csp.git.runner import Git
from csp.git.stash_guard import StashGuard
from csp.protocol.errors import Refused
from csp.storage import files

_KEPT = "csp-kept"
_BASELINE = "csp-baseline"
_SESSION_FILES = "csp-session-files"
_MARKER = "^(<{7}|>{7})( |$)"
_STALE_LOCK_SECONDS = 2  # an agent's git that still runs has this long to finish
_UNFINISHED = ("rebase-merge", "rebase-apply", "sequencer")  # folders of what an agent began


class Uncommitted(NamedTuple):
    """The files that an agent has written, and that a commit leaves out."""

    nested: dict[str, list[str]]  # by submodule or nested repository
    ignored: list[str]  # by git, or as files of the setup


_NOTHING = Uncommitted({}, [])


def private_folder_of(worktree: Path) -> Path:
    """Return where a worktree's dependencies from outside the project are kept."""
    return worktree.parent / ".private" / worktree.name


class Worktree:
    def __init__(self, repo: Git, path: str) -> None:
        self.path = Path(path)
        self.git = repo.at(path)
        self._repo = repo
        self._own = self.git.own_file
        self.stash_guard = StashGuard(self.git, lambda: self._tree(Listing(self.git)))

    def exists(self) -> bool:
        try:
            return self.git.shared_file("").resolve() == repository.common_folder(self._repo)
        except OSError:
            return False

    def make(self, commit: str) -> bool:
        """Create the worktree if it is missing, and return whether it is new."""
        if self.exists():
            return False
        if self.path.exists():  # as of a repository that has been cloned again
            self.path.rename(f"{self.path}.old-{os.urandom(3).hex()}")
        files.private_folder(self.path.parent)
        full_checkout.add(self._repo, self.path, commit)
        self._make_usable()
        self.stash_guard.end()  # it may have been deleted in the middle of a turn
        return True

    def enter(self, commit: str, setup: str, branch: str | None = None, goal: str = "") -> None:
        """Hold that commit, and beside it only what is ignored, or what this setup has made."""
        if not self.make(commit):
            self.salvage()
            if self._kept().get("setup", setup) != setup:
                self._own(_KEPT).unlink()
        listing = self._reset_to(commit)
        self._take_baseline(listing, goal=goal, commit=commit)
        self.stash_guard.forget()
        if branch:
            self.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")

    def guard_the_stash_list(self) -> None:
        """Start the stash guard after `enter`. It lasts until the next commit or salvage."""
        branch = self.git.branch()
        baseline = self._baseline()
        is_its_alone = branch and len(repository.checked_out(self._repo).get(branch, [])) == 1
        self.stash_guard.begin(baseline.goal, branch if is_its_alone else "", baseline.commit)

    def begin_merge(self, commit: str) -> list[str]:
        """Return the files that conflict. Call it right after `enter`."""
        # Git takes a file for edited if its filters would change it, and will not merge over it.
        # It does merge over one that is missing.
        converted = self.git.names("diff", "--name-only", "--ignore-submodules")
        self._delete(converted)
        flags = ("--quiet", "--no-ff", "--no-commit", "--no-verify-signatures", "--no-autostash")
        try:
            self.git(*self.git.identity(), "merge", *flags, commit)
        except Refused:
            if not (conflicts := self.git.names("diff", "--name-only", "--diff-filter=U")):
                raise
            return conflicts
        finally:
            for name in (name for name in converted if not os.path.lexists(self.path / name)):
                self.git.ask("checkout-index", "--quiet", "--", name)  # unless the merge deleted it
            self._take_baseline(Listing(self.git))
            self.stash_guard.note_merge(commit)
        return []

    def abort_merge(self) -> None:
        self._take_baseline(self._reset_to("HEAD"))

    def commit(self, message: str, onto: str | None = None) -> str:
        """Return a commit of all that is here, which holds `onto` too. It leaves its branch."""
        temporary_files.remove(self.path)
        self._make_usable()
        self.stash_guard.end()  # while it still has the branch to itself
        parents = list(filter(None, map(self.git.commit_of, ("HEAD", "MERGE_HEAD"))))
        if (turn := self.stash_guard.turn).applied:
            parents = turn.parents  # its agent's own commits may hold another's stashed changes
        elif onto and not any(self.git.contains(parent, onto) for parent in parents):
            parents.append(onto)  # its agent has left the branch, or rewritten it
        tree = self._tree(Listing(self.git))
        is_unchanged = len(parents) == 1 and tree == self.git.tree_of(parents[0])
        commit = parents[0] if is_unchanged else self.git.commit_tree(tree, parents, message)
        self.git("update-ref", "--no-deref", "HEAD", commit)
        self.git("reset", "--quiet")  # the index follows, and a merge is over
        return commit

    def salvage(self) -> None:
        """Put all that is in no commit on the salvage ref, and clear nested repositories."""
        temporary_files.remove(self.path)
        self._make_usable()
        self.stash_guard.end()
        listing = Listing(self.git)
        nested, ignored = self._uncommitted(listing)
        small, large = salvage_ref.within_the_limit(self.path, ignored)
        tree = self._tree(listing, Uncommitted(nested, small))
        salvage_ref.save(self.git, tree, self._baseline().goal)
        for folder, names in nested.items():
            self._restore(folder, names, listing)
        if nested or ignored:
            self._take_baseline(Listing(self.git), too_large=sorted({*self.too_large(), *large}))

    def discard_output(self) -> str:
        """Clear away what a check has written, so that it is not taken for an agent's work.

        Return the commit in which that is saved, if there is one.
        """
        temporary_files.remove(self.path)
        self.stash_guard.end()
        self._undo_git_commands()
        listing = Listing(self.git)
        left = ""
        if listing.changed or listing.untracked:
            left = salvage_ref.save(self.git, self._tree(listing), goal="")
            listing = self._reset_to("HEAD")
        self._take_baseline(listing)
        return left

    def undo_the_setups_edits(self, setup: str) -> list[str]:
        """Keep the files that a setup has made, but put back the tracked ones, and return those."""
        self._undo_git_commands()
        self.keep_untracked(setup)
        if changed := self._changed_in(self._tree(Listing(self.git))):
            self._take_baseline(self._reset_to("HEAD"))
        return changed

    def remove_ignored(self, excluding: Iterable[Path]) -> None:
        """Make it like a fresh checkout. This is only for a worktree in which no agent works."""
        inside = (path.relative_to(self.path) for path in excluding if self.path in path.parents)
        spared = [word for path in inside for word in ("-e", f"/{glob.escape(str(path))}")]
        self.git("clean", "--quiet", "-ffdx", *spared)

    def has_changes(self) -> bool:
        listing = Listing(self.git)
        is_unchanged = self._tree(listing) == self.git.tree_of_head()
        return not is_unchanged or bool(self._uncommitted(listing).nested)

    def uncommitted_work(self) -> Uncommitted:
        return self._uncommitted(Listing(self.git))

    def too_large(self) -> list[str]:
        """Return the ignored files that were written here, and could not be saved."""
        return [name for name in self._baseline().too_large if (self.path / name).exists()]

    def keep_untracked(self, setup: str) -> None:
        """Note that the files which are here now were made by this setup."""
        listing = Listing(self.git)
        kept = {"setup": setup, "files": listing.untracked}
        files.write_private(self._own(_KEPT), json.dumps(kept))
        self._take_baseline(listing)

    def note_copies(self) -> None:
        """Note that CSP itself has put the ignored files that are new here."""
        self._take_baseline(Listing(self.git))

    def leave_out_session_files(self, patterns: list[str]) -> None:
        """Note which files its agent's CLI writes for itself. They are no part of the work."""
        files.write_private(self._own(_SESSION_FILES), json.dumps(patterns))

    def is_set_up(self, setup: str) -> bool:
        return self._kept().get("setup") == setup

    def with_markers(self, commit: str, paths: Collection[str]) -> list[str]:
        search = ("grep", "-qE", _MARKER, commit, "--")
        unique = dict.fromkeys(paths)
        return [path for path in unique if self.git.ask(*search, f":(literal){path}") is not None]

    def _undo_git_commands(self) -> None:
        """Undo any switch, commit or staging by a setup or a check. The files stay as they are."""
        self._make_usable()
        if commit := self._baseline().commit:
            self.git("update-ref", "--no-deref", "HEAD", commit)
        self.git("reset", "--quiet")

    def _changed_in(self, tree: str) -> list[str]:
        """Return the files of HEAD that are otherwise in the tree, or missing."""
        return self.git.names("diff-tree", "-r", "--name-only", "--diff-filter=a", "HEAD", tree)

    def _reset_to(self, commit: str) -> Listing:
        """Check out the commit, and delete new files. Call `_make_usable` first."""
        for name in _UNFINISHED:
            shutil.rmtree(self._own(name), ignore_errors=True)
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        listing = Listing(self.git)
        self._delete(self._new_files(listing))
        for folder, wanted in listing.submodules.items():
            if module := leftovers.inside(self.git, folder):
                module.ask("checkout", "--quiet", "--detach", wanted)  # else the setup fetches it
        return listing

    def _make_usable(self) -> None:
        self._remove_stale_locks()
        full_checkout.ensure(self.git)

    def _remove_stale_locks(self) -> None:
        """Remove what a git that was killed has left on this worktree, or on its branch."""
        locks = list(self._own("").glob("*.lock"))
        if branch := self.git.branch():
            locks.append(self.git.shared_file(f"refs/heads/{branch}.lock"))
        for lock in locks:
            with contextlib.suppress(FileNotFoundError):
                age = time.time() - (first := lock.stat()).st_mtime
                time.sleep(min(max(_STALE_LOCK_SECONDS - age, 0), _STALE_LOCK_SECONDS))
                if lock.stat().st_mtime_ns == first.st_mtime_ns:
                    lock.unlink()

    def _uncommitted(self, listing: Listing) -> Uncommitted:
        baseline = self._baseline()
        found = listing.nested(self._recorded_submodules(listing))
        nested = {folder: baseline.written(self.path, names) for folder, names in found.items()}
        ignored = baseline.written(self.path, dict.fromkeys(listing.ignored() + self._kept_files()))
        return Uncommitted(
            {folder: names for folder, names in nested.items() if names},
            [n for n in self._without_session_files(ignored) if os.path.lexists(self.path / n)],
        )

    def _tree(self, listing: Listing, more: Uncommitted = _NOTHING) -> str:
        """Return the tree of what belongs in a commit, and of `more`."""
        new = [*self._new_files(listing), *more.ignored]
        head = self.git.tree_of_head()
        if head and not (new or listing.changed or listing.submodules or more.nested):
            return head
        with snapshots.starting_from(self.git, self._own("index")) as snapshot:
            snapshot.add_changes()
            snapshot.add(new)
            snapshot.set_submodules(self._submodules(listing) | dict.fromkeys(more.nested))
            snapshot.add([name for names in more.nested.values() for name in names])
            if head:
                snapshot.drop_conversions(head)
            return snapshot.tree()

    def _submodules(self, listing: Listing) -> dict[str, str | None]:
        """Return the commit to record for each. It moves only to one that others can fetch."""
        baseline = self._baseline()
        before = self._recorded_submodules(listing)
        commits: dict[str, str | None] = {}
        for folder in listing.submodules:
            if leftovers.inside(self.git, folder):
                head = leftovers.published_head(self.git, folder)
                has_moved = head and head != baseline.heads.get(folder)
                commits[folder] = head if has_moved else before.get(folder)
        return commits

    def _restore(self, folder: str, names: list[str], listing: Listing) -> None:
        """Undo what was written in a submodule, or take away a repository that was made here."""
        module = leftovers.inside(self.git, folder)
        recorded = self._recorded_submodules(listing).get(folder)
        if module and not recorded and f"{folder}/" not in self._kept().get("files", ()):
            # Its history is not in the salvage, so it is moved and not deleted.
            aside = files.private_folder(self.path.parent / ".repositories")
            (self.path / folder).rename(aside / f"{Path(folder).name}-{os.urandom(3).hex()}")
            return
        self._delete(names)
        (self.path / folder).mkdir(parents=True, exist_ok=True)
        if module:
            module.ask("checkout", "--quiet", "--force", "--detach", recorded or "HEAD")

    def _recorded_submodules(self, listing: Listing) -> dict[str, str]:
        """Return their commits from before an agent's turn, as far as those are known."""
        recorded = self._baseline().submodules
        return listing.submodules if recorded is None else recorded

    def _take_baseline(self, listing: Listing, **changes: Any) -> None:
        baseline = self._baseline().renewed(self.git, listing, self._kept_files())
        replace(baseline, **changes).write(self._own(_BASELINE))

    def _baseline(self) -> Baseline:
        return Baseline.read(self._own(_BASELINE))

    def _new_files(self, listing: Listing) -> list[str]:
        """Return the untracked files that belong in a commit."""
        names = self._without_session_files(set(listing.untracked).difference(self._kept_files()))
        return leftovers.without_tool_output(self.path, (n for n in names if not n.endswith("/")))

    def _without_session_files(self, names: Iterable[str]) -> list[str]:
        patterns = json.loads(files.read_if_present(self._own(_SESSION_FILES)) or "[]")
        return sorted(name for name in names if not any(map(Path(name).match, patterns)))

    def _kept_files(self) -> list[str]:
        names = (name for name in self._kept().get("files", ()) if not name.endswith("/"))
        return leftovers.without_tool_output(self.path, names)

    def _kept(self) -> dict[str, Any]:
        return dict(json.loads(files.read_if_present(self._own(_KEPT)) or "{}"))

    def _delete(self, names: list[str]) -> None:
        for path in (self.path / name for name in names):
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                os.removedirs(path.parent)  # as far as they are empty
