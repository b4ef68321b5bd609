"""The step that calls a tool of one of the room's MCP servers."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from csp.modes.engine.actions import EndOfRun
from csp.modes.engine.coroutines import Playing
from csp.modes.engine.execution import Stage
from csp.modes.engine.results import Output
from csp.modes.format.schema import Step
from csp.modes.format.scope import Scope
from csp.protocol.text import one_line

_Path = tuple[str | int, ...]


class ToolStep(Step):
    """Call a tool, under its policy, and keep what it returns. Its status is 1 for an error."""

    kind = "tool"
    gives = Output

    tool: str = Field(min_length=1, description="SERVER__TOOL, as `csp tools list` names it.")
    arguments: dict[str, Any] = Field(default={}, description="Each text in them is a template.")
    repeatable: bool = Field(default=False, description="Call it again if a restart cuts it off.")

    def check(self, scope: Scope) -> None:
        for path, text in _texts(self.arguments, ("arguments",)):
            scope.template(path, text)

    def play(self, stage: Stage) -> Playing[Output]:
        arguments = _rendered(stage, self.arguments)
        output = yield from stage.call_tool(self.tool, arguments, self.repeatable)
        if not (output.passed or self.id):  # nothing could look at its status
            raise EndOfRun(
                "failed", output.output, f"{self.tool} failed: {one_line(output.output)}"
            )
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
