"""The steps that start a goal's workers, and play each task's steps concurrently."""

from typing import Literal

from pydantic import Field

from csp.modes.engine.actions import EndOfRun
from csp.modes.engine.coroutines import Fork, Playing, Until
from csp.modes.engine.execution import Stage
from csp.modes.format import templates
from csp.modes.format.schema import Scalar, Steps
from csp.modes.format.scope import Scope
from csp.modes.goals import operations, worker_pool
from csp.modes.goals.progress import ActiveGoal, ActiveTask, RetryTask
from csp.modes.goals.steps.base import TASK_VARIABLES, GoalStep, goal_of, render_for_task, task_of
from csp.modes.goals.steps.work import inspect_task
from csp.protocol.errors import CspError
from csp.protocol.goals import worker
from csp.protocol.text import count

_MAX_PAUSES = 3  # for one task. Then the goal has failed
_ANOTHER_WAY = "That has now happened twice. Find the cause first, and then try another approach."
_NO_ADVICE = "Look at the check's output in the timeline, and resume with a hint, or cancel."


class WorkersStep(GoalStep):
    """Prepare the worktrees and start the workers now, so that their dialogs come at once."""

    kind = "workers"

    workers: Literal["needed", "all"] = Field(description="Which workers to start now.")

    def play(self, stage: Stage) -> Playing[None]:
        goal = goal_of(stage)
        _assign_workers(goal)
        tasks = [task for task in goal.tasks.values() if not task.is_done]
        needed = [task.worker for task in tasks]
        for task in tasks:
            if len(set(needed)) < 2 and (choice := worker_pool.pick(goal, "review", task, needed)):
                needed.append(choice.seat)
        names = worker_pool.usable(goal) if self.workers == "all" else dict.fromkeys(needed)
        yield Fork([_start(goal, name) for name in names])


class TasksStep(GoalStep):
    """Run steps for each task, once its dependencies are done. A failure repeats the steps."""

    kind = "tasks"

    tasks: Steps = Field(min_length=1)
    attempts: Scalar = Field(default="4", description="Attempts before the human is asked.")
    advice: str = Field(default="", description="The prompt for advice on a stuck task.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if not (self.attempts.isdecimal() or scope.is_number_param(self.attempts.lower())):
            scope.problem("attempts", "write a number, or the name of a number parameter")
        scope.block_variables = TASK_VARIABLES
        scope.block("tasks", self.tasks)
        scope.template("advice", self.advice)
        scope.block_variables = []

    def play(self, stage: Stage) -> Playing[None]:
        goal = goal_of(stage)
        if not goal.tasks:
            raise CspError("a `plan` step must come first")
        _assign_workers(goal)
        left = [name for name, task in goal.tasks.items() if not task.is_done]
        yield Fork([self._play_task(stage.for_task(name)) for name in left])
        if failures := [f"task {name}: {j.failure}" for name, j in goal.tasks.items() if j.failure]:
            raise EndOfRun("failed", reason="; ".join(failures))

    def _play_task(self, stage: Stage) -> Playing[None]:
        goal = goal_of(stage)
        task = task_of(stage)
        most = int(stage.render(templates.as_template(self.attempts.lower().lstrip("0") or "1")))
        before = [goal.tasks[name] for name in task.planned.after]
        yield Until(lambda: all(other.is_done or other.failure for other in before))
        if missing := [other.id for other in before if other.failure]:
            task.failure = f"it needs {', '.join(missing)}"
            return
        pauses_left = _MAX_PAUSES
        failures: list[tuple[str, str]] = []  # by whom, and how
        while retry := (yield from _attempt(stage, self.tasks)):
            task.feedback = retry.feedback
            task.must_merge = True  # what it lacks may have come from another task meanwhile
            task.notes.append(f"{task.worker} said: {task.said}\nThen {retry.summary}.")
            if retry.signature is None:
                continue
            failure = (task.worker, retry.signature)
            is_repeated = failure in failures[-1:]
            failures.append(failure)
            if len(failures) >= most:
                reason = _stuck_reason(task, retry, len(failures))
                if not pauses_left:
                    task.failure = reason
                    yield from goal.note("stuck", f"given up: {reason}", task=task.id)
                    return
                was_helped = yield from self._ask_the_human(stage, reason)
                pauses_left = pauses_left - 1 if was_helped else 0
                failures.clear()
            elif is_repeated and (choice := worker_pool.pick(goal, "coding", task, [task.worker])):
                text = f"the same failure twice, so {choice.seat} takes over ({choice.reason})"
                yield from goal.note("setback", text, task=task.id, detail=_ANOTHER_WAY)
                task.worker = choice.seat
                task.feedback = f"{task.feedback}\n\n{_ANOTHER_WAY}"
        task.is_done = True

    def _ask_the_human(self, stage: Stage, reason: str) -> Playing[bool]:
        """Return whether they have given advice, or changed a command."""
        goal = goal_of(stage)
        task = task_of(stage)
        proposal = ""
        if self.advice and (choice := worker_pool.pick(goal, "review", task, [task.worker])):
            prompt = render_for_task(stage, self.advice)
            proposal = (yield from inspect_task(stage, choice.seat, prompt)).text or ""
        commands = goal.brief.check, goal.brief.setup
        decision = yield from goal.escalate(reason, proposal or _NO_ADVICE, task.id, "advice")
        advice = decision.advice
        task.failed_trees.clear()  # the human may have fixed what the check needs
        if advice or proposal:
            whose = "Your user says" if advice else "Another agent proposes"
            task.feedback += f"\n\n{whose}: {advice or proposal}"
        return bool(advice) or commands != (decision.check, decision.setup)


def _stuck_reason(task: ActiveTask, retry: RetryTask, attempts: int) -> str:
    reason = f"{count(attempts, 'attempt')} failed. In the last, "
    if task.failed_check.startswith(retry.summary):
        return reason + task.failed_check
    return reason + ". Before that, ".join(filter(None, [retry.summary, task.failed_check]))


def _attempt(stage: Stage, steps: Steps) -> Playing[RetryTask | None]:
    try:
        yield from stage.play(steps)
    except RetryTask as retry:
        return retry
    return None


def _assign_workers(goal: ActiveGoal) -> None:
    """Give each new task a worker. A single agent's tasks alternate between its two workers."""
    brief = goal.brief
    new: list[ActiveTask] = [task for task in goal.tasks.values() if not task.worker]
    for number, task in enumerate(new):
        twin = number % 2 if len(brief.agents) == 1 else 0
        task.worker = worker(task.planned.seat, brief.crew, twin)


def _start(goal: ActiveGoal, name: str) -> Playing[None]:
    with worker_pool.holding(goal, (yield from worker_pool.await_worktree(goal, name))):
        yield from goal.do(operations.StartWorker(name))
