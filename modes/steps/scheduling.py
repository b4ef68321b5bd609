"""The steps that start a goal's workers, and see each task through, side by side."""

from typing import Literal

from pydantic import Field

from csp.modes import templates
from csp.modes.engine import Stage
from csp.modes.goals import chores, crew
from csp.modes.goals.project import Job, Project, Setback
from csp.modes.schema import Scalar, Steps
from csp.modes.scope import Scope
from csp.modes.steps.goal import OF_A_TASK, GoalStep, job_of, project_of, render_for_task
from csp.modes.steps.working import look_over
from csp.modes.strands import Fork, Playing, Until
from csp.protocol.errors import CspError
from csp.protocol.goals import worker
from csp.protocol.text import count

_ANOTHER_WAY = "That has now happened twice. Find the cause first, and then take another way."
_NO_ADVICE = "Look at the check's output in the timeline, and resume with a hint, or cancel."


class WorkersStep(GoalStep):
    """Prepare the worktrees and start the workers now, so that their dialogs come at once."""

    kind = "workers"

    workers: Literal["needed", "all"] = Field(description="The plan's and its reviewers, or all.")

    def play(self, stage: Stage) -> Playing[None]:
        project = project_of(stage)
        _deal_out(project)
        needed = [job.worker for job in project.jobs.values()]
        for job in project.jobs.values():
            if len(set(needed)) < 2 and (choice := crew.pick(project, "review", job, needed)):
                needed.append(choice.seat)
        names = crew.usable(project) if self.workers == "all" else dict.fromkeys(needed)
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

    def _see_through(self, stage: Stage) -> Playing[None]:
        project, job = project_of(stage), job_of(stage)
        most = int(stage.render(templates.as_template(self.attempts.lower().lstrip("0") or "1")))
        yield Until(lambda: all(project.jobs[name].is_done for name in job.task.after))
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
                yield from self._ask_the_human(stage, setback, len(failures))
                failures.clear()
            elif is_repeated and (choice := crew.pick(project, "coding", job, [job.worker])):
                text = f"the same failure twice, so {choice.seat} takes over ({choice.reason})"
                yield from project.note("setback", text, task=job.task.id, detail=_ANOTHER_WAY)
                job.worker, job.feedback = choice.seat, f"{job.feedback}\n\n{_ANOTHER_WAY}"
        job.is_done = True

    def _ask_the_human(self, stage: Stage, setback: Setback, attempts: int) -> Playing[None]:
        project, job = project_of(stage), job_of(stage)
        proposal = ""
        if self.advice and (choice := crew.pick(project, "review", job, [job.worker])):
            prompt = render_for_task(stage, self.advice)
            proposal = (yield from look_over(stage, choice.seat, prompt)).text or ""
        reason = f"{count(attempts, 'attempt')} failed. In the last, {setback.summary}"
        advice = yield from project.escalate(reason, proposal or _NO_ADVICE, job.task.id, True)
        job.failed_trees.clear()  # the human may have mended what the check needs
        if advice or proposal:
            whose = "Your user says" if advice else "Another agent proposes"
            job.feedback += f"\n\n{whose}: {advice or proposal}"


def _attempt(stage: Stage, steps: Steps) -> Playing[Setback | None]:
    try:
        yield from stage.play(steps)
    except Setback as setback:
        return setback
    return None


def _deal_out(project: Project) -> None:
    """An agent that is alone shares its tasks with its twin."""
    brief = project.brief
    new: list[Job] = [job for job in project.jobs.values() if not job.worker]
    for number, job in enumerate(new):
        job.worker = worker(job.task.seat, brief.crew, number % 2 * (len(brief.agents) == 1))


def _start(project: Project, name: str) -> Playing[None]:
    with crew.holding(project, (yield from crew.await_worktree(project, name))):
        yield from project.do(chores.Seat(name))
