"""Run a command on a commit of a goal, in the check's environment and sandbox."""

from dataclasses import replace
from typing import NamedTuple

from csp.modes.engine.actions import RunCommand
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.results import Output
from csp.modes.goals import operations, worker_pool
from csp.modes.goals.progress import GoalWork

_MAX_RUNS = 3


class Check(NamedTuple):
    command: str
    timeout: float
    is_repeatable: bool


class CheckResult(NamedTuple):
    command: str  # the setup, if that has failed
    output: Output
    commit: str
    put_back: list[str]  # the tracked files that the setup had changed
    rewritten: list[str]  # those that the check has changed
    left: str  # a commit of the files as the check left them
    old_code: str  # what it may have tested in place of the branch, with the fix


def run(
    project: GoalWork, check: Check, entering: operations.ResetWorktree
) -> Playing[CheckResult]:
    """Run it again while old code is opened meanwhile, since someone else may have done that.

    The caller holds the worktree.
    """
    for earlier_runs in range(_MAX_RUNS):
        checked = yield from _run_once(project, check, entering, earlier_runs)
        if not checked.old_code:
            break
    return checked


def _run_once(
    project: GoalWork, check: Check, entering: operations.ResetWorktree, earlier_runs: int = 0
) -> Playing[CheckResult]:
    worktree, command, is_last = entering.worktree, check.command, earlier_runs == _MAX_RUNS - 1
    commit = (yield from project.do(entering)).commit
    # The commit may need other packages than the last one did.
    output, put_back = yield from worker_pool.set_up(
        project, worktree, check.is_repeatable, is_last
    )
    if output.passed:
        output = yield from project.run(
            command, worktree, check.timeout, check.is_repeatable, pauses_operations=is_last
        )
    else:
        command = project.brief.setup
    left = yield from project.do(operations.DiscardCheckOutput(worktree, earlier_runs))
    old_code = "" if output.status is None else left.text  # after a timeout, it is not run again
    return CheckResult(
        command, output, commit, put_back, left.tracked, left.commit or commit, old_code
    )


def rewrites_that_matter(
    project: GoalWork, check: Check, checked: CheckResult
) -> Playing[operations.OperationResult]:
    """Return the files that the check has changed to make up for the branch, and their diff.

    To tell, it runs once on the goal's first commit, and if need be, again on its own output.
    """
    base, commands = project.brief.checkout.head, (check.command, project.brief.setup)
    if commands not in project.left_on_the_base:
        project.left_on_the_base[commands] = yield from _left_on(project, check, base)
    judging = operations.JudgeRewrites(
        (checked.commit, checked.left), (base, project.left_on_the_base[commands])
    )
    if not (found := (yield from project.do(judging))).tracked:
        return found
    later = check._replace(command=f"sleep 1\n{check.command}")  # so that a timestamp differs
    left = yield from _left_on(project, later, checked.left)
    return (yield from project.do(replace(judging, again=(checked.left, left))))


def run_on_the_whole(project: GoalWork, command: RunCommand) -> Playing[Output]:
    """Run a mode's own command. Until a merge or a check, it finds what the last one has left."""
    worktree = yield from worker_pool.await_worktree(project, is_to_run=True)
    with worker_pool.holding(project, worktree):
        if not project.is_set_up_to_run:
            first = "" if project.jobs else project.brief.checkout.head  # before it has a branch
            yield from project.do(
                operations.ResetWorktree(worktree, project.brief.branch, commit=first)
            )
            output, _ = yield from worker_pool.set_up(project, worktree, command.is_repeatable)
            if not output.passed:
                return output
        (outcome,) = yield [operations.WorktreeCommand(**vars(command), worktree=worktree)]
    project.is_set_up_to_run = True
    return Output(outcome.text or "", outcome.status)


def _left_on(project: GoalWork, check: Check, commit: str) -> Playing[str]:
    worktree = yield from worker_pool.await_worktree(project)
    with worker_pool.holding(project, worktree):
        entering = operations.ResetWorktree(worktree, project.brief.branch, commit=commit)
        return (yield from _run_once(project, check, entering)).left
