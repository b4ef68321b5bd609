"""The step in which a worker does a task, and the turns that other steps give to workers."""

from dataclasses import replace

from pydantic import Field

from csp.modes.engine.actions import FREE_TEXT, AnswerOptions, AskSeat, Outcome
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.format.schema import Seconds
from csp.modes.format.scope import Scope
from csp.modes.goals import operations, worker_pool
from csp.modes.goals.progress import ActiveGoal, ActiveTask, RetryTask
from csp.modes.goals.steps.base import GoalStep, goal_of, render_for_task, task_of
from csp.protocol.text import bullets

_NOT_NEEDED = "NOTHING TO CHANGE"
_IN_NESTED_REPOSITORY = (
    "Each is a submodule, or a repository of its own. CSP has saved what you wrote there, and "
    "taken it out of your folder. Do the task with this repository's own files."
)
_STASHED = (
    "What {0} stashed is not on the branch, and no longer in the stash list, which is the user's. "
    "`git cherry-pick -n {1}` brings it back."
)
_ANOTHERS_STASH = (
    "{} applied a stash entry that was not its own, and CSP has taken those changes out again. "
    "The stash list is shared with the user and other workers, so do not use `git stash`."
)
_DOUBTED = (
    "They are left out for now, and `git diff {} {}` shows them. If you approve, they are kept, "
    "and the task goes on to its check and its review. If not, it goes back without them."
)
_RESOLVE = (
    "Other tasks were merged meanwhile, and a merge of them is now in progress in your folder. "
    "Resolve the conflicts in: {}. Keep what both sides meant to do. "
    "A file that is binary, or that one side deleted, has no markers: see `git status`."
)


