"""The step that runs a command. A model's words reach it as data, and never as shell text."""

import re
from pathlib import PurePath
from typing import Annotated

from pydantic import Field

from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage, command_failure
from csp.modes.engine.results import Output
from csp.modes.format.schema import LIST, TEXT, Scalar, Seconds, Step, also_written
from csp.modes.format.scope import Scope

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish")
_TEMPLATE = re.compile(r"\{[{%]")
_ADVICE = 'Put the value under `env` and write "$NAME" here, or give `run` a list of arguments'


class RunStep(Step):
    """Run a command in the folder that the run was started in, and keep its output and status."""

    kind = "run"
    gives = Output

    run: Annotated[str | list[str], also_written(TEXT, LIST)] = Field(
        min_length=1, description="Text for `sh`, or a list of arguments, which are templates."
    )
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], Scalar] = {}
    stdin: str = ""
    timeout: Seconds = 600
    repeatable: bool = Field(default=False, description="Run it again if a restart cuts it off.")

    def check(self, scope: Scope) -> None:
        if isinstance(self.run, list):
            self._check_arguments(scope, self.run)
        elif _TEMPLATE.search(self.run):
            scope.problem("run", f"shell text cannot hold a template. {_ADVICE}")
        for name, value in self.env.items():
            scope.template(("env", name), value)
        scope.template("stdin", self.stdin)

    def play(self, stage: Stage) -> Playing[Output]:
        is_text = isinstance(self.run, str)
        arguments = ["sh", "-c", str(self.run)] if is_text else [stage.render(a) for a in self.run]
        environment = {name: stage.render(value) for name, value in self.env.items()}
        stdin = stage.render(self.stdin)
        output = yield from stage.run(arguments, environment, stdin, self.timeout, self.repeatable)
        if not (output.passed or self.id):  # nothing could look at its status
            raise command_failure(output)
        return output

    @staticmethod
    def _check_arguments(scope: Scope, words: list[str]) -> None:
        awaits_script = has_shell = False
        for index, word in enumerate(words):
            if awaits_script and _TEMPLATE.search(word):
                scope.problem(("run", index), f"shell text cannot hold a template. {_ADVICE}")
            scope.template(("run", index), word)
            is_flag = word.startswith("-")
            awaits_script = is_flag and (awaits_script or (has_shell and "c" in word))
            has_shell |= PurePath(word).name in _SHELLS
