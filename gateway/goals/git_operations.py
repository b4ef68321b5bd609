"""A goal's operations in git. They block, and can be done again after a crash."""

from pathlib import Path

from csp.checks import commands, old_code, rewrites
from csp.gateway.goals.supervisor import FinalBranch, OwnCommit
from csp.git import changed_tests, repository, salvage_ref, temporary_files
from csp.git.runner import Git
from csp.git.worktree import Worktree
from csp.modes.engine.actions import Operation
from csp.modes.goals import operations
from csp.modes.goals.operations import OperationResult
from csp.modes.goals.progress import MAX_SHOWN_CHARS
from csp.parsing import diffs
from csp.protocol.errors import Refused
from csp.protocol.goals import GoalInput, WorkInventory
from csp.protocol.text import one_line, plain, shorten

_MAX_DIFF_CHARS = 10 * diffs.PART_CHARS  # of one task. Each part costs a reviewer's turn
_MAX_NAMES = 200


def carry_out(git: Git, brief: GoalInput, operation: Operation) -> OperationResult:
    match operation:
        case operations.ReserveGoalId():
            repository.reserve(git, brief.id, brief.checkout.head)
        case operations.VerifyCheck(check):
            commands.verify(brief, check)
        case operations.CreateBranch() if not (brief.progress and git.tip(brief.branch)):
            repository.make_branch(git, brief.branch, brief.checkout.head)
        case operations.ResetWorktree():
            return _reset_worktree(git, brief, operation)
        case operations.CopyDependencies(worktree):
            _copy_dependencies(Worktree(git, worktree), brief)
        case operations.KeepSetupFiles(worktree):
            put_back = _file_list(Worktree(git, worktree).undo_the_setups_edits(brief.setup))
            problem = commands.problem_after_the_setup(brief, worktree)
            return OperationResult(tracked=put_back, text=problem)
        case operations.FindNewDependencies(check, commit, worktree):
            advice, setup = commands.advice_on_dependencies(brief, check, commit, worktree)
            return OperationResult(text=advice, setup=setup)
        case operations.DiscardCheckOutput(worktree, earlier_runs):
            left = Worktree(git, worktree).discard_output()
            changed = rewrites.files_in(git, rewrites.CheckRun(f"{left}^", left)) if left else []
            opened = old_code.opened_in_each_run(Path(worktree).resolve(), earlier_runs)
            return OperationResult(tracked=_file_list(changed), commit=left, text=plain(opened))
        case operations.JudgeRewrites():
            return _judge_rewrites(git, brief, operation)
        case operations.SalvageWork(worktree, branch):
            reset = operations.ResetWorktree(worktree, branch)
            _reset_worktree(git, brief, reset, will_be_used=False)
            return OperationResult(salvaged=_salvaged(git, brief))
        case operations.RecoverWork():
            _save_all(git, brief)
        case operations.CommitWork():
            return _commit(git, brief, operation)
        case operations.ReadDiff(branch):
            return _diff(git, _tip(git, brief.branch), _tip(git, branch))
        case operations.MergeCommit():
            return _merge(git, brief, operation)
    return OperationResult()


def clean_up(git: Git, brief: GoalInput) -> FinalBranch:
    """Save what the workers were in the middle of, and say what is where."""
    _save_all(git, brief)
    if (whole := Worktree(git, brief.worktree())).exists():
        whole.stash_guard.end()
        temporary_files.remove(whole.path)  # a `run` step may have come last
    if (tip := git.tip(brief.branch)) is None:
        return FinalBranch()
    changes = {brief.branch: repository.summary(git, brief.checkout.head, tip)}
    tests = changed_tests.between(git, brief.checkout.head, tip)
    for branch in (b for b in repository.branches(git) if b.startswith(f"{brief.branch}-")):
        changes[branch] = repository.summary(git, tip, _tip(git, branch))
        tests += (f"{x} (on {branch})" for x in changed_tests.between(git, tip, _tip(git, branch)))
    changes = {branch: stat for branch, stat in changes.items() if stat}
    found = {"changes": changes, "changed_tests": tests}
    inventory = _salvaged(git, brief).model_copy(update=found)
    lines = git("rev-list", "--first-parent", "--parents", f"{brief.checkout.head}..{tip}")
    commits = (OwnCommit(ids[0], len(ids) > 2) for ids in map(str.split, lines.splitlines()))
    return FinalBranch(tip, inventory, commits=tuple(commits))


def _salvaged(git: Git, brief: GoalInput) -> WorkInventory:
    """Return what the workers have written that is on no branch."""
    saved = salvage_ref.of_a_goal(git, brief.id)
    large = (w.path / name for w in _workers_worktrees(git, brief) for name in w.too_large())
    return WorkInventory(
        saved={commit: _file_list(names) for commit, names in saved.items()},
        unsaved=_file_list(list(map(str, large))),
        stashes={commit: seat for commit in saved if (seat := salvage_ref.stashed_by(git, commit))},
        users_stashes=salvage_ref.users_stashes(git, brief.id),
    )


def _workers_worktrees(git: Git, brief: GoalInput) -> list[Worktree]:
    every = (Worktree(git, brief.worktree(name)) for name in brief.workers)
    return [worktree for worktree in every if worktree.exists()]


