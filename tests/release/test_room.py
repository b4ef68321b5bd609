"""A whole room that release 1.0 stored must open, and its run and its goal must finish.

`room/` is what that release left on disk when every process was killed, as in a power cut, with
FOLDER in place of the sandbox's path. All of its keys and tokens are dummies. At that moment:

- In a debate, cat had given its sealed opening, and dan's prompt was still waiting.
- The goal's task `one` was merged. bob-w1 had written two.txt, and was still in its turn.
"""

import contextlib
import json
import shutil
import urllib.request
from pathlib import Path

import pytest

from tests.support.api import request
from tests.support.sandbox import Sandbox, script_command

pytestmark = [pytest.mark.room, pytest.mark.xdist_group("stored room")]

STORED = Path(__file__).with_name("room")
SCOPED_TOKEN = "csp_U96vFlsm9YoYIX-BRMoxNzcgdZHEJ-nmsHAzvwQBrcg"  # the room has only its hash


def restore(sandbox):
    sandbox.install("tui", script_command("scripted_tui.py"))
    sandbox.install("coder", script_command("scripted_coder.py"))
    sandbox.install("git", shutil.which("git"))
    sandbox.run("git", "init", "--quiet")
    sandbox.run("git", "fast-import", "--quiet", stdin=(STORED / "repository.txt").read_text())
    stored = json.loads((STORED / "files.json").read_text())
    stored["csp/rooms/work/journal.jsonl"] = (STORED / "journal.jsonl").read_text()
    for name, text in stored.items():
        sandbox.write(name, text.replace("FOLDER", str(sandbox.root))).chmod(0o600)
    for git in (sandbox.work / ".git", *sandbox.root.glob("csp/worktrees/work/*/.git")):
        sandbox.run("git", "read-tree", "HEAD", cwd=git.parent)  # the indexes are not kept


@pytest.fixture(scope="module")
def room():
    with contextlib.closing(Sandbox(keeps_the_chat=False)) as sandbox:
        restore(sandbox)
        sandbox.up(size=(240, 90), wait=False)
        yield sandbox


def post(room, token, method, **params):
    call = urllib.request.Request(
        f"{room.call('room.status')['url']}/rpc",
        json.dumps(request(method, params)).encode(),
        {"Authorization": f"Bearer {token}"},
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(call) as response:
        return json.load(response)


def stored_token(name):
    return json.loads((STORED / "files.json").read_text())[f"csp/rooms/work/tokens/{name}"]


def test_the_saved_seats_are_started_again(room):
    for name in ("ann", "bob", "cat", "dan"):
        room.await_state(name, "idle")


def test_the_history_is_there(room):
    said = [(message["from"], message["content"]) for message in room.log()]
    assert said[:2] == [("human", "say:Hello from cat."), ("cat", "Hello from cat.")]


def test_the_run_finishes_with_the_answer_that_was_sealed(room):
    def ended():
        run = room.call("run.get", run=105)
        return run if run["status"] != "running" else None

    run = room.until(ended, "the debate to end")
    assert run["status"] == "complete"
    assert [turn["seat"] for turn in run["turns"]] == ["cat", "dan", "cat", "dan", "cat"]
    assert (room.work / "cat.jsonl").read_text().count("Give your opening position") == 1


def test_the_goal_finishes_and_loses_no_work(room):
    def status():
        return room.call("goal.get", id="g1")["status"]

    room.until(lambda: status() != "running", "the goal to end")
    assert status() == "done"
    assert room.run("git", "show", "csp/g1:one.txt").stdout == "by ann-w1\n"
    assert room.run("git", "show", "csp/g1:two.txt").stdout.startswith("by bob-w1\nby ")


def test_the_rules_still_answer(room):
    token = stored_token("helper")
    allowed = post(room, token, "approval.ask", summary="x", detail="make test", tool="shell")
    denied = post(room, token, "approval.ask", summary="x", detail="any.txt", tool="write")
    assert "r1" in allowed["result"]["by"]
    assert denied["error"]["message"] == "The human did not allow write."


def test_the_key_has_its_value(room):
    token = room.csp("token", "--scope", "key:DUMMY_KEY").stdout.strip()
    assert post(room, token, "key.get", name="DUMMY_KEY")["result"]["value"] == "not-a-real-key"


def test_the_access_level_holds(room):
    assert "full, network" in room.csp("access", "cat").stdout


def test_a_token_keeps_its_role(room):
    assert "result" in post(room, stored_token("viewer"), "room.status")
    assert "error" in post(room, stored_token("viewer"), "message.send", content="no")


def test_a_token_keeps_its_scope(room):
    assert "result" in post(room, SCOPED_TOKEN, "message.send", content="From CI.")
    assert "error" in post(room, SCOPED_TOKEN, "message.list")


def test_the_memory_is_there(room):
    assert "Staging runs Postgres 16." in room.csp("memory").stdout
