"""Run a command on a commit of a goal, in the check's environment and sandbox."""

from dataclasses import replace
from typing import NamedTuple

from csp.modes.engine.actions import RunCommand
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.results import Output
from csp.modes.goals import operations, worker_pool
from csp.modes.goals.progress import ActiveGoal

_MAX_RUNS = 3


class Check(NamedTuple):
    """A check's command, and how to run it."""

    command: str
    timeout: float
    is_repeatable: bool


class CheckResult(NamedTuple):
    """What one run of a check printed, and what it did to the files."""

    command: str  # the setup, if that has failed
    output: Output
    commit: str
    put_back: list[str]  # the tracked files that the setup had changed
    rewritten: list[str]  # those that the check has changed
    left: str  # a commit of the files as the check left them
    old_code: str  # what it may have tested in place of the branch, with the fix


def run(goal: ActiveGoal, check: Check, reset: operations.ResetWorktree) -> Playing[CheckResult]:
    """Run a check in a worktree that the caller holds.

    If code from the user's checkout was opened meanwhile, run it again: another program may have
    opened that.
    """
    for earlier_runs in range(_MAX_RUNS):
        checked = yield from _run_once(goal, check, reset, earlier_runs)
        if not checked.old_code:
            break
    return checked


def _run_once(
    goal: ActiveGoal, check: Check, reset: operations.ResetWorktree, earlier_runs: int = 0
) -> Playing[CheckResult]:
    worktree = reset.worktree
    command = check.command
    is_last = earlier_runs == _MAX_RUNS - 1
    commit = (yield from goal.do(reset)).commit
    # The commit may need other packages than the last one did.
    output, put_back = yield from worker_pool.set_up(goal, worktree, check.is_repeatable, is_last)
    if output.passed:
        output = yield from goal.run(
            command, worktree, check.timeout, check.is_repeatable, pauses_operations=is_last
        )
    else:
        command = goal.brief.setup
    left = yield from goal.do(operations.DiscardCheckOutput(worktree, earlier_runs))
    old_code = "" if output.status is None else left.text  # after a timeout, it is not run again
    after = left.commit or commit
    return CheckResult(command, output, commit, put_back, left.tracked, after, old_code)


def rewrites_that_matter(
    goal: ActiveGoal, check: Check, checked: CheckResult
) -> Playing[operations.OperationResult]:
    """Return the files that the check had to change in order to pass, and their diff.

    To tell these from its usual output, it runs once on the goal's first commit, and if needed once
    more on its own output.
    """
    base = goal.brief.checkout.head
    commands = (check.command, goal.brief.setup)
    if commands not in goal.base_after_check:
        goal.base_after_check[commands] = yield from _files_after_check(goal, check, base)
    on_the_base = (base, goal.base_after_check[commands])
    judging = operations.JudgeRewrites((checked.commit, checked.left), on_the_base)
    found = yield from goal.do(judging)
    if not found.tracked:
        return found
    later = check._replace(command=f"sleep 1\n{check.command}")  # so that a timestamp differs
    left = yield from _files_after_check(goal, later, checked.left)
    return (yield from goal.do(replace(judging, again=(checked.left, left))))


def run_on_goal_branch(goal: ActiveGoal, command: RunCommand) -> Playing[Output]:
    """Run a mode's own command. Until a merge or a check, it finds what the last one has left."""
    worktree = yield from worker_pool.await_worktree(goal, is_to_run=True)
    with worker_pool.holding(goal, worktree):
        if not goal.is_set_up_to_run:
            first = "" if goal.tasks else goal.brief.checkout.head  # before it has a branch
            yield from goal.do(operations.ResetWorktree(worktree, goal.brief.branch, commit=first))
            output, _ = yield from worker_pool.set_up(goal, worktree, command.is_repeatable)
            if not output.passed:
                return output
        (outcome,) = yield [operations.WorktreeCommand(**vars(command), worktree=worktree)]
    goal.is_set_up_to_run = True
    return Output(outcome.text or "", outcome.status)


def _files_after_check(goal: ActiveGoal, check: Check, commit: str) -> Playing[str]:
    """Run the check on a commit, and return a commit of the files as it left them."""
    worktree = yield from worker_pool.await_worktree(goal)
    with worker_pool.holding(goal, worktree):
        reset = operations.ResetWorktree(worktree, goal.brief.branch, commit=commit)
        return (yield from _run_once(goal, check, reset)).left
