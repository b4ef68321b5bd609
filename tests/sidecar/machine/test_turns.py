"""How a turn ends, and whose answer its reply is."""

import pytest

from csp.protocol.sidecar import Claim, EndTurn
from csp.sidecar.observation.screen_reply import Recording
from tests.support.seat import RULE, TEXT, Bench, box, screen


def test_the_hooks_reply_answers_the_delivery(working):
    working.wait(3600)
    working.hook("Stop", "exact\treply \ud83d")
    working.show(report="done")
    working.wait(60)
    (reply,) = working.of(EndTurn)
    assert (reply.reply, reply.messages, reply.private) == ("exact\treply ?", [7], False)
    assert (working.trail, working.state) == (["submitted"], "idle")
    working.mail(version=2)
    assert working.of(Claim)[-1].roster == ["human", "bob"]


@pytest.mark.parametrize(("report", "outcome"), [("idle", "cancelled"), ("error", "failed")])
def test_a_turn_that_ends_without_a_hook_is_reported(working, report, outcome):
    working.show(report=report)
    working.wait(1)
    assert (working.trail, working.state) == (["submitted", outcome], "idle")


def test_a_subagents_hook_ends_nothing(working):
    payload = {"hook_event_name": "Stop", "agent_id": "a1", "last_assistant_message": "inner"}
    assert working.seat.on_hook(payload, working.time) == []


def test_a_prompt_that_the_human_queued_behind_the_rooms_turn_stays_private(working):
    working.press(b"mine\r")
    working.hook("UserPromptSubmit", "mine")
    working.hook("Stop", "for the room")
    working.hook("Stop", "for the human")
    assert [(r.private, r.typed) for r in working.of(EndTurn)] == [(False, None), (True, "mine")]


def test_an_urgent_message_interrupts_once_and_never_a_dialog_or_a_menu(working):
    working.effects.clear()
    working.show(report="blocked")
    working.mail(version=2, urgent=9)
    assert working.typed == b""
    working.show(screen("Select a model"), "working")
    assert working.typed == b""
    working.show(box())
    working.wait(600)
    assert working.typed == b"\x1b"


def test_a_brief_stop_still_ends_the_rooms_turn(working):
    working.press(b"\x1b")
    working.show(report="idle")
    working.show(report="working")
    working.hook("UserPromptSubmit", "mine")
    working.hook("Stop", "for the human")
    assert working.trail == ["submitted", "cancelled"]
    assert [(reply.private, reply.messages) for reply in working.of(EndTurn)] == [(True, [])]


@pytest.mark.parametrize("talked", [False, True])
def test_a_turn_that_the_cli_begins_is_private_if_the_task_may_be_the_humans(talked):
    bench = Bench("claude")
    if talked:
        bench.hook("UserPromptSubmit", "mine")
        bench.hook("Stop", "started")
    bench.hook("UserPromptSubmit", "<task-notification>")
    bench.hook("Stop", "finished")
    assert (bench.of(EndTurn)[-1].private, bench.of(EndTurn)[-1].follow_up) == (talked, True)


def test_the_screen_stands_in_for_a_missing_hook_and_a_late_one_adds_nothing(working):
    working.show(report="done")
    working.wait(6)
    assert len(working.of(Recording)) == 1
    working.effects += working.seat.on_screen_reply("from the screen", working.time)
    working.hook("Stop", "from the hook")
    assert [reply.source for reply in working.of(EndTurn)] == ["screen"]


def test_a_subagents_report_belongs_to_whoever_began_it():
    bench = Bench("claude")

    def turn(prompt, *running):
        if prompt:
            bench.hook("UserPromptSubmit", prompt)
        tasks = [{"id": name, "type": "subagent"} for name in running]
        payload = {"hook_event_name": "Stop", "background_tasks": tasks}
        (reply,) = bench.seat.on_hook(payload, bench.time)
        return "private" if reply.private and not reply.follow_up else reply.interim

    def deliver():
        bench.show(screen(RULE, "❯", RULE, y=1), "idle")
        bench.offer()
        bench.hook("UserPromptSubmit", TEXT)

    assert turn("in private", "mine-1") == "private"
    deliver()
    assert turn(None, "mine-1") is False
    deliver()
    assert turn(None, "mine-1", "ours-1", "ours-2") is True
    assert turn("<task-notification> mine-1", "ours-1", "ours-2") == "private"
    assert turn("<task-notification> ours-1", "ours-2") is True
    assert turn("<task-notification> ours-2") is False
