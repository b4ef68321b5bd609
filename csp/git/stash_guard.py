"""Undo what a worker's turn has done with stash entries that were not its own.

All worktrees share one stash list, and git does not record who removes an entry. The evidence is
the worker's trace and its files. An entry that it has removed is put back. One that anybody may
have removed is kept on the salvage ref. Each step can be done again after a crash.
"""

import contextlib
import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from csp.git import applied_stashes, repository, salvage, stash_trace, stashes
from csp.git.runner import Git
from csp.git.stash_trace import StashCommands
from csp.git.stashes import StashEntry
from csp.storage import files

_PINS = "refs/csp/stashes/"


@dataclass
class WorkerTurn:
    """How things stood when a turn began, and what has been found since."""

    goal: str = ""  # empty once the turn is dealt with
    branch: str = ""  # the task's, unless another worktree was on it too
    began: float = 0
    listed: list[StashEntry] = field(default_factory=list)
    tree: str = ""
    parents: list[str] = field(default_factory=list)  # two, if a merge was under way
    index: str = ""  # the stamp of the worktree's index file
    applied: list[str] = field(default_factory=list)  # the commits of others' entries
    reverted: list[str] = field(default_factory=list)  # files that lost the worker's edits too


def variables(worktree: str) -> dict[str, str]:
    """Return the variables with which a worker's git writes its trace."""
    return stash_trace.variables(_file_of(Path(worktree), "trace"))


def _file_of(worktree: Path, kind: str) -> Path:
    """It is outside the worktree, which a worker may delete."""
    return worktree.absolute().parent / ".stashes" / f"{worktree.name}.{kind}"


