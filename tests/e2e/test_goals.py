"""Goals, worktrees and triggers in real tmux, with scripted programs."""

import hmac
import json
import os
import shlex
import signal
import subprocess
import urllib.error
import urllib.request

import psutil

from tests.support.repositories import git
from tests.support.sandbox import Pane


def test_a_goal_is_planned_in_the_chat_and_outlives_its_worker_and_its_room(sandbox, tui):
    assert "needs git" in sandbox.csp("goal", "create", "x", status=1).stderr
    seats = tui.coders("ann", "bob")
    sandbox.configure('[goals]\ncheck = "cat one.txt two.txt"\nsetup = "touch ready"')
    sandbox.up(*seats, size=(200, 70))
    chat, hang = sandbox.pane("chat"), sandbox.home / "hang"
    chat.see("bob idle")
    chat.enter("/goal create Write one.txt and two.txt")
    chat.see("[ ] two: Write two.txt")
    assert "takes no --force" in sandbox.csp("goal", "start", "g1", "--force", status=2).stderr
    plan = sandbox.csp("goal", "plan", "g1", "--yaml").stdout
    first, _, second = plan.rpartition("after: []")
    edited = sandbox.csp("goal", "plan", "g1", "--file", "-", stdin=f"{first}after: [one]{second}")
    assert "after: one" in edited.stdout

    (sandbox.work / "idea.txt").touch()
    git(sandbox.work, "stash", "push", "--include-untracked", "--message", "the user's")
    hang.touch()
    chat.see("a2 csp: Start g1?")
    chat.enter("/approve")
    sandbox.until(lambda: not hang.exists(), "the first worker to be at work")
    (cli,) = (p for p in sandbox.processes() if is_the_coder_of(p, "ann-w1"))
    as_the_worker = psutil.Process(cli.pid)
    drop = ["git", "stash", "drop"]
    subprocess.run(drop, cwd=as_the_worker.cwd(), env=as_the_worker.environ(), check=True)
    hang.touch()
    cli.kill()
    chat.see("bob-w1 starts work")
    sandbox.until(lambda: not hang.exists(), "the second to be at work")

    sandbox.csp("down")
    sandbox.up(size=(200, 70))
    assert [seat["id"] for seat in sandbox.call("room.status")["seats"]] == ["ann", "bob"]
    assert "the room was closed" in sandbox.csp("status").stdout
    assert "not done" in sandbox.csp("goal", "merge", "g1", status=1).stderr
    result = sandbox.csp("goal", "resume", "g1", "--wait").stdout
    assert "g1 is done" in result
    assert "the user's" in git(sandbox.work, "stash", "list")
    sandbox.pane("chat").see("csp goal merge g1")
    assert "ann-w1 did not finish" in sandbox.csp("goal", "show", "g1").stdout
    assert "+by ann-w1\n+by bob-w1\n" in sandbox.csp("goal", "diff", "g1").stdout
    assert len(sandbox.call("room.status")["seats"]) == 2
    sandbox.until((sandbox.work / ".csp/memory/log").exists, "the daily log")
    assert sorted(os.listdir(sandbox.work)) == [".csp", ".git"]

    sandbox.csp("down")
    assert sandbox.csp("goal", "result", "g1").stdout == result
    assert "Kept csp/g1: it is not merged" in sandbox.csp("goal", "clean").stdout
    sandbox.csp("goal", "merge", "g1")
    assert sorted(os.listdir(sandbox.work)) == [".csp", ".git", "one.txt", "two.txt"]
    assert "Removed csp/g1." in sandbox.csp("goal", "clean").stdout


def is_the_coder_of(process, seat):
    is_a_coder = process.cmdline[1:2] and process.cmdline[1].endswith("scripted_coder.py")
    return is_a_coder and psutil.Process(process.pid).environ()["CSP_SEAT"] == seat


def test_create_opens_the_room_asks_at_a_terminal_and_stops_at_a_budget(sandbox, tui):
    tui.coders()
    sandbox.configure('[presets.ann]\ncommand = "coder"')
    sandbox.install("editor", """sh -c 'echo "tasks: [{id: b, title: b.txt}]" > "$0"'""")
    sandbox.env["EDITOR"] = "editor"
    command = ("csp", "goal", "create", "a.txt", "--agents", "ann", "--max-turns", "1", "--wait")
    pane = Pane(sandbox, sandbox.tmux("new-session", "-dP", "-x120", "-y90", "sh").strip())
    pane.enter(shlex.join(command) + "; echo status $?")
    pane.see("Start it?")
    pane.enter("edit")
    pane.see("[ ] b: b.txt")
    pane.enter("yes")
    pane.see("csp goal resume g1 --max-turns N")
    pane.see("status 1")
    cancelled = json.loads(sandbox.csp("goal", "cancel", "g1", "--json").stdout)
    assert cancelled.items() >= {"id": "g1", "status": "cancelled", "branch": "csp/g1"}.items()


TRIGGERS = """
[triggers.soon]
at = 2001-01-01T00:00:00Z
missed = "once"
message = "say:It is time."
budget.turns = 1
[triggers.deploy]
webhook = "HOOK_KEY"
signature = "github"
message = "say:Called."
budget.turns = 1
[triggers.commits]
git = "commit"
message = "say:Committed."
budget.turns = 1
[triggers.lint]
turn_end = "ann"
run = "echo say'':Linted $PWD; false"
budget.turns = 1
"""


def test_each_kind_of_trigger_fires_once_and_a_seat_can_have_a_worktree(sandbox, tui):
    def said(text):
        return sum(text in m["content"] for m in sandbox.call("message.list")["messages"])

    def post(body, key=b"a long secret"):
        headers = {"X-Hub-Signature-256": "sha256=" + hmac.new(key, body, "sha256").hexdigest()}
        request = urllib.request.Request(f"{sandbox.status()['url']}/hooks/deploy", body, headers)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request
            ) as answer:
                return answer.status
        except urllib.error.HTTPError as error:
            with error:
                return error.code

    tui.coders()
    sandbox.configure(TRIGGERS)
    assert "csp keys set HOOK_KEY" in sandbox.csp("triggers", "list").stderr
    sandbox.csp("keys", "set", "HOOK_KEY", stdin="a long secret")
    sandbox.up("--worktrees", tui("ann"))
    worktree = sandbox.root / "csp/worktrees/work/ann"
    assert sandbox.run("git", "branch", "--show-current", cwd=worktree).stdout == "csp/work.ann\n"
    sandbox.until(lambda: said("It is time."))

    assert [post(b"{}", key=b"a guess"), post(b"{}")] == [401, 202]
    sandbox.until(lambda: said("Called."))
    assert "webhook:deploy" in sandbox.csp("audit", "--event", "allowed").stdout
    sandbox.run("git", "commit", "--quiet", "--allow-empty", "--message", "Go on")
    sandbox.until(lambda: said("Committed."))
    os.kill(sandbox.status()["gateway_pid"], signal.SIGKILL)
    sandbox.await_idle()
    assert post(b"{}") == 200
    assert "It goes to ann" in sandbox.csp("send", "--to", "auto", "Hello").stderr
    sandbox.until(lambda: said(f"Linted {worktree}"))

    assert "Nothing was started" in sandbox.csp("triggers", "test", "soon").stdout
    sandbox.await_idle()
    assert [said(text) for text in ("It is time.", "Called.", "Committed.", "Linted /")] == [1] * 4
    assert "main has 1 new commit" in sandbox.csp("triggers", "list").stdout
