"""Steps that decide which steps come next."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, model_validator

from csp.modes.engine import roles
from csp.modes.engine.actions import EndOfRun
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.engine.results import Verdict
from csp.modes.format import templates
from csp.modes.format.schema import Names, Scalar, Step, Steps
from csp.modes.format.scope import AGENTS, ORCHESTRATOR, Scope
from csp.protocol.errors import CspError

MAX_ROUNDS = 100


class IfStep(Step):
    """Run `then` if the condition is true, and `else` if it is not."""

    kind = "if"

    condition: Scalar = Field(alias="if", description="An expression, such as `not tests.passed`.")
    then: Steps = Field(min_length=1)
    otherwise: Steps = Field(default=[], alias="else")

    def check(self, scope: Scope) -> None:
        if scope.expression("if", self.condition) == set():
            scope.problem("if", "it has no variable, so one branch never runs. Is it in quotes?")
        had_ended = scope.has_ended
        endings = []
        for key, steps in (("then", self.then), ("else", self.otherwise)):
            scope.has_ended = had_ended
            scope.block(key, steps)
            endings.append(scope.has_ended)
        scope.has_ended = all(endings)

    def play(self, stage: Stage) -> Playing[None]:
        is_true = templates.is_true(self.condition, stage.values)
        yield from stage.play(self.then if is_true else self.otherwise)


class RepeatStep(Step):
    """Repeat steps, up to a limit."""

    kind = "repeat"

    repeat: Scalar | None = Field(description="The last round: a number, or a parameter.")
    start: int = Field(default=1, ge=1, alias="from", description="The first round.")
    steps: Steps = Field(min_length=1)
    until: Scalar | None = Field(default=None, description="Stop after a round if this is true.")

    @model_validator(mode="before")
    @classmethod
    def _check_is_no_block(cls, data: dict[str, object]) -> dict[str, object]:
        if isinstance(data["repeat"], list | dict):
            raise ValueError("this loop has no limit. Write `repeat: 3`, with `steps` beside it")
        return data

    def check(self, scope: Scope) -> None:
        bound = self._bound()
        is_number = re.fullmatch("[0-9]{1,3}", bound) and int(bound) <= MAX_ROUNDS
        if not (is_number or scope.is_number_param(bound)):
            scope.problem(
                "repeat",
                f"this loop has no limit. Write a number up to {MAX_ROUNDS}, or the name of a "
                "number parameter",
            )
        elif is_number and int(bound) < self.start:
            scope.problem("repeat", "it has no rounds, so its steps are unreachable")
        had_ended = scope.has_ended
        scope.declare_ahead(self.steps)
        scope.block("steps", self.steps)
        scope.has_ended = scope.has_ended if is_number else had_ended
        if self.until is not None:
            scope.expression("until", self.until)

    def play(self, stage: Stage) -> Playing[None]:
        last = int(stage.render(templates.as_template(self._bound().lstrip("0"))))
        if last > MAX_ROUNDS:
            raise CspError(f"a loop can have {MAX_ROUNDS} rounds at most")
        is_nested = stage.is_in_a_loop
        outer_round = stage.state.round
        stage.is_in_a_loop = True
        for number in range(self.start, last + 1):
            stage.values["round"] = stage.state.round = number
            stage.state.after_rounds = False
            yield from stage.play(self.steps)
            if self.until is not None and templates.is_true(self.until, stage.values):
                break
        stage.is_in_a_loop = is_nested
        stage.state.after_rounds = not is_nested
        if is_nested:  # else the last round stays, for what sums it up
            stage.values["round"] = stage.state.round = outer_round

    def _bound(self) -> str:
        return (self.repeat or "").strip("{} ").lower()


class CallStep(Step):
    """Run another mode."""

    kind = "call"
    gives = Verdict

    call: Annotated[str, BeforeValidator(lambda name: str(name).lower())]
    topic: str | None = Field(default=None, description="Default: this run's.")
    agents: Names = Field(default=[AGENTS], description="The role whose seats take part.")
    options: dict[str, Scalar] = Field(default={}, alias="with", description="Its parameters.")
    optional: bool = Field(default=False, description="Continue even if the human rejected it.")

    def check(self, scope: Scope) -> None:
        scope.call("call", self.call, self.options)
        scope.roles("agents", self.agents)
        scope.template("topic", self.topic or "")
        for key, value in self.options.items():
            scope.template(("with", key), value)

    def play(self, stage: Stage) -> Playing[Verdict]:
        state = stage.state
        everyone = stage.seats(stage.roles)
        orchestrator = next(iter(stage.roles[ORCHESTRATOR]), None)
        available = roles.AvailableSeats(everyone, orchestrator, {}, is_attended=False)
        options = {key: stage.render(value) for key, value in self.options.items()}
        options[AGENTS] = ",".join(stage.seats(self.agents))
        assignment = roles.assign(self.call, state.modes[self.call], options, available)
        about = (
            (stage.title, stage.context) if self.topic is None else (stage.render(self.topic), "")
        )
        outer_round = state.round
        was_after_rounds = state.after_rounds
        ending = yield from Stage(state, self.call, *about, *assignment).play_mode()
        state.round = outer_round
        state.after_rounds = was_after_rounds
        if ending.status == "rejected" and not self.optional:
            raise ending
        if ending.status == "failed":
            raise CspError(f"{self.call} failed: {ending.reason}")
        return Verdict(ending.status == "complete", ending.status, ending.result)


class EndStep(Step):
    """End the mode here."""

    kind = "end"

    end: Annotated[
        Literal["complete", "no_consensus", "rejected", "failed"],
        BeforeValidator(lambda word: re.sub("[ -]", "_", str(word).lower())),
    ]
    result: str | None = Field(default=None, description="Default: the mode's, if complete.")
    reason: str = Field(default="", description="The reason, in one line.")

    def check(self, scope: Scope) -> None:
        scope.template("result", self.result or "")
        scope.template("reason", self.reason)
        scope.has_ended = True

    def play(self, stage: Stage) -> Playing[None]:
        yield from ()
        template = self.result or (stage.mode.result if self.end == "complete" else None)
        raise EndOfRun(self.end, stage.conclude(template), stage.render(self.reason))
