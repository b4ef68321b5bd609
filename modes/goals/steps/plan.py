"""The steps that give a goal its tasks."""

from pydantic import Field

from csp.modes.engine.actions import AskSeat
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.format.schema import Name
from csp.modes.format.scope import Scope
from csp.modes.goals import operations, plans
from csp.modes.goals.operations import Propose
from csp.modes.goals.progress import GoalWork, RetryTask, TaskWork
from csp.modes.goals.steps.base import GoalStep, project_of
from csp.modes.goals.steps.review import ask_the_human
from csp.protocol.errors import CspError, Refused
from csp.protocol.goals import GoalInput, GoalProgress, Plan, PlannedTask
from csp.protocol.names import first_free
from csp.protocol.text import one_line

_FORM = """\
End with the plan as JSON, of at most {most} tasks:

{{"tasks": [{{"id": "a-word", "title": "...", "detail": "...", "after": []{keys}}}], "risks": []}}

`after` has the ids of the tasks that must be merged before this one begins."""
_CHECK = """
The goal's check is `{check}`. A task's `check` is "goal" only if that can pass with just this task
and those that it is after. Else it is "none"{or_a_command}. The whole is checked in any case."""


class PlanStep(GoalStep):
    """Have an agent split the goal into tasks, and the human accept them."""

    kind = "plan"

    plan: Name = Field(description="The role from which the planner is chosen.")
    prompt: str = Field(min_length=1)
    corrections: int = Field(default=2, ge=0, le=10, description="Then it goes ahead as one task.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.roles("plan", [self.plan])
        scope.template("prompt", self.prompt)

    def play(self, stage: Stage) -> Playing[None]:
        project = project_of(stage)
        if project.jobs:
            raise CspError("a goal is planned once. A `task` step adds to the plan")
        if progress := project.brief.progress:
            yield from _take_over(project, progress)
            return
        yield from project.do(operations.ReserveGoalId())
        yield from project.do(operations.VerifyCheck(project.brief.check))
        if (plan := (yield from self._draft(stage, project))) is None:
            yield from project.note("note", "no plan could be had, so it goes ahead as one task")
            plan = plans.of_one_task(stage.title)
        word = yield from project.await_word(Propose(plans.assigned(plan, project.brief)))
        project.jobs = {task.id: TaskWork(task) for task in (word.plan or plan).tasks}
        yield from project.do(operations.CreateBranch())

    def _draft(self, stage: Stage, project: GoalWork) -> Playing[Plan | None]:
        brief, (whole,) = project.brief, plans.of_one_task(stage.title).tasks
        left = [seat for seat in stage.seats([self.plan]) if seat in brief.agents]
        while left:
            choice = plans.choose(brief, "planning", whole, left, left)
            left.remove(planner := choice.seat)
            yield from project.note("note", f"{planner} plans ({choice.reason})", seat=planner)
            prompt = f"{stage.render(self.prompt).strip()}\n\n{_form(brief)}"
            for corrected in range(self.corrections + 1):
                (outcome,) = yield [AskSeat(planner, prompt, sealed=False)]
                if not (answer := outcome.text):
                    yield from project.note("note", f"{planner} gives no plan ({outcome.reason})")
                    break
                try:
                    return plans.in_an_answer(answer, brief)
                except Refused as fault:
                    yield from project.note("note", f"that plan cannot be used. {fault}")
                    prompt = f"That plan cannot be used. {fault} Give all of its JSON again."
                if corrected == self.corrections:
                    return None
        return None


class TaskStep(GoalStep):
    """Add a task to the plan, for the next `tasks` step."""

    kind = "task"

    task: str = Field(min_length=1, description="Its title.")
    detail: str = ""

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.template("task", self.task)
        scope.template("detail", self.detail)

    def play(self, stage: Stage) -> Playing[None]:
        project = project_of(stage)
        if not project.jobs:
            raise CspError("a `plan` step must come first")
        task = PlannedTask(
            id=first_free(plans.MENDING, project.jobs),
            title=one_line(stage.render(self.task), 100),
            detail=stage.render(self.detail).strip(),
        )
        (task,) = plans.assigned(Plan(tasks=[task]), project.brief).tasks
        project.jobs[task.id] = TaskWork(task)
        yield from project.note("task", task.title, task=task.id)


def _take_over(project: GoalWork, progress: GoalProgress) -> Playing[None]:
    """Go on with the plan that another release of CSP has had made, and perhaps begun."""
    word = yield from project.await_word(Propose(progress.plan))
    accepted = {task.id: task for task in (word.plan or progress.plan).tasks}
    added = [task for task in progress.plan.tasks if task.id.startswith(plans.MENDING)]
    whole = Plan(tasks=[*accepted.values(), *(task for task in added if task.id not in accepted)])
    for task in plans.assigned(whole, project.brief).tasks:
        job = project.jobs[task.id] = TaskWork(task, is_done=task.id in progress.merged)
        if authors := progress.authors.get(task.id):
            job.worker, job.authors, job.must_merge = authors[-1], [*authors], True
            job.notes.append("CSP was upgraded while this task was under way. Finish it.")
            job.feedback = f"Your user says: {word.advice}" if word.advice else ""
    yield from project.do(operations.CreateBranch())
    for name in project.brief.workers:  # one may still be in a turn that nobody waits for
        yield from project.do(operations.StopWorker(name))
    yield from project.do(operations.RecoverWork())
    for name, (reviewer, said) in progress.unapproved.items():
        job = project.jobs[name]
        try:
            yield from ask_the_human(project, job, operations.OperationResult(), {reviewer: said})
        except RetryTask as setback:
            job.is_done, job.feedback = False, setback.feedback


def _form(brief: GoalInput) -> str:
    strengths = sorted({word for traits in brief.agents.values() for word in traits.strengths})
    keys = notes = ""
    if brief.check:
        or_a_command = "" if brief.yes else ", or a narrower command"
        keys += ', "check": "goal"'
        notes += _CHECK.format(check=brief.check, or_a_command=or_a_command)
    if strengths:
        keys += ', "needs": []'
        notes += f"\n`needs` can name any of: {', '.join(strengths)}."
    return _FORM.format(most=plans.MAX_TASKS, keys=keys) + notes
