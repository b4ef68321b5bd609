import json
import shutil

import pytest

from tests.support.sandbox import script_command
from tests.support.scripted_tui import PROFILE


def pytest_itemcollected(item):
    item.add_marker("room")


class ScriptedSeats:
    """Makes seats that run the scripted TUI, and reads back what they took in."""

    def __init__(self, sandbox):
        self._sandbox = sandbox
        sandbox.write("csp/profiles/tui.yaml", PROFILE)
        sandbox.install("tui", script_command("scripted_tui.py"))
        sandbox.install("plain-tui", script_command("scripted_tui.py"))

    def __call__(self, name, *flags):
        """A seat with a profile of its own, hooks and state reports."""
        return " ".join([f"{name}=tui {name}.jsonl reports", *flags])

    def coders(self, *names):
        """Seats that can work on a goal, in a repository with one commit."""
        sandbox = self._sandbox
        sandbox.write("csp/profiles/coder.yaml", PROFILE)
        sandbox.install("coder", script_command("scripted_coder.py"))
        sandbox.install("git", shutil.which("git"))
        sandbox.write("home/.gitconfig", "[user]\nname = A user\nemail = user@example.invalid\n")
        sandbox.run("git", "init", "--quiet", "--initial-branch=main")
        sandbox.run("git", "commit", "--quiet", "--allow-empty", "--message", "Begin")
        return [f"{name}=coder" for name in names]

    def generic(self, name, *flags):
        return " ".join([f"{name}=plain-tui {name}.jsonl", *flags])

    def events(self, name):
        path = self._sandbox.work / f"{name}.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def heard(self, name):
        """Return each prompt, less its briefing and context."""
        prompts = (event["prompt"] for event in self.events(name) if "prompt" in event)
        return [prompt.split("New for you:\n")[-1] for prompt in prompts]


@pytest.fixture
def tui(sandbox):
    return ScriptedSeats(sandbox)
