"""Where a room and its seats really are, in real tmux and git."""

import os
import shutil
import signal

import psutil
import pytest

from tests.support.repositories import git, make_repository


@pytest.fixture
def ann(tui):
    return tui.coders("ann")[0]


def folder_of(sandbox, name):
    return psutil.Process(sandbox.seat(name)["pid"]).cwd()


def remarks(sandbox):
    items = sandbox.call("timeline.list")["items"]
    return " ".join(item["remark"]["text"] for item in items if item["remark"])


def move_project(sandbox, name):
    sandbox.work = sandbox.work.rename(sandbox.root / name)


def test_a_running_seat_is_not_said_to_have_moved(sandbox, ann):
    sandbox.up(ann)
    refused = sandbox.csp("up", "--detach", "--worktrees", ann, "bob=coder", status=1)
    assert f"ann is running in {sandbox.work}, and cannot move" in refused.stderr
    assert "works in" not in refused.stdout
    assert not sandbox.room.worktrees.exists()
    assert "keeps running coder" in sandbox.csp("up", "--detach", "ann=cat").stderr


def test_leaving_a_worktree_names_the_work_and_the_conversation_left_there(sandbox, ann):
    sandbox.up("--worktrees", ann)
    worktree = sandbox.room.worktrees / "ann"
    git(worktree, "commit", "--allow-empty", "-m", "Half")
    (worktree / "draft.txt").touch()
    sandbox.csp("down")
    sandbox.write("csp/rooms/work/sessions/ann", "a-conversation")
    told = sandbox.up(ann, wait=False).stderr
    assert f"ann starts a new conversation. Its last one belongs to {worktree}." in told
    assert "uncommitted changes in 1 file and 1 unmerged commit on csp/work.ann" in told


def test_an_open_room_follows_its_project(sandbox, ann):
    sandbox.up("--worktrees", ann)
    room, old = sandbox.room, sandbox.work
    move_project(sandbox, "store")
    sandbox.call("memory.add", text="Tabs.")  # with no command in between
    assert "Tabs." in (sandbox.work / ".csp/memory/MEMORY.md").read_text()
    assert git(room.worktrees / "ann", "branch", "--show-current") == "csp/work.ann"
    assert not old.exists()
    assert f"It was {old}. A CLI that was started there" in remarks(sandbox)
    assert sandbox.csp("down").stdout == "Room work is closed.\n"


def test_a_closed_room_follows_its_project_with_its_seats_and_goals(sandbox, tui):
    sandbox.up(*tui.coders("ann", "bob"))
    (hang := sandbox.home / "hang").touch()
    sandbox.csp("goal", "create", "Write one.txt", "--check", "cat one.txt", "--yes")
    sandbox.until(lambda: not hang.exists(), "the worker to be at work")
    sandbox.csp("down")
    move_project(sandbox, "store")
    assert "Room work is open" in sandbox.up().stdout
    assert folder_of(sandbox, "ann") == str(sandbox.work)
    sandbox.csp("goal", "resume", "g1", "--wait")
    sandbox.csp("goal", "merge", "g1")
    assert (sandbox.work / "one.txt").exists()
    assert git(sandbox.work, "status", "--porcelain") == ""


def test_a_project_that_was_copied_and_deleted_is_pointed_to(sandbox, ann):
    sandbox.up("--worktrees", ann)
    sandbox.csp("down")
    old = sandbox.work
    sandbox.work = shutil.copytree(old, sandbox.root / "store")
    shutil.rmtree(old)
    assert "csp up --room work --here" in sandbox.csp("up", "--dry-run", ann).stderr
    sandbox.up("--room", "work", "--here", wait=False)
    assert sandbox.room.name == "work"
    assert git(sandbox.room.worktrees / "ann", "branch", "--show-current") == "csp/work.ann"


def test_a_gateway_that_is_started_from_another_project_uses_only_its_own(sandbox, ann):
    sandbox.write("work/CSP.md", "Of the shop.")
    sandbox.csp("instruct", "Be brief.")
    shop = sandbox.work
    sandbox.work = make_repository(sandbox.root / "other", {"CSP.md": "Of the other."})
    sandbox.env["CSP_ROOM"] = "work"
    assert f"belongs to {shop}" in sandbox.csp("up", "--detach", ann, status=1).stderr
    gateway = sandbox.gateway()
    sandbox.call("memory.add", text="Tabs.")
    sandbox.call("seat.add", name="bob", profile="any")
    prompt = sandbox.call("context.get", seat="bob")["prompt"]
    assert ("Of the shop." in prompt, "Of the other." in prompt) == (True, False)
    assert (shop / ".csp/memory/MEMORY.md").exists()
    assert psutil.Process(gateway.pid).cwd() == str(shop)


def test_a_gateway_comes_back_in_a_deleted_project_and_says_what_is_wrong(sandbox, ann):
    sandbox.up(ann)
    project = sandbox.work
    crashed = sandbox.call("room.status")["gateway_pid"]
    sandbox.work = sandbox.home
    sandbox.env["CSP_ROOM"] = "work"
    shutil.rmtree(project)
    os.kill(crashed, signal.SIGKILL)
    sandbox.until(lambda: sandbox.call("room.status")["gateway_pid"] != crashed, "a new gateway")
    assert f"{project}, is gone" in remarks(sandbox)
    assert "is gone" in sandbox.csp("doctor", status=1).stdout

    make_repository(project)
    sandbox.call("memory.add", text="Tabs.")
    assert (project / ".csp/memory/MEMORY.md").exists()
    assert "Run `csp down` and then `csp up`" in remarks(sandbox)
