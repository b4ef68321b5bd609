"""A goal from end to end, with real Claude Code and Codex. Only their model is scripted."""

import contextlib
import json
import os
import re
import signal
import sys
import threading

import pytest

from csp.protocol.errors import Refused
from tests.rig.dialogue import Reply
from tests.support import python_project as project
from tests.support.sandbox import PATIENCE

TEST = """\
import sys
import calc

for name in sys.argv[1:] or ["add", "double"]:
    got = {"add": lambda: calc.add(2, 3), "double": lambda: calc.double(4)}[name]()
    assert got == {"add": 5, "double": 8}[name], f"{name} gave {got}"
print("all well")
"""
ADD, DOUBLE = "add = lambda a, b: a {} b\n", "double = lambda {0}: 2 * {0}\n"
CHECK = "python3 -B test_calc.py"
PLAN = {
    "tasks": [{"id": n, "title": f"Write {n}", "check": f"{CHECK} {n}"} for n in ("add", "double")]
}


class Model:
    """`add` is wrong at first, and `double` is sent back by its review. Both write calc.py."""

    def __init__(self):
        self.at_work = {"claude": threading.Event(), "codex": threading.Event()}
        self.may_go_on = threading.Event()

    def __call__(self, turn):
        prompt = turn.newest
        if turn.tool_results:
            return Reply("NOOP" if "Review another" in prompt else "I wrote it. All tests pass.")
        if "Plan this goal" in prompt:
            return Reply(f"```json\n{json.dumps(PLAN)}\n```")
        if "Review another" in prompt:
            if "+double = lambda x:" in prompt:
                return Reply(tool=("vote", {"choice": "revise", "reason": "Call it `number`."}))
            return Reply(tool=("vote", {"choice": "approve"}))
        self.at_work[turn.cli].set()
        self.may_go_on.wait(3 * PATIENCE)
        return Reply(shell=f"printf '%s' '{self.code_for(prompt)}' > calc.py")

    def code_for(self, prompt):
        if "Resolve the conflicts in: calc.py" in prompt:
            return ADD.format("+") + DOUBLE.format("number")
        if re.search("of its own: Write add", prompt):
            return ADD.format("+" if "add gave -1" in prompt else "-")
        return DOUBLE.format("number" if "Call it `number`" in prompt else "x")


def approving(rig, condition):
    """Wait for the condition, and meanwhile allow all that the CLIs ask for."""

    def look():
        for approval in rig.call("approval.list")["approvals"]:
            if approval["seat"] != "csp":  # a goal's own questions stay open
                with contextlib.suppress(Refused):  # it has changed meanwhile
                    rig.call("approval.decide", id=approval["id"], verdict="allow")
        return condition()

    return rig.until(look)


def await_the_end(rig, name):
    def await_news(seen):
        return approving(
            rig, lambda: (now := rig.call("goal.get", id=name))["version"] > seen and now
        )

    goal = await_news(0)
    while goal["status"] in ("planning", "running"):
        goal = await_news(goal["version"])
    return goal


