"""What CSP knows about single ACP agents, where the protocol itself does not say enough."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from csp.sidecar.profiles import invocation
from csp.sidecar.profiles.adapter import McpLaunch, take_option
from csp.sidecar.profiles.copilot import adapter as copilot

UsageScope = Literal["request", "turn", "process", "unknown"]


@dataclass(frozen=True)
class AcpAgent:
    """The defaults describe an agent that CSP does not know."""

    usage_scope: UsageScope = "unknown"  # what one report of its tokens covers
    mcp_flag: Callable[[McpLaunch], str] | None = None  # if it ignores a stdio server sent by ACP
    model_variable: str = ""  # like `--model`, it names the model if the agent does not

    def model_at_launch(self, command: list[str], environment: Mapping[str, str]) -> str:
        if not self.model_variable:
            return ""
        models, _ = take_option(command, "--model")
        return models[-1] if models else environment.get(self.model_variable, "")


_BY_PROGRAM = {
    "copilot": AcpAgent("process", copilot.mcp_flag, model_variable="COPILOT_MODEL"),
    "gemini": AcpAgent("turn"),
    "kilo": AcpAgent("turn"),
    "opencode": AcpAgent("turn"),
    "qwen": AcpAgent("request"),
}


def run_by(command: list[str], environment: Mapping[str, str]) -> AcpAgent:
    """Return the agent that the command runs, also through a wrapper."""
    found = invocation.find(command, _BY_PROGRAM, environment)
    return _BY_PROGRAM[found.program] if found else AcpAgent()
