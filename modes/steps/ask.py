"""Steps that give a turn to agents, or to the human."""

from typing import Self

from pydantic import Field, model_validator

from csp.modes.answers import decisions, votes
from csp.modes.engine.actions import AnswerOptions, EndOfRun
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.engine.results import Answer, Answers, Verdict
from csp.modes.format.schema import Names, Seconds, Step, Words
from csp.modes.format.scope import IN_A_PROMPT, Scope
from csp.modes.steps.judging import judges_of, keep_anonymous
from csp.protocol.errors import CspError
from csp.protocol.names import HUMAN


class AskStep(Step):
    """Give each seat of a role a turn."""

    kind = "ask"
    gives = Answers

    ask: Names = Field(description="A role, or several.")
    prompt: str = Field(min_length=1)
    together: bool = Field(default=False, description="Ask all seats at once, not in turn.")
    sealed: bool = Field(default=False, description="Ask all at once, and hide their answers.")
    first: bool = Field(default=False, description="Stop at the first seat that answers.")
    decide: Words = Field(default=[], description="Each answer must choose one of these words.")
    optional: bool = Field(default=False, description="Continue even if nobody answers.")
    timeout: Seconds | None = Field(default=None, description="Default: the room's timeout.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.first and (self.together or self.sealed):
            raise ValueError("`first` asks in turn, so it cannot be `together` or `sealed`")
        if self.decide and (len(self.decide) < 2 or not all(map(str.strip, self.decide))):
            raise ValueError("`decide` needs two words or more, such as [accept, revise]")
        return self

    def check(self, scope: Scope) -> None:
        scope.roles("ask", self.ask)
        scope.template("prompt", self.prompt, IN_A_PROMPT)
        if self.sealed and judges_of(self.id, scope.mode):
            scope.unjudged.add(self.id or "")
        elif scope.unjudged and not self.sealed:
            scope.problem(
                "ask",
                f"nobody would hear this step, since `{min(scope.unjudged)}` is sealed until its "
                "vote. Add `sealed: true` here, or move this after the vote",
            )

    def play(self, stage: Stage) -> Playing[Answers]:
        seats = stage.seats(self.ask)
        result = Answers()
        for group in [seats] if self.together or self.sealed else [[seat] for seat in seats]:
            prompts = {
                seat: stage.render(self.prompt, seat=seat, position=seats.index(seat) + 1)
                for seat in group
            }
            result.answers += yield from self._ask_seats(stage, prompts)
            if result and self.first:
                break
        if not (result or self.optional):
            raise CspError("nobody answered" if seats else f"no seat has the role {self.ask[0]}")
        result.set_passed_over([] if self.first else seats)
        if self.sealed:
            keep_anonymous(stage, self.id, result)
        return result

    def _ask_seats(self, stage: Stage, prompts: dict[str, str]) -> Playing[list[Answer]]:
        if not self.decide:
            texts = yield from stage.ask(prompts, self.sealed, self.timeout)
            return [Answer(seat, text) for seat, text in texts.items()]
        request = decisions.request(self.decide)
        first: dict[str, str] = {}

        def read(seat: str, text: str, last_part: str) -> str | None:
            earlier = first.get(seat, "")
            first[seat] = text
            return decisions.decision_in(text, self.decide, earlier, last_part)

        found = yield from stage.ask_and_read(
            {seat: f"{prompt.rstrip()}\n\n{request}" for seat, prompt in prompts.items()},
            read,
            lambda _: decisions.reminder(self.decide),
            self.sealed,
            self.timeout,
            AnswerOptions(decisions=tuple(self.decide)),
        )
        return [Answer(seat, text, word or "") for seat, (text, word) in found.items()]


class ApproveStep(Step):
    """Wait for the human's yes or no."""

    kind = "approve"
    gives = Verdict

    approve: str = Field(min_length=1, description="What the human is asked.")
    optional: bool = Field(default=False, description="Continue even without a yes.")

    def check(self, scope: Scope) -> None:
        scope.template("approve", self.approve)

    def play(self, stage: Stage) -> Playing[Verdict]:
        question = stage.render(self.approve).rstrip()
        found = yield from stage.ask_and_read(
            {HUMAN: f"{question}\n\nAnswer yes or no."},
            lambda _seat, text, _last_part: votes.approval_in(text),
            lambda _: "Answer with just yes, or with no.",
            options=AnswerOptions(approval=question.strip() or "Continue?"),
        )
        text, is_approved = found.get(HUMAN, ("", None))
        if not (is_approved or self.optional):
            raise EndOfRun("rejected", stage.conclude(None), "the human did not approve")
        return Verdict(bool(is_approved), "complete" if is_approved else "rejected", text)
