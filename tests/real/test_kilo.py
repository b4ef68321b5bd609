"""What is particular to Kilo: background subagents, prompts that wait, plans and goals."""

import threading

import pytest

from tests.real.drivers import TASK, replying, said
from tests.real.shared_rooms import only_for
from tests.real.test_goal import doing_one_task
from tests.rig.dialogue import Reply
from tests.support.sandbox import PATIENCE

pytestmark = [pytest.mark.slow_start, only_for("kilo")]
IN_THE_BACKGROUND = {
    "description": "Help",
    "prompt": TASK,
    "subagent_type": "general",
    "background": True,
}
PLAN = ".kilo/plans/count.md"


def test_the_answer_comes_after_a_background_subagent_has_reported(room, cli):
    may_report = threading.Event()

    def script(turn):
        if turn.newest.endswith(TASK):
            may_report.wait(PATIENCE)
            return Reply("FINDINGS")
        if "FINDINGS" in turn.text:
            return Reply("The answer.")
        return (
            Reply("It has begun.") if turn.tool_results else Reply(tool=("task", IN_THE_BACKGROUND))
        )

    room.script = script
    seq = room.send("delegate")
    room.await_delivery(seq, cli, "submitted", "a subagent runs")
    may_report.set()
    room.await_delivery(seq, cli, "answered")
    assert said(room) == ["delegate", "It has begun.", "The answer."]


def test_a_message_waits_for_the_prompt_that_the_human_typed_during_a_turn(room, cli):
    is_typed = threading.Event()
    answers = iter(["First.", "Private.", "Second."])
    room.script = lambda turn: is_typed.wait(PATIENCE) and Reply(next(answers))
    room.await_delivery(room.send("one"), cli, "submitted")
    waiting = room.send("two")
    pane = room.pane(cli)
    pane.type("just between us")
    pane.see("just between us")
    pane.press("Enter")
    pane.see("QUEUED")
    is_typed.set()
    room.await_delivery(waiting, cli, "answered")
    assert said(room) == ["one", "two", "First.", "Second."]
    assert [turn.newest for turn in room.turns()][1:] == ["just between us", "[from human] two"]


@pytest.mark.parametrize(
    ("choice", "posted"),
    [
        ("Continue here", ["The plan.\n\nCarried out."]),
        ("Start new session", ["The plan.", "Carried out."]),
    ],
)
def test_a_plan_is_approved_from_the_queue_and_its_result_is_posted(room, cli, choice, posted):
    write = Reply(tool=("write", {"filePath": PLAN, "content": f"1. {choice}."}))
    finish = Reply("The plan.", tool=("plan_exit", {"path": PLAN}))
    replying(room, write, finish, Reply("Carried out."))
    pane = room.pane(cli)
    pane.command("/agents")
    pane.see("Select agent")
    pane.type("plan")
    room.until(lambda: not pane.shows("Debug"), "the list to be filtered")
    pane.press("Enter")
    pane.see("┃ Plan ·")
    room.send("Make a plan.")
    approval = room.await_approval()
    assert approval["summary"] == "Ready to implement?"
    room.call("approval.decide", id=approval["id"], verdict="answer", text=choice)
    room.until(lambda: said(room)[1:] == posted, "the plan and its result")


def test_the_model_cannot_leave_a_suggestion_open(room):
    room.ask("hello")
    tools = room.turns()[0].tools
    assert ("question" in tools, "suggest" in tools) == (True, False)


def test_it_plans_writes_and_reviews_a_goal(rig, cli):
    rig.script = doing_one_task(Reply(tool=("write", {"filePath": "a.txt", "content": "a\n"})))
    rig.run("git", "commit", "--quiet", "--allow-empty", "--message", "Begin")
    rig.up(cli)
    rig.csp("goal", "create", "Write a.txt", "--yes", "--check", "test -f a.txt")
    rig.until(lambda: rig.call("goal.get", id="g1")["status"] == "done", "the goal")
    assert rig.run("git", "diff", "--name-only", "HEAD", "csp/g1").stdout == "a.txt\n"
    assert rig.run("git", "status", "--porcelain", "-uall").stdout == ""
