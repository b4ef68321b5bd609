"""A plain `csp up` at a terminal asks which of many agents to start, and remembers."""

import json
import re
import shutil

import pytest

from tests.support.sandbox import script_command
from tests.support.scripted_tui import PROFILE

QUESTION = b"Numbers or names"


@pytest.fixture
def user(sandbox):
    """A user with the agents ann, bob and cy. The list shows cy first."""
    for name, priority in (("ann", 0), ("bob", 0), ("cy", 1)):
        sandbox.write(f"csp/profiles/{name}.yaml", f"kind: agent\npriority: {priority}\n{PROFILE}")
        log = sandbox.root / f"{name}.jsonl"
        sandbox.install(name, script_command("scripted_tui.py", log, "reports"))
    return sandbox


def answer(sandbox, terminal, keys, question=1):
    sandbox.until(lambda: terminal.output.count(QUESTION) == question, "the question")
    terminal.write(keys)


def output_of(sandbox, terminal, last_words, status=0):
    assert terminal.process.wait() == status, terminal.output
    sandbox.until(lambda: last_words.encode() in terminal.output, last_words)
    return terminal.output.decode()


def would_start(output):
    return re.findall(r"(\w+) \(agent,", output)


def store(sandbox, *agents):
    choice = {"format": "csp-agents", "version": 1, "agents": agents}
    sandbox.write("csp/agents.json", json.dumps(choice))


def test_the_first_up_asks_until_the_answer_is_valid_and_starts_only_those_agents(user):
    user.install("git", shutil.which("git"))
    user.run("git", "init", "--quiet")
    settings = (user.root / "csp/csp.toml").read_text()
    terminal = user.terminal("csp", "up")
    answer(user, terminal, b"bbo\n")
    answer(user, terminal, b"\xff\n", question=2)
    answer(user, terminal, b"Bob and 1\n", question=3)
    user.until(lambda: user.run("tmux", "list-clients", status=None).stdout, "the room")

    assert [seat["id"] for seat in user.call("room.status")["seats"]] == ["bob", "cy"]
    shown = terminal.output.decode(errors="replace")
    assert re.findall(r"\d\.  (\w+)", shown)[:3] == ["cy", "ann", "bob"]
    assert "Did you mean bob?" in shown
    assert str(stored := user.root / "csp/agents.json") in shown
    assert json.loads(stored.read_text()) == {
        "format": "csp-agents",
        "version": 1,
        "agents": ["bob", "cy"],
    }
    assert user.run("git", "status", "--porcelain", "--ignored").stdout == ""
    assert (user.root / "csp/csp.toml").read_text() == settings


@pytest.mark.parametrize(("keys", "status"), [(b"1\x03", 130), (b"\x04", 1)], ids=["^C", "^D"])
def test_cancelling_saves_and_starts_nothing(user, keys, status):
    before = set(user.root.rglob("*"))
    terminal = user.terminal("csp", "up")
    answer(user, terminal, keys)
    assert "[cy ann]" in output_of(user, terminal, "Nothing was started", status)
    assert set(user.root.rglob("*")) == before


def test_the_choice_applies_at_a_terminal_without_an_agent_that_is_gone(user):
    store(user, "gone", "bob")
    output = output_of(user, user.terminal("csp", "up", "--dry-run"), "profile bob")
    assert would_start(output) == ["bob"]
    assert "You chose gone, but it is no longer installed" in output
    assert would_start(user.csp("up", "--dry-run").stdout) == ["ann", "bob", "cy"]


def test_configured_seats_come_before_the_choice(user):
    store(user, "bob")
    user.configure("[seats.ann]")
    output = output_of(user, user.terminal("csp", "up", "--dry-run"), "profile ann")
    assert would_start(output) == ["ann"]
    assert "needs a terminal" in user.csp("up", "--choose", status=2).stderr