class StashGuard:
    def __init__(self, git: Git, current_tree: Callable[[], str]) -> None:
        self._git, self._current_tree = git, current_tree
        self._file, self._trace = (_file_of(Path(git.folder), kind) for kind in ("json", "trace"))
        self._pin = _PINS + hashlib.sha256(bytes(self._file)).hexdigest()[:16]

    @property
    def turn(self) -> WorkerTurn:
        turn = WorkerTurn(**json.loads(files.read_if_present(self._file) or "{}"))
        turn.listed = [StashEntry(*fields) for fields in turn.listed]
        return turn

    def forget(self) -> None:
        """Call it before the worktree is used for something else."""
        self._file.unlink(missing_ok=True)
        self._trace.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # other worktrees still have theirs
            self._file.parent.rmdir()

    def begin(self, goal: str, branch: str, commit: str) -> None:
        git, began = self._git, time.time()
        turn = WorkerTurn(goal, branch, began, stashes.entries(git), git.tree_of(commit), [commit])
        turn.index = self._stamp_of_the_index()
        if turn.listed:
            self._keep_from_gc(turn)
        self._store(turn)
        files.write_private(self._trace, "", is_synced=False)

    def note_merge(self, commit: str) -> None:
        """The turn begins with a merge of this commit under way."""
        if (turn := self.turn).goal:
            turn.tree, turn.parents = self._current_tree(), [*turn.parents[:1], commit]
            turn.index = self._stamp_of_the_index()
            self._keep_from_gc(turn)
            self._store(turn)

    def end(self) -> None:
        git, turn = self._git, self.turn
        if not turn.goal:
            return
        if not git.commit_of(turn.parents[0]):  # the repository has been cloned anew
            self.forget()
            return
        turn.listed = [entry for entry in turn.listed if git.commit_of(entry.commit)]
        commands = stash_trace.read(self._trace, repository.worktrees(git))
        listed = stashes.entries(git)
        known = {entry.commit: entry for entry in (*listed, *turn.listed)}
        unseen = [e for e in stashes.made_since(git, turn.began) if e.commit not in known]
        if every := [*known.values(), *unseen]:
            self._repair(turn, commands, every, {entry.commit for entry in listed})
            earlier = [entry.commit for entry in turn.listed]
            stashes.move_to_salvage(git, earlier, turn.branch, turn.goal)
        turn.goal = ""
        self._store(turn)
        if turn.listed or turn.parents[1:]:
            git("update-ref", "-d", self._pin)

    def _repair(
        self, turn: WorkerTurn, commands: StashCommands, every: list[StashEntry], listed: set[str]
    ) -> None:
        git, places = self._git, stashes.own_places(self._git, turn.branch)
        own = [e for e in every if e.made_on in places and e not in turn.listed]
        others = [entry for entry in every if entry not in own and len(entry.parents) > 1]
        gone = [entry for entry in others if entry.commit not in listed]
        applied = self._applied(turn, own, others, listed, commands)
        turn.applied = [entry.commit for entry in applied]
        self._store(turn)  # the evidence goes once the entries are back and the files are clean

        # What the worker has removed beyond its own entries, and those that it has popped.
        unexplained = commands.removed - sum(e.commit not in listed for e in (*own, *applied))
        workers = {entry.commit: stashes.worker_of(git, entry) for entry in gone}
        suspects = [e for e in gone if e not in applied and not workers[e.commit]]
        may_have_removed = unexplained > 0 or commands.has_cleared
        removed = []
        for entry in gone:
            was_listed = entry in turn.listed
            if worker := workers[entry.commit]:
                if entry in applied or may_have_removed:
                    stashes.save(git, entry, turn.goal, worker)
            elif (
                entry in applied
                or unexplained >= len(suspects)
                or (commands.has_cleared and was_listed and not stashes.is_applied(git, entry))
            ):
                removed.append(entry)
            elif was_listed or may_have_removed or not commands.is_traced:
                salvage.keep_a_users_stash(git, entry.commit, turn.goal, is_put_back=False)
        for entry in removed:
            salvage.keep_a_users_stash(git, entry.commit, turn.goal, is_put_back=True)
        stashes.put_back(git, removed, turn.listed)
        self._take_out(turn, applied)

    def _applied(
        self,
        turn: WorkerTurn,
        own: list[StashEntry],
        others: list[StashEntry],
        listed: set[str],
        commands: StashCommands,
    ) -> list[StashEntry]:
        """Return the entries whose changes the worker has got by `git stash`, and not written."""
        git, known = self._git, [entry for entry in others if entry.commit in turn.applied]
        if not others or (commands.is_traced and not commands.applied):
            return known
        # A worker that runs no git at all has no trace either. Applying an entry writes the index.
        if not commands.is_traced and turn.index and turn.index == self._stamp_of_the_index():
            return known
        commits = git.ask("rev-list", "HEAD", "--not", *turn.parents) or ""
        trees = [self._current_tree(), *commits.split()]

        def share_of(entry: StashEntry, of_its_files: Callable[[list[float]], float]) -> float:
            found = (applied_stashes.files_of(git, entry, turn.tree, tree) for tree in trees)
            return max(of_its_files([file.share for file in each] or [0]) for each in found)

        popped = [entry for entry in own if entry.commit not in listed]
        if commands.is_traced and commands.applied <= sum(share_of(e, mean) > 0.5 for e in popped):
            return known  # it has only taken back its own

        def shows(entry: StashEntry) -> bool:
            """The worker may have edited it since, or have written the same line by itself."""
            if commands.applied > len(own):
                return share_of(entry, max) > 0.5
            if entry.commit in listed:
                return share_of(entry, min) == 1
            return share_of(entry, mean) > 0.5

        return [entry for entry in others if entry in known or shows(entry)]

    def _take_out(self, turn: WorkerTurn, applied: list[StashEntry]) -> None:
        git = self._git
        for entry in applied:
            tree = self._current_tree()
            found = applied_stashes.files_of(git, entry, turn.tree, tree)
            cleaned = {f.name: applied_stashes.without_the_entry(git, f) for f in found if f.share}
            reverted = [name for name, (_, is_apart) in cleaned.items() if not is_apart]
            if reverted or git.commit_of("HEAD") != turn.parents[0]:
                salvage.save_before_a_rewrite(git, tree, turn.goal)
            turn.reverted = sorted({*turn.reverted, *reverted})
            self._store(turn)
            for name, (version, _) in cleaned.items():
                applied_stashes.write(git, name, version)

    def _stamp_of_the_index(self) -> str:
        path = Path(self._git.folder, self._git("rev-parse", "--git-path", "index"))
        with contextlib.suppress(OSError):
            facts = path.stat()
            return f"{facts.st_ino} {facts.st_mtime_ns}"
        return ""

    def _keep_from_gc(self, turn: WorkerTurn) -> None:
        """No other ref holds an entry that is removed, or the tree of an unfinished merge."""
        commits = list(dict.fromkeys(entry.commit for entry in turn.listed))
        self._git("update-ref", self._pin, self._git.commit_tree(turn.tree, commits, "Stashes"))

    def _store(self, turn: WorkerTurn) -> None:
        files.write_private(self._file, json.dumps(vars(turn)))
