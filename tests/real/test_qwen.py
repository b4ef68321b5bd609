"""What is particular to Qwen Code."""

import json
import threading

import pytest

from tests.real.drivers import TASK, add_settings, has_counted_all, hook_that_runs, replying, said
from tests.real.shared_rooms import only_for
from tests.real.test_goal import await_the_end
from tests.rig.dialogue import Reply
from tests.support.sandbox import PATIENCE

pytestmark = only_for("qwen")


def test_a_text_arrives_exactly_and_without_keys(room, cli):
    text = "mail a@b.c\n\tindented\ta tab \\\n" + "".join(f"+line {n}\n" for n in range(9000)) + "."
    room.ask(text)
    assert [turn.newest for turn in room.turns()] == [f"[from human] {text}"]
    assert "CSP delivers to it without keys" in room.csp("explain", cli).stdout


def test_the_answer_after_a_subagent_in_the_background_is_the_reply(room, cli):
    def script(turn):
        if "<task-notification>" in turn.text:
            return Reply("The answer.")
        if turn.newest.endswith(TASK):
            return Reply("FINDINGS", seconds=2)
        if turn.newest.endswith("delegate"):
            return Reply(tool=("agent", {"description": "Help", "prompt": TASK}))
        return Reply("It has begun.")

    room.script = script
    room.await_delivery(room.send("delegate"), cli, "answered")
    assert said(room) == ["delegate", "It has begun.", "The answer."]


def test_the_answer_to_what_the_human_steers_in_stays_private(room, cli):
    has_steered = threading.Event()

    def script(turn):
        if "my own" in turn.text:
            return Reply("PRIVATE")
        has_steered.wait(PATIENCE)
        return Reply("public")

    room.script = script
    seq = room.send("from the room")
    room.await_delivery(seq, cli, "submitted")
    pane = room.pane(cli)
    pane.type("my own")
    pane.see("> my own")
    pane.press("Enter")
    pane.see("Type your message")
    has_steered.set()
    pane.see("PRIVATE")
    room.await_delivery(seq, cli, "answered")
    room.await_idle()
    assert said(room) == ["from the room", "public"]


@pytest.mark.slow_start
def test_a_plan_is_approved_from_the_room(rig, cli):
    rig.up(cli)  # not the shared room, since a plan changes the approval mode
    rig.pane(cli).command("/plan")
    rig.await_idle()
    replying(rig, Reply(tool=("exit_plan_mode", {"plan": "1. Count on."})))
    seq = rig.send("plan it")
    approval = rig.await_approval()
    assert "1. Count on." in approval["detail"]
    rig.csp("approve", approval["id"])
    rig.await_delivery(seq, cli, "answered")
    assert "approved" in rig.turns()[-1].tool_results[0]


@pytest.mark.slow_start
def test_a_suggestion_is_counted_and_is_no_draft_in_any_theme(rig, cli):
    add_settings(rig.home / ".qwen/settings.json", ui={"theme": "Dracula"})
    rig.up(cli)
    rig.ask("one")
    rig.ask("two")
    rig.pane(cli).see("> run the tests")
    rig.ask("three")
    assert [turn.newest.split()[-1] for turn in rig.turns()] == ["one", "two", "three"]
    rig.until(lambda: has_counted_all(rig, cli), "the counts to agree")


@pytest.mark.slow_start
def test_the_users_flags_and_system_defaults_work_without_a_title_or_a_transcript(rig, cli):
    hooks = {"Stop": hook_that_runs("printenv NODE_OPTIONS > ../options; true")}
    defaults = rig.write("defaults.json", json.dumps({"hooks": hooks}))
    add_settings(rig.home / ".qwen/settings.json", ui={"hideWindowTitle": True})
    rig.configure("[timeouts]\nstart = 20\n")  # it waits this long for a title
    flags = "--append-system-prompt 'Be mine.' --no-chat-recording"
    rig.up(f"{cli}=QWEN_CODE_SYSTEM_DEFAULTS_PATH={defaults} {cli} {flags}")
    replying(rig, Reply("Let me **look**.", shell="touch made"))
    seq = rig.send("go")
    rig.csp("approve", rig.await_approval()["id"])
    rig.await_delivery(seq, cli, "answered")
    assert said(rig) == ["go", "Let me **look**.\n\nDone."]
    assert all(text in rig.turns()[0].system for text in ("Be mine.", "in a group chat"))
    assert (rig.root / "options").read_text() == ""  # its commands do not inherit the module


@pytest.mark.slow_start
def test_it_plans_writes_and_reviews_a_goal(rig, cli):
    plan = {"tasks": [{"id": "write", "title": "Write made.txt", "check": "cat made.txt"}]}

    def script(turn):
        if turn.tool_results:
            return Reply("NOOP" if "vote" in turn.tool_results[0].lower() else "I wrote it.")
        if "Plan this goal" in turn.newest:
            return Reply(f"```json\n{json.dumps(plan)}\n```")
        if "Review " in turn.newest:
            return Reply(tool=("vote", {"choice": "approve"}))
        return Reply(shell="touch made.txt")

    rig.script = script
    rig.run("git", "commit", "--quiet", "--allow-empty", "--message", "Begin")
    rig.up(cli, wait=False)
    rig.csp("goal", "create", "Write made.txt", "--check", "cat made.txt")
    rig.csp("goal", "plan", "g1")
    rig.csp("goal", "start", "g1")
    goal = await_the_end(rig, "g1")
    assert goal["status"] == "done", goal["timeline"]
    assert rig.run("git", "ls-tree", "-r", "--name-only", goal["branch"]).stdout == "made.txt\n"
