"""The step in which a worker does a task, and the turns that other steps give to workers."""

from pydantic import Field

from csp.modes.engine.actions import AnswerOptions, AskSeat, Outcome
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.format.scope import Scope
from csp.modes.goals import operations, worker_pool
from csp.modes.goals.progress import GoalWork, RetryTask, TaskWork
from csp.modes.goals.steps.base import GoalStep, job_of, project_of, render_for_task
from csp.modes.steps.ask import Seconds
from csp.protocol.text import bullets

_NOT_NEEDED = "NOTHING TO CHANGE"
_STRANDED = (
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
    "Other tasks were merged meanwhile, and a merge of them is now under way in your folder. "
    "Resolve the conflicts in: {}. Keep what both sides meant to do. "
    "A file that is binary, or that one side deleted, has no markers: see `git status`."
)


class WorkStep(GoalStep):
    """Give the task's worker a turn, and commit what it has changed."""

    kind = "work"
    is_of_a_task = True

    work: str = Field(min_length=1, description="The prompt.")
    timeout: Seconds | None = Field(default=None, description="In place of the room's.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.template("work", self.work)

    def play(self, stage: Stage) -> Playing[None]:
        project, job = project_of(stage), job_of(stage)
        while True:
            if job.worker not in worker_pool.usable(project):
                job.worker = (yield from worker_pool.find(project, "coding", job)).seat
            outcome, done = yield from self._have_a_turn(stage, project, job)
            if outcome.text:
                break
            lost, why = job.worker, outcome.reason
            job.notes.append(f"{lost} was cut short: {why}. What it did is committed.")
            screen = project.last_screen(lost)
            yield from project.note(
                "setback", f"{lost} is lost ({why})", task=job.task.id, detail=screen
            )
            job.worker = (yield from worker_pool.find(project, "coding", job)).seat
        job.said, job.tree, job.conflicts = outcome.text, done.tree, done.conflicts
        if setback := _fault_in(project, job, done):
            yield from project.note("setback", setback.summary, task=job.task.id, seat=job.worker)
            raise setback

    def _have_a_turn(
        self, stage: Stage, project: GoalWork, job: TaskWork
    ) -> Playing[tuple[Outcome, operations.OperationResult]]:
        name, branch = job.worker, project.brief.branch_of(job.task.id)
        worktree = yield from worker_pool.await_worktree(project, name)
        with worker_pool.holding(project, worktree):
            entered = yield from project.do(
                operations.ResetWorktree(worktree, branch, True, job.must_merge)
            )
            job.must_merge, job.conflicts = False, [*job.conflicts, *entered.conflicts]
            if entered.conflicts:
                job.feedback += f"\n\n{_RESOLVE.format(', '.join(entered.conflicts))}"
            text = f"{name} {'works on it again' if name in job.authors else 'takes it up'}"
            yield from project.note("work", text, task=job.task.id, seat=name)
            prompt = render_for_task(stage, self.work).strip()
            if len(project.jobs) > 1:
                prompt += f"\n\nIf this task needs no change, say why, and end with {_NOT_NEEDED}."
            outcome = yield from _turn(project, name, prompt, self.timeout)
            message = f"{job.task.title}\n\nGoal {project.brief.id}, by {name}."
            done = yield from project.do(
                operations.CommitWork(worktree, branch, message, tuple(job.conflicts))
            )
            stashes = yield from _salvage(project, name, job.task.id)
            if done.doubted and (yield from _is_the_workers_own(project, job, done)):
                again = operations.CommitWork(
                    worktree, branch, message, tuple(job.conflicts), done.with_the_doubted
                )
                own = yield from project.do(again)
                done = own.model_copy(update={"stranded": done.stranded, "ignored": done.ignored})
        job.notes += [_STASHED.format(name, commit[:12]) for commit in stashes]
        if done.had_anothers_stash and not done.doubted:
            job.notes.append(_ANOTHERS_STASH.format(name))
            text = f"{name} applied a stash entry that is not its own: those changes are left out"
            yield from project.note("note", text, task=job.task.id, seat=name)
        job.commit = done.commit
        if done.commit != entered.commit:
            job.authors.append(name)
        if done.commit != entered.commit or done.ignored:
            yield from _note_the_commit(project, job, done)
        return outcome, done


def look_over(
    stage: Stage, name: str, prompt: str, form: AnswerOptions | None = None
) -> Playing[Outcome]:
    """Give a worker a turn with the task's files before it. Nothing that it changes is taken."""
    project = project_of(stage)
    worktree = yield from worker_pool.await_worktree(project, name)
    with worker_pool.holding(project, worktree):
        yield from project.do(
            operations.ResetWorktree(worktree, project.brief.branch_of(stage.task))
        )
        outcome = yield from _turn(project, name, prompt, form=form)
        yield from _salvage(project, name, stage.task)
    return outcome


def _is_the_workers_own(
    project: GoalWork, job: TaskWork, done: operations.OperationResult
) -> Playing[bool]:
    """Ask the human about lines that are in the worker's files, and in a stash entry too."""
    files = ", ".join(done.doubted)
    summary = (
        f"CSP cannot tell whether {job.worker} wrote lines in {files}, or got them from a stash"
    )
    proposal = _DOUBTED.format(done.commit[:12], done.with_the_doubted[:12])
    word = yield from project.escalate(summary, proposal, job.task.id, "verdict")
    if word.advice:
        job.notes.append(f"Your user says: {word.advice}")
    return word.approves


def _salvage(project: GoalWork, name: str, task: str) -> Playing[list[str]]:
    """Save what a turn has left on no branch now, so that a goal which pauses can name it.

    Return the commits that hold the worker's new stashes.
    """
    chore = operations.SalvageWork(project.brief.worktree(name), project.brief.branch_of(task))
    found = (yield from project.do(chore)).salvaged
    if found != project.salvaged:
        project.salvaged = found
        text = "some of what was written is on no branch: the result says where it is"
        if not (found.saved or found.unsaved):
            text = "an entry has left your stash list: the result says what became of it"
        yield from project.note("note", text, salvaged=found)
    new = [c for c, seat in found.stashes.items() if seat == name and c not in project.stashes]
    project.stashes.update(new)
    return new


def _turn(
    project: GoalWork,
    name: str,
    prompt: str,
    patience: float | None = None,
    form: AnswerOptions | None = None,
) -> Playing[Outcome]:
    yield from project.do(operations.StartWorker(name))
    (outcome,) = yield [
        AskSeat(name, prompt, sealed=False, patience=patience, form=form or AnswerOptions())
    ]
    if outcome.text:
        project.strikes.pop(project.brief.workers[name], None)
    else:
        yield from worker_pool.strike(project, name, outcome.reason)
    return outcome


def _note_the_commit(
    project: GoalWork, job: TaskWork, done: operations.OperationResult
) -> Playing[None]:
    total = done.text.rpartition("\n")[2].strip() or "no file is changed"
    names = ", ".join(done.ignored)
    ignored = f"; left out, as git ignores them or tools make them: {names}" if names else ""
    yield from project.note("note", total + ignored, task=job.task.id, changes=done.text)


def _fault_in(
    project: GoalWork, job: TaskWork, done: operations.OperationResult
) -> RetryTask | None:
    """What can be told from the commit alone, whatever its author says."""
    if done.conflicts:
        files = ", ".join(done.conflicts)
        summary = f"conflict markers are left in {files}"
        return RetryTask(summary, f"There are still conflict markers in: {files}.", summary)
    if done.stranded:
        summary = f"its changes in {', '.join(done.stranded)} cannot be committed"
        return RetryTask(summary, f"{summary}. {_STRANDED}", summary)
    if done.doubted:
        files = ", ".join(done.doubted)
        summary = f"lines in {files} that are also in a stash entry are left out"
        return RetryTask(
            summary, f"At your user's word, {summary}. Look at those files again.", None
        )
    if done.reverted:
        files = ", ".join(done.reverted)
        summary = f"its edits are mixed with another's stashed changes in {files}"
        feedback = f"These files are back as they were before your turn: {files}. Edit them again."
        return RetryTask(summary, f"{_ANOTHERS_STASH.format(job.worker)} {feedback}", summary)
    is_excused = len(project.jobs) > 1 and _NOT_NEEDED in job.said[-200:]
    is_empty = not (done.text or is_excused)
    if not (is_empty or done.tree in job.failed_trees):
        return None
    feedback = "Your last turn made no progress: it left the files as they have been before."
    earlier = job.feedback.removeprefix(feedback).strip()
    if done.ignored:
        earlier += "\n\nGit ignores these, or tools make them, so they were not committed:\n"
        earlier += bullets(done.ignored)
    summary = f"{job.worker} changed nothing" + ("" if is_empty else " since the check failed")
    return RetryTask(summary, f"{feedback}\n\n{earlier}".strip(), symptom="no progress")
