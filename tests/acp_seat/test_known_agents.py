"""CSP recognizes the agents that need more than ACP says."""

import pytest

from csp.sidecar.profiles import acp_agents


@pytest.mark.parametrize("start", [["copilot"], ["/opt/copilot"], ["npx", "-y", "@github/copilot"]])
def test_an_agent_is_recognized_by_its_program(start):
    assert acp_agents.run_by([*start, "--acp"], {"PATH": ""}).usage_scope == "process"


def test_nothing_is_assumed_about_another_agent():
    command = ["other", "--model", "fast"]
    agent = acp_agents.run_by(command, {"PATH": ""})
    assert (agent.usage_scope, agent.mcp_flag) == ("unknown", None)
    assert agent.model_at_launch(command, {}) == ""


@pytest.mark.parametrize(("flags", "model"), [([], "a"), (["--model=b"], "b")])
def test_a_flag_for_the_model_overrides_the_variable(flags, model):
    command = ["copilot", "--acp", *flags]
    agent = acp_agents.run_by(command, {"PATH": ""})
    assert agent.model_at_launch(command, {"COPILOT_MODEL": "a"}) == model
