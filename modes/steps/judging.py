"""What a vote and a poll share: they judge an earlier step's answers, whose authors are hidden."""

from typing import ClassVar

from pydantic import Field

from csp.modes.engine.execution import Stage
from csp.modes.engine.results import Answers
from csp.modes.format.schema import Mode, Names, Step
from csp.modes.format.scope import AGENTS, Scope, every_step


class JudgingStep(Step):
    by: Names = Field(default=[AGENTS], description="The role whose seats judge.")
    prompt: str

    judges: ClassVar[tuple[type, ...]] = (Answers,)  # what the earlier step may give

    @property
    def subject(self) -> str:
        """The id of the `ask` step."""
        return str(getattr(self, self.kind))

    def check(self, scope: Scope) -> None:
        scope.step(self.kind, self.subject, self.judges, "`ask` step")
        scope.unjudged.discard(self.subject)
        scope.roles("by", self.by)
        scope.template("prompt", self.prompt, ["seat"])

    def answers(self, stage: Stage) -> Answers:
        answers = stage.values[self.subject]
        return answers if isinstance(answers, Answers) else Answers()

    def is_the_last(self, stage: Stage) -> bool:
        return judges_of(self.subject, stage.mode)[-1] is self


def keep_anonymous(stage: Stage, name: str | None, answers: Answers) -> None:
    """Hide the authors of a step's sealed answers, if a later step is to judge them."""
    if judges_of(name, stage.mode):
        answers.hide_authors(sorted(answers, key=lambda _: stage.state.rng.random()))
        if isinstance(earlier := stage.values[name or ""], Answers):
            stage.reveal_authors(earlier)  # no vote can reach it any more
        stage.state.anonymous.append(answers)


def judges_of(name: str | None, mode: Mode) -> list[JudgingStep]:
    steps = every_step(mode.steps)
    return [step for step in steps if isinstance(step, JudgingStep) and step.subject == name]
