"""Signs of a turn that come late, come twice or never come. No reply may go to the wrong turn."""

import pytest

from csp.protocol.sidecar import DeliveryProgress, EndTurn
from csp.sidecar.events import Event
from csp.sidecar.observation.screen_reply import Recording
from tests.support.seat import RULE, TEXT, Bench, box, screen


def tell(bench, *fields, **more):
    bench.effects += bench.seat.on_event(Event(*fields, **more), bench.time)
    bench.step()


def replies(bench):
    return [(end.reply, end.messages, end.private) for end in bench.of(EndTurn)]


@pytest.fixture
def claude():
    """Claude Code, at work on the room's message."""
    bench = Bench("claude")
    bench.show(screen(RULE, "❯", RULE, y=1), "idle")
    bench.offer()
    bench.hook("UserPromptSubmit", TEXT)
    bench.show(report="working")
    return bench


def test_a_new_prompt_ends_the_wait_for_a_usage_limit_and_does_not_answer_the_room(claude):
    claude.hook("StopFailure", "You have hit your limit")
    assert claude.trail == ["submitted"]
    claude.hook("UserPromptSubmit", "mine")
    claude.hook("Stop", "for the human")
    assert claude.of(DeliveryProgress)[-1].reason == "You have hit your limit"
    assert replies(claude) == [("for the human", [], True)]


def test_the_reply_to_a_prompt_that_was_queued_behind_a_failed_turn_stays_private(claude):
    claude.hook("UserPromptSubmit", "mine")
    claude.hook("StopFailure", "overloaded")
    claude.hook("Stop", "for the human")
    assert claude.trail == ["submitted", "failed"]
    assert replies(claude) == [("for the human", [], True)]


def test_a_report_of_the_rooms_subagent_does_not_make_the_humans_queued_prompt_public(claude):
    tell(claude, "reply", "started", subagents=("ours-1",))
    claude.hook("UserPromptSubmit", "mine")
    claude.hook("UserPromptSubmit", "mine again")
    claude.hook("UserPromptSubmit", "<task-notification> ours-1")
    claude.hook("Stop", "first")
    claude.hook("Stop", "second")
    last = claude.of(EndTurn)[-1]
    assert (last.reply, last.private, last.follow_up) == ("second", True, False)


@pytest.mark.parametrize("means", ["ended", "sent back", "said", "added", "usage"])
def test_a_transcript_that_trails_the_reply_posts_nothing_more(working, means):
    working.hook("Stop", "the answer")
    tell(working, means, "the answer")
    working.show(report="done")
    working.wait(600)
    assert (replies(working), working.state) == ([("the answer", [7], False)], "idle")


def test_a_held_reply_is_not_dropped_because_an_earlier_one_was_sent_back(working):
    tell(working, "reply", "the second try", was_sent_back=True)
    tell(working, "sent back", "the first try")
    tell(working, "ended", "the second try")
    assert replies(working) == [("the second try", [7], False)]


def test_a_held_reply_is_posted_from_its_hook_if_nothing_else_tells_of_the_turn(pasted):
    pasted.show(box(TEXT))
    pasted.show(box(), "working")
    tell(pasted, "reply", "the answer", was_sent_back=False)
    assert pasted.seat.awaits_the_transcript
    pasted.show(report="done")
    pasted.wait(600)
    assert (replies(pasted), pasted.of(Recording)) == ([("the answer", [7], False)], [])


def test_a_held_reply_is_kept_as_a_note_if_the_turn_is_then_interrupted(working):
    tell(working, "reply", "the answer", was_sent_back=False)
    working.show(report="idle")
    working.wait(600)
    assert working.trail == ["submitted", "cancelled"]
    assert [(end.reply, end.is_note) for end in working.of(EndTurn)] == [("the answer", True)]


def test_a_cli_that_falls_silent_after_its_state_reports_are_lost_was_interrupted(working):
    tell(working, "lost")
    working.wait(600)
    assert (working.trail, replies(working)) == (["submitted", "cancelled"], [])


def test_a_reply_is_read_again_if_output_came_while_the_screen_was_being_read():
    bench = Bench("generic")
    bench.show(screen(">>> "))
    bench.press(b"count()\r")
    bench.show(screen(">>> count()", "1", ">>> "))
    bench.wait(60)
    assert len(bench.of(Recording)) == 1
    bench.seat.on_output(b"2\r\n", bench.time)
    assert bench.seat.on_screen_reply("1", bench.time) == []
    bench.step()
    bench.wait(60)
    assert bench.of(Recording)[-1].output.endswith(b"2\r\n")
    (end,) = bench.seat.on_screen_reply("1\n2", bench.time)
    assert end.reply == "1\n2"
