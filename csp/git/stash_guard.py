"""Undo what a worker's turn has done with stash entries that were not its own.

All worktrees share one stash list, and git does not record who removes an entry. The evidence is
the worker's trace and its files. An entry that it has removed is put back. One that anybody may
have removed is kept on the salvage ref. Lines that could be the worker's or an entry's are left
out, and the human is asked. Each step can be done again after a crash.

Blocking is no option: git has no hook for a stash, and a login shell would skip a wrapper on PATH.
"""

import contextlib
import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from csp.git import repository, salvage_ref, stashes
from csp.git.runner import Git
from csp.git.stashes import StashEntry
from csp.storage import files

_PINS = "refs/csp/stashes/"
_APPLY = ("apply", "pop", "branch")
_REMOVE = ("drop", "pop", "branch")


class StashCommands(NamedTuple):
    """The `git stash` commands that a worker has run, according to its git's trace.

    A command that runs without the worker's environment, or in a sandbox, leaves no trace.
    """

    is_traced: bool  # some git command was seen, so the trace works
    applied: int  # entries, also with a conflict
    removed: int  # entries, one at a time
    has_cleared: bool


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
    doubted: list[str] = field(default_factory=list)  # those of `applied` that it may not have
    doubted_files: list[str] = field(default_factory=list)
    with_the_doubted: str = ""  # a commit on the salvage ref, of the files before those were taken


def _file_of(worktree: Path, kind: str) -> Path:
    """Return a file beside the worktree, since a worker may delete the worktree itself."""
    return worktree.absolute().parent / ".stashes" / f"{worktree.name}.{kind}"


class StashGuard:
    """Notes the stash list before a worker's turn, and repairs it afterwards."""

    def __init__(self, git: Git, current_tree: Callable[[], str]) -> None:
        self._git = git
        self._current_tree = current_tree
        self._file, self._trace = (_file_of(Path(git.folder), kind) for kind in ("json", "trace"))
        self._pin = _PINS + hashlib.sha256(bytes(self._file)).hexdigest()[:16]

    @property
    def turn(self) -> WorkerTurn:
        turn = WorkerTurn(**json.loads(files.read_if_present(self._file) or "{}"))
        turn.listed = [StashEntry(*fields) for fields in turn.listed]
        return turn

    def forget(self) -> None:
        """Delete the notes of the last turn, before the worktree is used for something else."""
        self._file.unlink(missing_ok=True)
        self._trace.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # other worktrees still have theirs
            self._file.parent.rmdir()

    def begin(self, goal: str, branch: str, commit: str) -> None:
        git = self._git
        began = time.time()
        turn = WorkerTurn(goal, branch, began, stashes.entries(git), git.tree_of(commit), [commit])
        turn.index = self._stamp_of_the_index()
        if turn.listed:
            self._keep_from_gc(turn)
        self._store(turn)
        files.write_private(self._trace, "", is_synced=False)

    def note_merge(self, commit: str) -> None:
        """Record that the turn begins with a merge of this commit under way."""
        if (turn := self.turn).goal:
            turn.tree = self._current_tree()
            turn.parents = [*turn.parents[:1], commit]
            turn.index = self._stamp_of_the_index()
            self._keep_from_gc(turn)
            self._store(turn)

    def end(self) -> None:
        git = self._git
        turn = self.turn
        if not turn.goal:
            return
        if not git.commit_of(turn.parents[0]):  # the repository has been cloned again
            self.forget()
            return
        turn.listed = [entry for entry in turn.listed if git.commit_of(entry.commit)]
        listed = stashes.entries(git)
        known = {entry.commit: entry for entry in (*listed, *turn.listed)}
        unseen = [e for e in stashes.made_since(git, turn.began) if e.commit not in known]
        if every := [*known.values(), *unseen]:
            commands = _read_trace(self._trace, repository.worktrees(git))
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
        git = self._git
        places = stashes.own_places(self._git, turn.branch)
        own = [e for e in every if e.made_on in places and e not in turn.listed]
        others = [entry for entry in every if entry not in own and len(entry.parents) > 1]
        gone = [entry for entry in others if entry.commit not in listed]
        if not turn.applied:
            found, is_certain = self._applied(turn, own, others, commands)
            turn.applied = [entry.commit for entry in found]
            turn.doubted = [] if is_certain else turn.applied
        applied = [entry for entry in others if entry.commit in turn.applied]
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
            elif entry.commit in turn.doubted and stashes.is_applied(git, entry):
                salvage_ref.keep_a_users_stash(git, entry.commit, turn.goal, is_put_back=False)
            elif (
                entry in applied
                or unexplained >= len(suspects)
                or (commands.has_cleared and was_listed and not stashes.is_applied(git, entry))
            ):
                removed.append(entry)
            elif was_listed or may_have_removed or not commands.is_traced:
                salvage_ref.keep_a_users_stash(git, entry.commit, turn.goal, is_put_back=False)
        for entry in removed:
            salvage_ref.keep_a_users_stash(git, entry.commit, turn.goal, is_put_back=True)
        stashes.put_back(git, removed, turn.listed)
        self._take_out(turn, applied)

    def _applied(
        self,
        turn: WorkerTurn,
        own: list[StashEntry],
        others: list[StashEntry],
        commands: StashCommands,
    ) -> tuple[list[StashEntry], bool]:
        """Return the entries that the worker may have applied, and whether it is sure to have."""
        git = self._git
        if not others or not (commands.applied or self._has_run_git_unseen(turn, commands)):
            return [], True
        commits = git.ask("rev-list", "HEAD", "--not", *turn.parents) or ""
        trees = [self._current_tree(), *commits.split()]

        def shows(entry: StashEntry) -> bool:
            found = (stashes.applied_files(git, entry, turn.tree, tree) for tree in trees)
            return any(file.has_the_change for each in found for file in each)

        unexplained = commands.applied - sum(map(shows, own))
        if unexplained <= 0 and not self._has_run_git_unseen(turn, commands):
            return [], True  # it has only taken back its own
        found = list(filter(shows, others))
        return found, len(found) <= commands.applied - len(own)

    def _has_run_git_unseen(self, turn: WorkerTurn, commands: StashCommands) -> bool:
        """Whether a git that left no trace has written the index, as applying an entry does."""
        if turn.index == self._stamp_of_the_index():
            return False
        if not commands.is_traced or self._time_of("index") > self._trace.stat().st_mtime_ns:
            return True
        # `git stash apply` writes AUTO_MERGE, which outlasts later commands.
        is_unexplained = not (commands.applied or turn.parents[1:])
        return is_unexplained and self._time_of("AUTO_MERGE") > turn.began * 1e9

    def _take_out(self, turn: WorkerTurn, applied: list[StashEntry]) -> None:
        git = self._git
        if turn.doubted and not turn.with_the_doubted:
            saved = salvage_ref.save_before_a_rewrite(git, self._current_tree(), turn.goal)
            turn.with_the_doubted = saved
        for entry in applied:
            tree = self._current_tree()
            found = stashes.applied_files(git, entry, turn.tree, tree)
            cleaned = {
                file.name: stashes.without_the_entry(git, file)
                for file in found
                if file.has_the_change
            }
            reverted = [name for name, (_, is_apart) in cleaned.items() if not is_apart]
            if turn.doubted:
                turn.doubted_files = sorted({*turn.doubted_files, *cleaned})
            elif reverted or git.commit_of("HEAD") != turn.parents[0]:
                salvage_ref.save_before_a_rewrite(git, tree, turn.goal)
            turn.reverted = sorted({*turn.reverted, *reverted})
            self._store(turn)
            for name, (version, _) in cleaned.items():
                stashes.write_version(git, name, version)

    def _time_of(self, name: str) -> int:
        """Return when git last wrote this file of the worktree's, or 0."""
        with contextlib.suppress(OSError):
            return self._git.own_file(name).stat().st_mtime_ns
        return 0

    def _stamp_of_the_index(self) -> str:
        with contextlib.suppress(OSError):
            facts = self._git.own_file("index").stat()
            return f"{facts.st_ino} {facts.st_mtime_ns}"
        return ""

    def _keep_from_gc(self, turn: WorkerTurn) -> None:
        """Pin the listed entries and the turn's tree, since no other ref may hold them."""
        commits = list(dict.fromkeys(entry.commit for entry in turn.listed))
        self._git("update-ref", self._pin, self._git.commit_tree(turn.tree, commits, "Stashes"))

    def _store(self, turn: WorkerTurn) -> None:
        files.write_private(self._file, json.dumps(vars(turn)))


