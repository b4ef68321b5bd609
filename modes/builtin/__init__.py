"""The built-in modes, which are the YAML files here, and the built-in kinds of step."""

from csp.modes.format.schema import Step
from csp.modes.goals.steps.check_and_merge import CheckStep, MergeStep
from csp.modes.goals.steps.plan import PlanStep, TaskStep
from csp.modes.goals.steps.review import ReviewStep
from csp.modes.goals.steps.schedule import TasksStep, WorkersStep
from csp.modes.goals.steps.work import WorkStep
from csp.modes.steps.ask import ApproveStep, AskStep
from csp.modes.steps.examine import ChangesStep, ExamineStep
from csp.modes.steps.flow import CallStep, EndStep, IfStep, RepeatStep
from csp.modes.steps.poll import PollStep
from csp.modes.steps.run import RunStep, ToolStep
from csp.modes.steps.vote import VoteStep

STEP_KINDS: dict[str, type[Step]] = {
    step.kind: step
    for step in (
        AskStep,
        VoteStep,
        PollStep,
        RunStep,
        ToolStep,
        ApproveStep,
        ChangesStep,
        ExamineStep,
        CallStep,
        IfStep,
        RepeatStep,
        EndStep,
        PlanStep,
        TaskStep,
        WorkersStep,
        TasksStep,
        WorkStep,
        CheckStep,
        ReviewStep,
        MergeStep,
    )
}