def _save_all(git: Git, brief: GoalInput) -> None:
    """Put all that is in the workers' worktrees in a commit."""
    for worktree in _workers_worktrees(git, brief):
        if (branch := worktree.git.branch()).startswith(f"{brief.branch}-"):
            message = f"Keep what was unfinished in goal {brief.id}"
            _commit(git, brief, operations.CommitWork(str(worktree.path), branch, message))
        worktree.salvage()


def _reset_worktree(
    git: Git, brief: GoalInput, operation: operations.ResetWorktree, will_be_used: bool = True
) -> OperationResult:
    worktree = Worktree(git, operation.worktree)
    if operation.commit:
        worktree.enter(operation.commit, brief.setup, goal=brief.id)
        return OperationResult(commit=operation.commit)
    goal = _tip(git, brief.branch)
    if (commit := git.tip(operation.branch)) is None:
        commit = goal
        repository.make_branch(git, operation.branch, commit)
    worktree.enter(commit, brief.setup, operation.branch if operation.to_edit else None, brief.id)
    if will_be_used:
        worktree.guard_the_stash_list()
    conflicts = worktree.begin_merge(goal) if operation.merges else []
    return OperationResult(commit=commit, conflicts=_file_list(conflicts))


def _copy_dependencies(worktree: Worktree, brief: GoalInput) -> None:
    """Copy them in. The final check's worktree starts clean, so that no leftover helps it pass."""
    is_the_whole = worktree.path == Path(brief.worktree())
    copies = commands.provide_dependencies(brief, worktree.git, must_be_pristine=is_the_whole)
    if is_the_whole:
        worktree.remove_ignored(excluding=copies)
    if copies or is_the_whole:
        worktree.note_copies()


def _judge_rewrites(
    git: Git, brief: GoalInput, operation: operations.JudgeRewrites
) -> OperationResult:
    run = rewrites.CheckRun(*operation.run)
    on_the_base = rewrites.CheckRun(*operation.on_the_base)
    again = rewrites.CheckRun(*operation.again) if operation.again else None
    names = rewrites.that_matter(git, run, on_the_base, again, brief.worktrees)
    diff = shorten(plain(rewrites.diff(git, run, names[:_MAX_NAMES])), MAX_SHOWN_CHARS)
    return OperationResult(tracked=_file_list(names), text=diff)


def _diff(git: Git, goal: str, task: str) -> OperationResult:
    """Return as much of the diff as a review can take, and name each file that is left out."""
    files = diffs.files_in(repository.diff(git, goal, task))
    opaque = {file.path: "binary" for file in files if file.is_binary}
    opaque |= {file.path: "a submodule" for file in files if file.is_submodule}
    large = diffs.beyond(_MAX_DIFF_CHARS, (file for file in files if file.path not in opaque))
    left_out = opaque | {file.path: "too large" for file in large}
    return OperationResult(
        text="".join(file.text for file in files if file not in large),
        changed_tests=changed_tests.between(git, goal, task),
        left_out=[one_line(f"{path} ({why})", 500) for path, why in left_out.items()],
    )


def _commit(git: Git, brief: GoalInput, operation: operations.CommitWork) -> OperationResult:
    worktree = Worktree(git, operation.worktree)
    if not worktree.exists():  # it was deleted under its worker
        worktree.make(_tip(git, operation.branch))
    if operation.files_from:
        tree = git.tree_of(operation.files_from)
        commit = _tip(git, operation.branch)
        if tree != git.tree_of(commit):
            commit = git.commit_tree(tree, [commit], operation.message)
    else:
        commit = worktree.commit(operation.message, onto=git.tip(operation.branch))
    repository.move_branch(git, operation.branch, commit, brief.worktrees)
    stranded, ignored = worktree.uncommitted_work()
    turn = worktree.stash_guard.turn
    return OperationResult(
        commit=commit,
        tree=git.tree_of(commit),
        conflicts=worktree.with_markers(commit, operation.conflicts),
        stranded=_file_list(list(stranded)),
        ignored=_file_list(ignored),
        had_anothers_stash=bool(turn.applied),
        reverted=_file_list(turn.reverted),
        doubted=_file_list(turn.doubted_files),
        with_the_doubted=turn.with_the_doubted,
        text=repository.summary(git, _tip(git, brief.branch), commit),
    )


def _merge(git: Git, brief: GoalInput, operation: operations.MergeCommit) -> OperationResult:
    worktree = Worktree(git, brief.worktree())
    tip = _tip(git, brief.branch)
    if git.contains(tip, operation.commit):
        return OperationResult(commit=tip, text=repository.summary(git, brief.checkout.head, tip))
    worktree.enter(tip, brief.setup)
    if conflicts := worktree.begin_merge(operation.commit):
        worktree.abort_merge()
        return OperationResult(commit=tip, conflicts=_file_list(conflicts))
    commit = worktree.commit(operation.message)
    repository.move_branch(git, brief.branch, commit, brief.worktrees)
    return OperationResult(commit=commit, text=repository.summary(git, brief.checkout.head, commit))


def _tip(git: Git, branch: str) -> str:
    if (commit := git.tip(branch)) is None:
        raise Refused(f"The branch {branch} is missing. `git branch {branch} COMMIT` restores it.")
    return commit


def _file_list(paths: list[str]) -> list[str]:
    more = [f"and {len(paths) - _MAX_NAMES} more"] if len(paths) > _MAX_NAMES else []
    return [plain(path) for path in paths[:_MAX_NAMES]] + more