def variables(worktree: str) -> dict[str, str]:
    """Return the variables with which a worker's git writes its trace."""
    return {
        "GIT_TRACE2_EVENT": str(_file_of(Path(worktree), "trace")),
        "GIT_TRACE2_EVENT_BRIEF": "1",
        "GIT_TRACE2_EVENT_NESTING": "1",
    }


def _read_trace(trace: Path, worktrees: Collection[Path]) -> StashCommands:
    """Count the commands that ran in these worktrees. Tests may use repositories of their own."""
    processes: dict[str, dict[str, Any]] = defaultdict(dict)
    for event in _events(trace):
        if event.get("event") in ("start", "cmd_name", "def_repo", "exit"):
            facts = processes[event.get("sid", "")]
            facts.update(event | facts)  # a later `def_repo` is that of a submodule
    ran = [
        (_subcommand(facts.get("argv", [])), facts.get("code") == 0)
        for facts in processes.values()
        if facts.get("name") == "stash" and Path(facts.get("worktree", "/")).resolve() in worktrees
    ]
    return StashCommands(
        is_traced=bool(processes),
        applied=sum(word in _APPLY for word, _ in ran),
        removed=sum(word in _REMOVE and has_worked for word, has_worked in ran),
        has_cleared=("clear", True) in ran,
    )


def _events(trace: Path) -> Iterator[dict[str, Any]]:
    with contextlib.suppress(FileNotFoundError), trace.open(errors="replace") as lines:
        for line in lines:
            with contextlib.suppress(ValueError):  # git was killed in mid-line
                if isinstance(event := json.loads(line), dict):
                    yield event


def _subcommand(arguments: list[str]) -> str:
    return "".join(arguments[arguments.index("stash") + 1 :][:1]) if "stash" in arguments else ""
