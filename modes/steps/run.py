"""The steps that run a command or call a tool. A model's words reach a command only as data."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import Field

from csp.modes.engine.actions import EndOfRun
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage, command_failure
from csp.modes.engine.results import Output
from csp.modes.format.schema import LIST, TEXT, Scalar, Seconds, Step, also_written
from csp.modes.format.scope import Scope
from csp.protocol.text import one_line

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish")
_TEMPLATE = re.compile(r"\{[{%]")
_ADVICE = 'Put the value under `env` and write "$NAME" here, or give `run` a list of arguments'
_Path = tuple[str | int, ...]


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
    repeatable: bool = Field(default=False, description="Run it again if a restart interrupts it.")

    def check(self, scope: Scope) -> None:
        if isinstance(self.run, list):
            self._check_arguments(scope, self.run)
        elif _TEMPLATE.search(self.run):
            scope.problem("run", f"shell text cannot contain a template. {_ADVICE}")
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
        awaits_script = False
        has_shell = False
        for index, word in enumerate(words):
            if awaits_script and _TEMPLATE.search(word):
                scope.problem(("run", index), f"shell text cannot contain a template. {_ADVICE}")
            scope.template(("run", index), word)
            is_flag = word.startswith("-")
            awaits_script = is_flag and (awaits_script or (has_shell and "c" in word))
            has_shell |= PurePath(word).name in _SHELLS


class ToolStep(Step):
    """Call a tool, under its policy, and keep what it returns. Its status is 1 for an error."""

    kind = "tool"
    gives = Output

    tool: str = Field(min_length=1, description="SERVER__TOOL, as `csp tools list` names it.")
    arguments: dict[str, Any] = Field(default={}, description="Each text in them is a template.")
    repeatable: bool = Field(default=False, description="Call it again if a restart interrupts it.")

    def check(self, scope: Scope) -> None:
        for path, text in _texts(self.arguments, ("arguments",)):
            scope.template(path, text)

    def play(self, stage: Stage) -> Playing[Output]:
        arguments = _rendered(stage, self.arguments)
        output = yield from stage.call_tool(self.tool, arguments, self.repeatable)
        if not (output.passed or self.id):  # nothing could look at its status
            reason = f"{self.tool} failed: {one_line(output.output)}"
            raise EndOfRun("failed", output.output, reason)
        return output


def _texts(value: Any, path: _Path) -> Iterator[tuple[_Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*path, key))


def _rendered(stage: Stage, value: Any) -> Any:
    match value:
        case str():
            return stage.render(value)
        case dict():
            return {key: _rendered(stage, item) for key, item in value.items()}
        case list():
            return [_rendered(stage, item) for item in value]
    return value
