"""When a turn of Claude Code ends, and with which words: from its hooks and its transcript."""

import pytest

from csp.protocol.sidecar import EndTurn, StateReport
from csp.sidecar.events import Event
from csp.sidecar.pending_call import PendingCall
from csp.sidecar.profiles.adapter import with_its_diff
from csp.sidecar.profiles.claude import sessions
from csp.sidecar.profiles.claude.turns import ClaudeTurnReader, finished_turns
from tests.support.seat import RULE, TEXT, Bench, screen

END = {"type": "system", "subtype": "turn_duration"}
GO_ON = "Your claude.ai usage limit has reset. Continue the task."
WAITS = "    Continuing automatically at 6:24am · esc to cancel"


def box(draft="", footer="footer", above="history"):
    return screen(above, RULE, f"❯ {draft}".rstrip(), RULE, footer, y=2)


@pytest.fixture
def working():
    bench = Bench("claude")
    bench.show(box())
    bench.show(report="idle")
    bench.mail()
    bench.offer()
    bench.show(box(TEXT))
    bench.show(box(), "working")
    bench.hook("UserPromptSubmit", TEXT)
    return bench


def stop(bench, text, **fields):
    payload = {"hook_event_name": "Stop", "last_assistant_message": text, "stop_hook_active": False}
    bench.effects += bench.seat.on_hook(payload | fields, bench.time)
    bench.step()


def tell(bench, means, text):
    bench.effects += bench.seat.on_event(Event(means, text), bench.time)


def replies(bench):
    """Return each with the messages that it answers, or with what else it is."""
    return [
        (turn.reply, "private" if turn.private else "note" if turn.is_note else turn.messages)
        for turn in bench.of(EndTurn)
    ]


def test_a_reply_waits_for_the_end_of_the_turn_and_takes_in_the_words_before_it(working):
    stop(working, "Done.")
    working.wait(60)
    assert replies(working) == []
    tell(working, "ended", "The answer.\n\nDone.")
    assert replies(working) == [("The answer.\n\nDone.", [7])]


@pytest.mark.parametrize("has_a_transcript", [True, False])
def test_words_from_which_it_is_sent_back_are_a_note(working, has_a_transcript):
    stop(working, "41")
    if has_a_transcript:
        tell(working, "sent back", "41")
    stop(working, "42", stop_hook_active=True)
    working.show(report="done")
    working.wait(3)
    assert replies(working) == [("41", "note"), ("42", [7])]


def test_with_no_transcript_a_queued_private_answer_is_still_not_the_rooms(working):
    working.hook("UserPromptSubmit", "my own")
    stop(working, "public")
    stop(working, "secret")
    working.show(report="done")
    working.wait(3)
    assert replies(working) == [("public", [7]), ("secret", "private")]


def test_a_prompt_that_it_scheduled_belongs_to_the_turn_that_did_so(working):
    stop(working, "Later.", session_crons=[{"prompt": "Look"}])
    tell(working, "ended", "")
    for prompt in ("my own", "Look"):
        working.hook("UserPromptSubmit", prompt)
        working.hook("Stop", f"about {prompt}")
    assert replies(working)[1:] == [("about my own", "private"), ("about Look", [])]


def test_a_scheduled_prompt_that_fires_before_the_turn_is_written_down_is_the_rooms(working):
    stop(working, "Later.", session_crons=[{"prompt": "Look"}])
    working.hook("UserPromptSubmit", "Look")
    tell(working, "ended", "")
    working.hook("Stop", "It is green.")
    assert replies(working) == [("Later.", [7]), ("It is green.", [])]


def test_a_turn_outlasts_a_limit_for_which_the_cli_waits(working):
    working.hook("StopFailure", "You've hit your limit")
    working.show(box(footer=WAITS), "error")
    working.wait(5 * 3600)
    assert working.of(StateReport)[-1].detail.endswith("reset. Continuing automatically at 6:24am")
    assert working.of(StateReport)[-1].stall == "usage_limit"
    working.show(box(), "working")
    working.hook("UserPromptSubmit", GO_ON)
    working.hook("Stop", "Finished.")
    assert (working.trail, replies(working)) == (["submitted"], [("Finished.", [7])])


def test_a_turn_fails_if_it_does_not_wait_and_is_answered_if_it_goes_on_after_all(working):
    working.hook("StopFailure", "You've hit your limit")
    working.show(box(above=WAITS), "error")  # only quoted
    working.wait(3)
    assert (working.trail, working.state) == (["submitted", "failed"], "idle")
    working.hook("UserPromptSubmit", GO_ON)
    working.hook("Stop", "Finished.")
    assert replies(working) == [("Finished.", [7])]


@pytest.mark.parametrize(("blocked", "state"), [(TEXT, "failed"), ("my own words", "submitted")])
def test_a_prompt_that_a_hook_blocks_fails_and_counts_as_untold(working, blocked, state):
    entry = {
        "type": "system",
        "content": f"Blocked by hook: no\n\nOriginal prompt: {blocked}",
        "promptSubmitEnding": {"promptKept": False},
    }
    for event in ClaudeTurnReader().read(entry):
        tell(working, event.means, event.text)
    working.step()
    assert (working.trail[-1], working.of(StateReport)[-1].roster) == (state, None)


def wrote(text, reason="end_turn"):
    message = {"id": text, "content": [{"type": "text", "text": text}], "stop_reason": reason}
    return {"type": "assistant", "message": message}


def prompt(text, **facts):
    return {"type": "user", "message": {"content": text}, **facts}


@pytest.mark.parametrize(
    ("entries", "reply"),
    [
        (
            [wrote("A.", "tool_use"), prompt("Summary", isCompactSummary=True), wrote("B.")],
            "A.\n\nB.",
        ),
        (
            [wrote("Cut sh", "max_tokens"), prompt("Resume", isMeta=True), wrote("ort.")],
            "Cut short.",
        ),
        ([wrote("I will vote.", "tool_use"), wrote("NOOP")], "NOOP"),
        (
            [wrote("41"), prompt("Test", isMeta=True, hookFeedback={"event": "Stop"}), wrote("42")],
            "42",
        ),
        (
            [wrote("A.", "tool_use"), prompt(GO_ON, turnOrigin="auto_continuation"), wrote("B.")],
            "A.\n\nB.",
        ),
        ([wrote("Interrupted.", "tool_use"), prompt("Another"), wrote("B.")], "B."),
    ],
)
def test_the_reply_in_a_transcript(entries, reply):
    reader = ClaudeTurnReader()
    events = [event for entry in (prompt(TEXT), *entries, END) for event in reader.read(entry)]
    assert [event.text for event in events if event.means == "ended"] == [reply]
    assert list(finished_turns(entries))[-1][:2] == ("said", reply)


def test_writing_over_a_file_shows_what_it_removes(tmp_path):
    call = PendingCall("1", "Write", {"file_path": "a.py", "content": "one\nthree\n"})
    assert with_its_diff(call, str(tmp_path)) == call
    (tmp_path / "a.py").write_text("one\ntwo\n")
    replacing = with_its_diff(call, str(tmp_path))
    assert " one\n-two\n+three" in replacing.detail
    assert replacing.files == ["a.py"]


def test_a_project_can_turn_the_hooks_on_again(tmp_path):
    (tmp_path / "settings.json").write_text('{"disableAllHooks": true}')
    assert sessions.setting_against_hooks(tmp_path, tmp_path).startswith("disableAllHooks in")
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.json").write_text('{"disableAllHooks": false}')
    assert sessions.setting_against_hooks(tmp_path, tmp_path) == ""
