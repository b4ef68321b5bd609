"""The steps that give a goal its tasks."""

from pydantic import Field

from csp.modes.engine.actions import AskSeat
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.format.schema import Name
from csp.modes.format.scope import Scope
from csp.modes.goals import operations, plans
from csp.modes.goals.operations import Propose
from csp.modes.goals.progress import ActiveGoal, ActiveTask, RetryTask
from csp.modes.goals.steps.base import GoalStep, goal_of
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
    """Ask an agent to split the goal into tasks, and ask the human to accept them."""

    kind = "plan"

    plan: Name = Field(description="The role from which the planner is chosen.")
    prompt: str = Field(min_length=1)
    corrections: int = Field(default=2, ge=0, le=10, description="Retries for an invalid plan.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.roles("plan", [self.plan])
        scope.template("prompt", self.prompt)

    def play(self, stage: Stage) -> Playing[None]:
        goal = goal_of(stage)
        if goal.tasks:
            raise CspError("a goal is planned once. A `task` step adds to the plan")
        if progress := goal.brief.progress:
            yield from _resume_after_upgrade(goal, progress)
            return
        yield from goal.do(operations.ReserveGoalId())
        yield from goal.do(operations.VerifyCheck(goal.brief.check))
        plan = yield from self._draft(stage, goal)
        if plan is None:
            yield from goal.note("note", "there is no usable plan, so the goal becomes one task")
            plan = plans.of_one_task(stage.title)
        decision = yield from goal.await_decision(Propose(plans.assigned(plan, goal.brief)))
        goal.tasks = {planned.id: ActiveTask(planned) for planned in (decision.plan or plan).tasks}
        yield from goal.do(operations.CreateBranch())

    def _draft(self, stage: Stage, goal: ActiveGoal) -> Playing[Plan | None]:
        brief = goal.brief
        (whole,) = plans.of_one_task(stage.title).tasks
        left = [seat for seat in stage.seats([self.plan]) if seat in brief.agents]
        while left:
            choice = plans.choose(brief, "planning", whole, left, left)
            planner = choice.seat
            left.remove(planner)
            yield from goal.note("note", f"{planner} plans ({choice.reason})", seat=planner)
            prompt = f"{stage.render(self.prompt).strip()}\n\n{_form(brief)}"
            for corrected in range(self.corrections + 1):
                (outcome,) = yield [AskSeat(planner, prompt, sealed=False)]
                if not (answer := outcome.text):
                    yield from goal.note("note", f"{planner} gives no plan ({outcome.reason})")
                    break
                try:
                    return plans.in_an_answer(answer, brief)
                except Refused as error:
                    yield from goal.note("note", f"that plan cannot be used. {error}")
                    prompt = f"That plan cannot be used. {error} Give all of its JSON again."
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
        goal = goal_of(stage)
        if not goal.tasks:
            raise CspError("a `plan` step must come first")
        planned = PlannedTask(
            id=first_free(plans.ADDED_TASK_PREFIX, goal.tasks),
            title=one_line(stage.render(self.task), 100),
            detail=stage.render(self.detail).strip(),
        )
        (planned,) = plans.assigned(Plan(tasks=[planned]), goal.brief).tasks
        goal.tasks[planned.id] = ActiveTask(planned)
        yield from goal.note("task", planned.title, task=planned.id)


def _resume_after_upgrade(goal: ActiveGoal, progress: GoalProgress) -> Playing[None]:
    """Go on with a plan that another release of CSP made, and perhaps began."""
    decision = yield from goal.await_decision(Propose(progress.plan))
    accepted = {planned.id: planned for planned in (decision.plan or progress.plan).tasks}
    added = [each for each in progress.plan.tasks if each.id.startswith(plans.ADDED_TASK_PREFIX)]
    whole = Plan(tasks=[*accepted.values(), *(each for each in added if each.id not in accepted)])
    for planned in plans.assigned(whole, goal.brief).tasks:
        task = goal.tasks[planned.id] = ActiveTask(planned, is_done=planned.id in progress.merged)
        if authors := progress.authors.get(planned.id):
            task.worker = authors[-1]
            task.authors = [*authors]
            task.must_merge = True
            task.notes.append("CSP was upgraded during this task. Finish it.")
            task.feedback = f"Your user says: {decision.advice}" if decision.advice else ""
    yield from goal.do(operations.CreateBranch())
    for name in goal.brief.workers:  # one may still be in a turn that nobody waits for
        yield from goal.do(operations.StopWorker(name))
    yield from goal.do(operations.RecoverWork())
    for name, (reviewer, said) in progress.unapproved.items():
        task = goal.tasks[name]
        try:
            yield from ask_the_human(goal, task, operations.OperationResult(), {reviewer: said})
        except RetryTask as retry:
            task.is_done = False
            task.feedback = retry.feedback


def _form(brief: GoalInput) -> str:
    strengths = sorted({word for traits in brief.agents.values() for word in traits.strengths})
    keys = ""
    notes = ""
    if brief.check:
        or_a_command = "" if brief.yes else ", or a narrower command"
        keys += ', "check": "goal"'
        notes += _CHECK.format(check=brief.check, or_a_command=or_a_command)
    if strengths:
        keys += ', "needs": []'
        notes += f"\n`needs` can name any of: {', '.join(strengths)}."
    return _FORM.format(most=plans.MAX_TASKS, keys=keys) + notes