class WorkStep(GoalStep):
    """Give the task's worker a turn, and commit what it has changed."""

    kind = "work"
    is_per_task = True

    work: str = Field(min_length=1, description="The prompt.")
    timeout: Seconds | None = Field(default=None, description="Default: the room's timeout.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.template("work", self.work)

    def play(self, stage: Stage) -> Playing[None]:
        goal = goal_of(stage)
        task = task_of(stage)
        while True:
            if task.worker not in worker_pool.usable(goal):
                task.worker = (yield from worker_pool.find(goal, "coding", task)).seat
            outcome, done = yield from self._take_turn(stage, goal, task)
            if outcome.text:
                break
            lost = task.worker
            why = outcome.reason
            task.notes.append(f"{lost} was interrupted: {why}. What it did is committed.")
            screen = goal.last_screen(lost)
            text = f"{lost} did not finish ({why})"
            yield from goal.note("setback", text, task=task.id, detail=screen)
            task.worker = (yield from worker_pool.find(goal, "coding", task)).seat
        task.said = outcome.text
        task.tree = done.tree
        task.conflicts = done.conflicts
        if retry := _reason_to_retry(goal, task, done):
            yield from goal.note("setback", retry.summary, task=task.id, seat=task.worker)
            raise retry

    def _take_turn(
        self, stage: Stage, goal: ActiveGoal, task: ActiveTask
    ) -> Playing[tuple[Outcome, operations.OperationResult]]:
        name = task.worker
        branch = goal.brief.branch_of(task.id)
        worktree = yield from worker_pool.await_worktree(goal, name)
        with worker_pool.holding(goal, worktree):
            reset = operations.ResetWorktree(worktree, branch, to_edit=True, merges=task.must_merge)
            start = yield from goal.do(reset)
            task.must_merge = False
            task.conflicts = [*task.conflicts, *start.conflicts]
            if start.conflicts:
                task.feedback += f"\n\n{_RESOLVE.format(', '.join(start.conflicts))}"
            text = f"{name} {'works on it again' if name in task.authors else 'starts work'}"
            yield from goal.note("work", text, task=task.id, seat=name)
            prompt = render_for_task(stage, self.work).strip()
            if len(goal.tasks) > 1:
                prompt += f"\n\nIf this task needs no change, say why, and end with {_NOT_NEEDED}."
            outcome = yield from _turn(goal, name, prompt, self.timeout)
            message = f"{task.planned.title}\n\nGoal {goal.brief.id}, by {name}."
            commit_work = operations.CommitWork(worktree, branch, message, tuple(task.conflicts))
            done = yield from goal.do(commit_work)
            stashes = yield from _salvage(goal, name, task.id)
            if done.doubted and (yield from _is_the_workers_own(goal, task, done)):
                own = yield from goal.do(replace(commit_work, files_from=done.with_the_doubted))
                done = own.model_copy(update={"stranded": done.stranded, "ignored": done.ignored})
        task.notes += [_STASHED.format(name, commit[:12]) for commit in stashes]
        if done.had_anothers_stash and not done.doubted:
            task.notes.append(_ANOTHERS_STASH.format(name))
            text = f"{name} applied a stash entry that is not its own: those changes are left out"
            yield from goal.note("note", text, task=task.id, seat=name)
        task.commit = done.commit
        if done.commit != start.commit:
            task.authors.append(name)
        if done.commit != start.commit or done.ignored:
            yield from _note_the_commit(goal, task, done)
        return outcome, done


def inspect_task(
    stage: Stage, name: str, prompt: str, options: AnswerOptions = FREE_TEXT
) -> Playing[Outcome]:
    """Give a worker a turn in a checkout of the task's branch. Its changes are not committed."""
    goal = goal_of(stage)
    worktree = yield from worker_pool.await_worktree(goal, name)
    with worker_pool.holding(goal, worktree):
        yield from goal.do(operations.ResetWorktree(worktree, goal.brief.branch_of(stage.task_id)))
        outcome = yield from _turn(goal, name, prompt, options=options)
        yield from _salvage(goal, name, stage.task_id)
    return outcome


def _is_the_workers_own(
    goal: ActiveGoal, task: ActiveTask, done: operations.OperationResult
) -> Playing[bool]:
    """Ask the human about lines that are in the worker's files, and in a stash entry too."""
    files = ", ".join(done.doubted)
    summary = (
        f"CSP cannot tell whether {task.worker} wrote lines in {files}, or got them from a stash"
    )
    proposal = _DOUBTED.format(done.commit[:12], done.with_the_doubted[:12])
    decision = yield from goal.escalate(summary, proposal, task.id, "verdict")
    if decision.advice:
        task.notes.append(f"Your user says: {decision.advice}")
    return decision.approves


def _salvage(goal: ActiveGoal, name: str, task_id: str) -> Playing[list[str]]:
    """Save what a turn has left on no branch now, so that a goal which pauses can name it.

    Return the commits that hold the worker's new stashes.
    """
    operation = operations.SalvageWork(goal.brief.worktree(name), goal.brief.branch_of(task_id))
    found = (yield from goal.do(operation)).salvaged
    if found != goal.salvaged:
        goal.salvaged = found
        text = "some work is not on any branch. The result says where it is"
        if not (found.saved or found.unsaved):
            text = "an entry was removed from your stash list. The result has details"
        yield from goal.note("note", text, salvaged=found)
    new = [c for c, seat in found.stashes.items() if seat == name and c not in goal.stashes]
    goal.stashes.update(new)
    return new


def _turn(
    goal: ActiveGoal,
    name: str,
    prompt: str,
    timeout: float | None = None,
    options: AnswerOptions = FREE_TEXT,
) -> Playing[Outcome]:
    yield from goal.do(operations.StartWorker(name))
    (outcome,) = yield [AskSeat(name, prompt, sealed=False, timeout=timeout, options=options)]
    if outcome.text:
        goal.lost_in_a_row.pop(goal.brief.workers[name], None)
    else:
        yield from worker_pool.record_lost_turn(goal, name, outcome.reason)
    return outcome


def _note_the_commit(
    goal: ActiveGoal, task: ActiveTask, done: operations.OperationResult
) -> Playing[None]:
    total = done.text.rpartition("\n")[2].strip() or "no file is changed"
    names = ", ".join(done.ignored)
    ignored = f". Not committed (ignored by git, or generated): {names}" if names else ""
    yield from goal.note("note", total + ignored, task=task.id, changes=done.text)


def _reason_to_retry(
    goal: ActiveGoal, task: ActiveTask, done: operations.OperationResult
) -> RetryTask | None:
    """Return what is wrong with the commit itself, whatever its author says."""
    if done.conflicts:
        files = ", ".join(done.conflicts)
        summary = f"conflict markers are left in {files}"
        return RetryTask(summary, f"There are still conflict markers in: {files}.", summary)
    if done.stranded:
        summary = f"its changes in {', '.join(done.stranded)} cannot be committed"
        return RetryTask(summary, f"{summary}. {_IN_NESTED_REPOSITORY}", summary)
    if done.doubted:
        files = ", ".join(done.doubted)
        summary = f"lines in {files} that are also in a stash entry are left out"
        return RetryTask(
            summary, f"As your user decided, {summary}. Check those files again.", None
        )
    if done.reverted:
        files = ", ".join(done.reverted)
        summary = f"its edits are mixed with another's stashed changes in {files}"
        feedback = f"These files are back as they were before your turn: {files}. Edit them again."
        return RetryTask(summary, f"{_ANOTHERS_STASH.format(task.worker)} {feedback}", summary)
    needs_no_change = len(goal.tasks) > 1 and _NOT_NEEDED in task.said[-200:]
    is_empty = not (done.text or needs_no_change)
    if not (is_empty or done.tree in task.failed_trees):
        return None
    feedback = "Your last turn made no progress: it left the files as they were before."
    earlier = task.feedback.removeprefix(feedback).strip()
    if done.ignored:
        earlier += "\n\nGit ignores these, or tools make them, so they were not committed:\n"
        earlier += bullets(done.ignored)
    summary = f"{task.worker} changed nothing" + ("" if is_empty else " since the check failed")
    return RetryTask(summary, f"{feedback}\n\n{earlier}".strip(), signature="no progress")
