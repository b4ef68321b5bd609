"""What the steps that only a goal can play have in common."""

import shlex
from typing import ClassVar

from csp.modes.engine.actions import RunCommand
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage, Workspace
from csp.modes.engine.results import Output
from csp.modes.format.schema import Mode, Step
from csp.modes.format.scope import Scope, every_step
from csp.modes.goals import checking
from csp.modes.goals.progress import MAX_SHOWN_CHARS, ActiveGoal, ActiveTask
from csp.protocol.errors import CspError
from csp.protocol.text import shorten

TASK_VARIABLES = ["task", "detail", "others", "command", "feedback", "notes", "said"]


class GoalWorkspace(Workspace):
    """A goal's worktrees. Commands run in their sandbox, since they may run a worker's code."""

    has_own_result = True

    def __init__(self, goal: ActiveGoal) -> None:
        self.goal = goal

    def run(self, command: RunCommand) -> Playing[Output]:
        return checking.run_on_goal_branch(self.goal, command)


class GoalStep(Step):
    restriction = "a mode for goals: `csp goal create TEXT`, or `/goal create TEXT` in the chat"
    is_per_task: ClassVar[bool | None] = False  # None: in either place

    def check(self, scope: Scope) -> None:
        if self.is_per_task not in (None, bool(scope.block_variables)):
            where = "among the steps of" if self.is_per_task else "outside"
            scope.problem(self.kind, f"`{self.kind}` belongs {where} `tasks`")


def is_for_goals(mode: Mode) -> bool:
    return any(isinstance(step, GoalStep) for step in every_step(mode.steps))


def goal_of(stage: Stage) -> ActiveGoal:
    if not isinstance(stage.state.workspace, GoalWorkspace):
        raise CspError("this is a step of a goal. Use `csp goal create`")
    return stage.state.workspace.goal


def task_of(stage: Stage) -> ActiveTask:
    return goal_of(stage).tasks[stage.task_id]


def render_for_task(stage: Stage, template: str, **extra: object) -> str:
    goal = goal_of(stage)
    task = task_of(stage)
    others = (other for other in goal.tasks.values() if other is not task)
    check = goal.brief.check_of(task.planned)
    subfolder = goal.brief.checkout.subfolder
    return stage.render(
        template,
        task=task.planned.title,
        detail=task.planned.detail,
        others="\n".join(f"- {o.planned.title}{' (merged)' if o.is_done else ''}" for o in others),
        command=f"cd {shlex.quote(subfolder)} && {check}" if subfolder and check else check,
        feedback=task.feedback,
        notes=shorten("\n\n".join(task.notes), MAX_SHOWN_CHARS),
        said=shorten(task.said, MAX_SHOWN_CHARS),
        **extra,
    )