@pytest.mark.slow_start
def test_two_agents_bring_a_failing_test_to_a_reviewed_branch_that_passes(rig):
    rig.script = model = Model()
    rig.install("python3", sys.executable)
    rig.write("work/calc.py", "")
    rig.write("work/test_calc.py", TEST)
    rig.run("git", "add", ".")
    rig.run("git", "commit", "--quiet", "--message", "Add a test that fails")
    rig.run("sh", "-c", f"{CHECK} 2>/dev/null", status=1)
    rig.write("work/calc.py", "# the user's draft\n")
    rig.write("work/notes.txt", "untracked\n")

    def users_tree():
        status = ["status", "-sb", "-uall"]
        return [rig.run("git", *words).stdout for words in (status, ["diff"], ["log"])]

    before = users_tree()
    rig.up("claude", "codex", wait=False)
    created = rig.csp("goal", "create", "Make calc.py pass its test", "--check", CHECK, "--json")
    assert "uncommitted changes" in created.stderr
    assert "seat: codex" in rig.csp("goal", "plan", "g1").stdout
    rig.csp("goal", "start", "g1")
    for at_work in model.at_work.values():  # both are in a turn, which neither may end yet
        approving(rig, at_work.is_set)
    os.kill(rig.status()["gateway_pid"], signal.SIGKILL)
    model.may_go_on.set()
    goal = await_the_end(rig, "g1")

    story = "\n".join(moment["text"] for moment in goal["timeline"])
    assert goal["status"] == "done", story
    for event in (
        "add` failed (exit status 1)",
        "claude-w1 asks for a change",
        "conflicts with csp/g1",
    ):
        assert event in story
    assert "did not finish" not in story
    assert goal["spent"]["tool_calls"] == 9  # five writes and four verdicts
    assert goal["turns"] == len([turn for turn in rig.turns() if not turn.tool_results])
    assert users_tree() == before
    rig.run("git", "clone", "--quiet", "--branch", goal["branch"], ".", str(rig.root / "clone"))
    assert rig.run("sh", "-c", CHECK, cwd=rig.root / "clone").stdout == "all well\n"
    assert "number" in (rig.root / "clone/calc.py").read_text()


def doing_one_task(work):
    """Return a model that plans one task, does it by this reply, and approves it."""

    def model(turn):
        if turn.tool_results:
            return Reply("NOOP" if "Review another" in turn.newest else "I wrote it.")
        if "Plan this goal" in turn.newest:
            return Reply(json.dumps({"tasks": [{"id": "a", "title": "Write a.txt"}]}))
        if "Review another" in turn.newest:
            return Reply(tool=("vote", {"choice": "approve"}))
        return work

    return model


def writing(text):
    """Return a model whose worker writes the project's module, and whose reviewer approves."""

    def model(turn):
        if turn.tool_results:
            return Reply("NOOP" if "Review another" in turn.newest else "Done. All tests pass.")
        if "Plan this goal" in turn.newest:
            return Reply(json.dumps({"tasks": [{"id": "total", "title": "Set the total"}]}))
        if "Review another" in turn.newest:
            return Reply(tool=("vote", {"choice": "approve"}))
        if "Do this task" in turn.newest:
            return Reply(shell=f"printf '%s' '{text}' > {project.MODULE}")
        return Reply("The import is misspelt.")

    return model


def test_in_an_editable_install_a_broken_import_fails_and_a_right_change_is_done(rig):
    for name, text in project.FILES.items():
        rig.write(f"work/{name}", text)
    rig.run("git", "add", ".")
    rig.run("git", "commit", "--quiet", "--message", "Add the shop")
    project.make_environment(rig.work / ".venv")
    project.pip_install(rig.work / ".venv", rig.work, "-e", ".")
    rig.env |= project.activated(rig.work / ".venv", rig.env["PATH"])
    check = "python -m unittest discover -s tests && shop"
    assert rig.run("sh", "-c", check).stdout == "total 1\n"
    create = ("goal", "create", "Set the total to 2", "--yes", "--check", check)
    rig.up("claude=claude --continue", "codex", wait=False)

    rig.script = writing(project.BROKEN)
    rig.csp(*create, "--set", "attempts=1")
    assert await_the_end(rig, "g1")["status"] == "paused"
    rig.csp("goal", "resume", "g1")
    broken = await_the_end(rig, "g1")
    assert (broken["status"], broken["merged"]) == ("failed", 0)
    assert "No module named 'oss'" in rig.csp("goal", "show", "g1", "--full").stdout
    assert rig.run("git", "status", "--porcelain", "-uall").stdout == ""

    rig.script = writing(project.RIGHT)
    rig.csp(*create)
    right = await_the_end(rig, "g2")
    assert (right["status"], "\ntotal 2\n" in right["result"]) == ("done", True), right["result"]
    assert rig.run("git", "diff", "--name-only", "HEAD", "csp/g2").stdout == f"{project.MODULE}\n"
    assert rig.run("git", "status", "--porcelain", "-uall").stdout == ""
    assert rig.run("sh", "-c", check).stdout == "total 1\n"
