"""The steps that start a goal's workers, and see each task through, side by side."""

from typing import Literal

from pydantic import Field

from csp.modes.engine.actions import EndOfRun
from csp.modes.engine.coroutines import Fork, Playing, Until
from csp.modes.engine.execution import Stage
from csp.modes.format import templates
from csp.modes.format.schema import Scalar, Steps
from csp.modes.format.scope import Scope
from csp.modes.goals import operations, worker_pool
from csp.modes.goals.progress import GoalWork, RetryTask, TaskWork
from csp.modes.goals.steps.base import OF_A_TASK, GoalStep, job_of, project_of, render_for_task
from csp.modes.goals.steps.work import look_over
from csp.protocol.errors import CspError
from csp.protocol.goals import worker
from csp.protocol.text import count

_MAX_PAUSES = 3  # for one task. Then the goal has failed
_ANOTHER_WAY = "That has now happened twice. Find the cause first, and then take another way."
_NO_ADVICE = "Look at the check's output in the timeline, and resume with a hint, or cancel."


class WorkersStep(GoalStep):
    """Prepare the worktrees and start the workers now, so that their dialogs come at once."""

    kind = "workers"

    workers: Literal["needed", "all"] = Field(description="The plan's and its reviewers, or all.")

    def play(self, stage: Stage) -> Playing[None]:
        project = project_of(stage)
        _deal_out(project)
        jobs = [job for job in project.jobs.values() if not job.is_done]
        needed = [job.worker for job in jobs]
        for job in jobs:
            if len(set(needed)) < 2 and (
                choice := worker_pool.pick(project, "review", job, needed)
            ):
                needed.append(choice.seat)
        names = worker_pool.usable(project) if self.workers == "all" else dict.fromkeys(needed)
        yield Fork([_start(project, name) for name in names])


class TasksStep(GoalStep):
    """Play steps for each task, once those that it is after are done. A setback repeats them."""

    kind = "tasks"

    tasks: Steps = Field(min_length=1)
    attempts: Scalar = Field(default="4", description="Until the human is asked.")
    advice: str = Field(default="", description="Asks another seat for the correction to propose.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if not (self.attempts.isdecimal() or scope.is_number_param(self.attempts.lower())):
            scope.problem("attempts", "write a number, or the name of a parameter that is one")
        scope.of_a_task = OF_A_TASK
        scope.block("tasks", self.tasks)
        scope.template("advice", self.advice)
        scope.of_a_task = []

    def play(self, stage: Stage) -> Playing[None]:
        project = project_of(stage)
        if not project.jobs:
            raise CspError("a `plan` step must come first")
        _deal_out(project)
        left = [name for name, job in project.jobs.items() if not job.is_done]
        yield Fork([self._see_through(stage.for_task(name)) for name in left])
        if failures := [
            f"task {name}: {j.failure}" for name, j in project.jobs.items() if j.failure
        ]:
            raise EndOfRun("failed", reason="; ".join(failures))

    def _see_through(self, stage: Stage) -> Playing[None]:
        project, job = project_of(stage), job_of(stage)
        most = int(stage.render(templates.as_template(self.attempts.lower().lstrip("0") or "1")))
        before = [project.jobs[name] for name in job.task.after]
        yield Until(lambda: all(other.is_done or other.failure for other in before))
        if missing := [other.task.id for other in before if other.failure]:
            job.failure = f"it needs {', '.join(missing)}"
            return
        pauses_left = _MAX_PAUSES
        failures: list[tuple[str, str]] = []  # by whom, and how
        while setback := (yield from _attempt(stage, self.tasks)):
            job.feedback = setback.feedback
            job.must_merge = True  # what it lacks may have come from another task meanwhile
            job.notes.append(f"{job.worker} said: {job.said}\nThen {setback.summary}.")
            if setback.symptom is None:
                continue
            is_repeated = (failure := (job.worker, setback.symptom)) in failures[-1:]
            failures.append(failure)
            if len(failures) >= most:
                reason = _why_it_is_stuck(job, setback, len(failures))
                if not pauses_left:
                    job.failure = reason
                    yield from project.note("stuck", f"given up: {reason}", task=job.task.id)
                    return
                was_helped = yield from self._ask_the_human(stage, reason)
                pauses_left = pauses_left - 1 if was_helped else 0
                failures.clear()
            elif is_repeated and (choice := worker_pool.pick(project, "coding", job, [job.worker])):
                text = f"the same failure twice, so {choice.seat} takes over ({choice.reason})"
                yield from project.note("setback", text, task=job.task.id, detail=_ANOTHER_WAY)
                job.worker, job.feedback = choice.seat, f"{job.feedback}\n\n{_ANOTHER_WAY}"
        job.is_done = True

    def _ask_the_human(self, stage: Stage, reason: str) -> Playing[bool]:
        """Return whether they have given advice, or changed a command."""
        project, job = project_of(stage), job_of(stage)
        proposal = ""
        if self.advice and (choice := worker_pool.pick(project, "review", job, [job.worker])):
            prompt = render_for_task(stage, self.advice)
            proposal = (yield from look_over(stage, choice.seat, prompt)).text or ""
        commands = project.brief.check, project.brief.setup
        word = yield from project.escalate(reason, proposal or _NO_ADVICE, job.task.id, "advice")
        advice = word.advice
        job.failed_trees.clear()  # the human may have mended what the check needs
        if advice or proposal:
            whose = "Your user says" if advice else "Another agent proposes"
            job.feedback += f"\n\n{whose}: {advice or proposal}"
        return bool(advice) or commands != (word.check, word.setup)


def _why_it_is_stuck(job: TaskWork, setback: RetryTask, attempts: int) -> str:
    reason = f"{count(attempts, 'attempt')} failed. In the last, "
    if job.failed_check.startswith(setback.summary):
        return reason + job.failed_check
    return reason + ". Before that, ".join(filter(None, [setback.summary, job.failed_check]))


def _attempt(stage: Stage, steps: Steps) -> Playing[RetryTask | None]:
    try:
        yield from stage.play(steps)
    except RetryTask as setback:
        return setback
    return None


def _deal_out(project: GoalWork) -> None:
    """An agent that is alone shares its tasks with its twin."""
    brief = project.brief
    new: list[TaskWork] = [job for job in project.jobs.values() if not job.worker]
    for number, job in enumerate(new):
        job.worker = worker(job.task.seat, brief.crew, number % 2 * (len(brief.agents) == 1))


def _start(project: GoalWork, name: str) -> Playing[None]:
    with worker_pool.holding(project, (yield from worker_pool.await_worktree(project, name))):
        yield from project.do(operations.StartWorker(name))
