"""The trial that a Mac's sandbox must pass, with bubblewrap in its place."""

from pathlib import Path

import pytest

from csp.agent_tools import sandbox
from csp.agent_tools.sandbox import SandboxPaths

pytestmark = pytest.mark.needs_more


@pytest.mark.parametrize(
    ("shared", "is_tight"), [("nothing", True), ("network", False), ("processes", False)]
)
def test_the_sandbox_trial_notices_each_leak(shared, is_tight):
    def confine(readable):
        if shared == "processes":
            return ["unshare", "--net"]
        system = sandbox._present(sandbox._SYSTEM)
        view = SandboxPaths([*system, *readable], [], [], [], Path("/usr"), shared == "network")
        return sandbox.bubblewrap(view, "/usr")

    assert sandbox.finds_no_leak(confine) == is_tight
