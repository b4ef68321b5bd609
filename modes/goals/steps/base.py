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
from csp.modes.goals.progress import MAX_SHOWN_CHARS, GoalWork, TaskWork
from csp.protocol.errors import CspError
from csp.protocol.text import shorten

OF_A_TASK = ["task", "detail", "others", "command", "feedback", "notes", "said"]


class GoalWorkspace(Workspace):
    """A goal's worktrees. Commands run in their sandbox, since they may run a worker's code."""

    has_own_result = True

    def __init__(self, work: GoalWork) -> None:
        self.work = work

    def run(self, command: RunCommand) -> Playing[Output]:
        return checking.run_on_the_whole(self.work, command)


class GoalStep(Step):
    restriction = "a mode for goals: `csp goal create TEXT`, or `/goal create TEXT`"
    is_of_a_task: ClassVar[bool | None] = False  # None: in either place

    def check(self, scope: Scope) -> None:
        if self.is_of_a_task not in (None, bool(scope.of_a_task)):
            where = "among the steps of" if self.is_of_a_task else "outside"
            scope.problem(self.kind, f"`{self.kind}` belongs {where} `tasks`")


def is_for_goals(mode: Mode) -> bool:
    return any(isinstance(step, GoalStep) for step in every_step(mode.steps))


def project_of(stage: Stage) -> GoalWork:
    if not isinstance(stage.table.workspace, GoalWorkspace):
        raise CspError("this is a step of a goal. `csp goal create` makes one")
    return stage.table.workspace.work


def job_of(stage: Stage) -> TaskWork:
    return project_of(stage).jobs[stage.task]


def render_for_task(stage: Stage, template: str, **extra: object) -> str:
    project, job = project_of(stage), job_of(stage)
    others = (other for other in project.jobs.values() if other is not job)
    check, subfolder = project.brief.check_of(job.task), project.brief.checkout.subfolder
    return stage.render(
        template,
        task=job.task.title,
        detail=job.task.detail,
        others="\n".join(f"- {o.task.title}{' (merged)' if o.is_done else ''}" for o in others),
        command=f"cd {shlex.quote(subfolder)} && {check}" if subfolder and check else check,
        feedback=job.feedback,
        notes=shorten("\n\n".join(job.notes), MAX_SHOWN_CHARS),
        said=shorten(job.said, MAX_SHOWN_CHARS),
        **extra,
    )
