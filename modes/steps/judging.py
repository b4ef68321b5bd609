"""What a vote and a poll share: they judge an earlier step's answers, whose authors are hidden."""

from pydantic import Field

from csp.modes.engine import Stage
from csp.modes.results import Answers
from csp.modes.schema import Mode, Names, Step
from csp.modes.scope import AGENTS, Scope, every_step


class JudgingStep(Step):
    by: Names = Field(default=[AGENTS], description="The role whose seats judge.")
    prompt: str

    @property
    def subject(self) -> str:
        """The id of the `ask` step."""
        return str(getattr(self, self.kind))

    def check(self, scope: Scope) -> None:
        scope.step(self.kind, self.subject, Answers, "`ask` step")
        scope.unjudged.discard(self.subject)
        scope.roles("by", self.by)
        scope.template("prompt", self.prompt, ["seat"])

    def answers(self, stage: Stage) -> Answers:
        answers = stage.values[self.subject]
        return answers if isinstance(answers, Answers) else Answers()

    def is_the_last(self, stage: Stage) -> bool:
        return judges_of(self.subject, stage.mode)[-1] is self


def judges_of(name: str | None, mode: Mode) -> list[JudgingStep]:
    steps = every_step(mode.steps)
    return [step for step in steps if isinstance(step, JudgingStep) and step.subject == name]
