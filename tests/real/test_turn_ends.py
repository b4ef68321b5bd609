"""A turn ends when the CLI has stopped working, and nothing that it says is dropped."""

import threading

import pytest

from tests.real.drivers import TASK, replying, said
from tests.real.shared_rooms import only_with
from tests.rig.dialogue import Reply
from tests.support.sandbox import PATIENCE


@only_with("subagent")  # aider has no tools either
def test_a_pause_for_a_tool_is_not_the_end_of_the_turn(room, cli, driver):
    # Qwen Code refuses a command that begins with a long sleep.
    line = "touch made; sleep 5" if cli == "qwen" else "sleep 5; touch made"
    call = Reply("Let me look.", shell=line)
    room.script = lambda turn: Reply("The answer.") if turn.tool_results else call
    seq = room.send("go")
    room.await_state(cli, "asking")
    pane = room.pane(cli)

    def approve_once_it_shows():  # a dialog is drawn a moment before it takes keys
        if pane.shows(driver.permission_shows):
            pane.press("Enter")
        return room.seat(cli)["state"] != "asking"

    room.until(approve_once_it_shows, "the approval")
    room.await_delivery(seq, cli, "answered")
    assert said(room) == ["go", "Let me look.\n\nThe answer."]
    assert (room.work / "made").exists()


@only_with("subagent")
def test_a_subagents_end_is_not_the_end_of_the_turn(room, cli, driver):
    def script(turn):
        news = turn.text + turn.system + "".join(turn.tool_results)
        if "complete_task" in turn.tools:
            return Reply(tool=("complete_task", {"result": {"response": "FINDINGS"}}))
        if "SubagentHandback" in turn.tools:  # in auto mode
            return Reply(tool=("SubagentHandback", {"message": "FINDINGS"}), seconds=2)
        if turn.newest.endswith(TASK):
            return Reply("FINDINGS", seconds=2)
        if turn.newest.endswith("delegate"):
            return driver.subagent
        if "FINDINGS" in news:
            return Reply("The answer.")
        if cli == "codex":
            return Reply(tool=("wait_agent", {}))
        return Reply("It has begun.")

    room.script = script
    assert room.ask("delegate") == {cli: "The answer."}
    assert "FINDINGS" not in said(room)


def said_by(room, cli):
    return [message["content"] for message in room.log() if message["from"] == cli]


@only_with("note")
def test_a_note_and_an_open_question_are_posted_while_the_turn_goes_on(room, cli, driver):
    replies, is_read = iter([driver.note, driver.open_question]), threading.Event()
    room.script = lambda turn: next(replies, None) or (is_read.wait(PATIENCE) and Reply("Done."))
    seq = room.send("go")
    early = ["The disk is full.", "Which colour?\n- red\n- blue"]
    room.until(lambda: said_by(room, cli) == early, "the note and the question")
    assert room.message(seq)["deliveries"] == {cli: "submitted"}
    answer = room.send("blue")
    is_read.set()
    room.await_delivery(answer, cli, "answered")
    assert said_by(room, cli) == [*early, "Done.", "Done."]
    assert room.turns()[-1].newest == "[from human] blue"


@only_with("proposed_plan")
def test_a_proposed_plan_is_the_reply_and_is_carried_out_once_approved(room, cli, driver):
    def propose():
        room.script = lambda turn: driver.proposed_plan
        assert room.ask("plan it") == {cli: "Here it is.\n\n# Plan\n1. Count on."}
        approval = room.await_approval()
        assert "# Plan\n1. Count on." in approval["detail"]
        room.script = lambda turn: Reply(f"On {turn.newest}")
        return approval["id"]

    room.pane(cli).command(driver.question_mode)
    room.await_idle()
    room.csp("deny", propose(), "think again")
    room.until(lambda: "think again" in room.turns()[-1].text, "the reason to reach the model")
    room.csp("approve", propose())
    room.until(lambda: said_by(room, cli)[-1] == "On Implement the plan.", "its report")


@only_with("plan")
def test_a_plan_is_shown_and_approved_from_the_queue(room, cli, driver):
    room.script = driver.plan()
    seq = room.send("Make a plan.")
    approval = room.await_approval()
    assert "1. Count on.\n2. Stop." in approval["detail"]
    room.csp("approve", approval["id"])
    room.await_delivery(seq, cli, "answered")
    assert said(room)[-1] == "Carried out."


def reach_the_limit(room, cli, seconds):
    replying(room, Reply(limit_resets_in=seconds), Reply("Finished."))
    seq = room.send("A long job.")
    room.until(lambda: "usage limit" in room.seat(cli)["detail"], "the limit to show")
    waiting = room.send("And then?")
    room.await_delivery(waiting, cli, "held", "usage limit")
    assert room.message(seq)["deliveries"] == {cli: "submitted"}
    return seq, waiting


@only_with("waits_at_a_limit")
def test_a_turn_fails_at_a_limit_only_once_the_cli_stops_waiting(room, cli, driver):
    seq, waiting = reach_the_limit(room, cli, 3600)
    room.pane(cli).press(driver.cancel)
    room.await_delivery(seq, cli, "failed", "limit")
    room.await_delivery(waiting, cli, "answered")


@only_with("waits_at_a_limit")
def test_an_urgent_message_ends_the_wait_for_a_limit(room, cli):
    _, waiting = reach_the_limit(room, cli, 3600)
    room.call("message.send", content="stop now", urgent=True)
    room.await_delivery(waiting, cli, "answered")
    assert "stop now" in room.turns()[1].text


@pytest.mark.slow_start  # it goes on a minute or two after the reset
@only_with("waits_at_a_limit")
def test_what_is_finished_after_a_limit_is_the_answer(room, cli, monkeypatch):
    monkeypatch.setattr("tests.support.sandbox.PATIENCE", 200)
    seq, waiting = reach_the_limit(room, cli, 10)
    room.await_delivery(waiting, cli, "answered")
    answers = {m["content"]: m["answers"] for m in room.log() if m["from"] == cli}
    assert answers == {"Finished.": [seq], "Done.": [waiting]}


@pytest.mark.slow_start  # it waits for the next full minute
@only_with("schedule")
def test_what_it_has_scheduled_for_the_room_is_posted(room, cli, driver):
    replying(room, *driver.schedule, Reply("I will look later."), Reply("It is green."))
    assert room.ask("Watch the build.") == {cli: "I will look later."}
    room.until(lambda: said(room)[-1] == "It is green.", "the later answer")
