"""The model has the current briefing in whichever conversation its CLI is in."""

import pytest

from tests.real.customised import customised
from tests.real.drivers import has_counted_all
from tests.real.requests import VOID, after
from tests.real.shared_rooms import only_with
from tests.rig.dialogue import Reply


@pytest.mark.slow_start
@only_with("earlier_conversation")
def test_an_edit_follows_the_human_into_a_new_conversation_and_back(rig, cli, driver):
    def instruct(text):
        (rig.work / "CSP.md").write_text(text)
        rig.ask(f"after {len(rig.turns())} turns")

    rig.up(cli)
    instruct("Use tabs.")
    rig.pane(cli).command(driver.new_conversation)
    rig.await_idle()
    rig.ask("anew")
    assert "after 0 turns" not in rig.model.last_request
    assert "Use tabs." in rig.model.last_request
    instruct("")

    rig.pane(cli).command(driver.earlier_conversation)
    rig.pane(cli).see("enter resume")
    rig.pane(cli).type("after 0 turns")
    rig.until(lambda: not rig.pane(cli).shows("anew"), "the list to narrow")
    rig.pane(cli).press("Enter")
    rig.await_idle()
    rig.ask("back again")
    assert "after 0 turns" in rig.model.last_request
    assert VOID in after("Use tabs.", rig.model.last_request)


@pytest.mark.slow_start
@only_with("rewind")
@customised
def test_an_edit_is_told_again_after_a_rewind_and_usage_stays_exact(room, cli, driver):
    room.ask("first words")
    (room.work / "CSP.md").write_text("Use tabs.")
    room.ask("taken back")
    room.await_idle()
    for keys, shown in driver.rewind:
        for key in keys.split():
            room.pane(cli).press(key)
        room.pane(cli).see(shown)
    room.until(
        lambda: "draft in its input box" in room.seat(cli)["detail"], "the prompt to be back"
    )
    room.pane(cli).press("C-c")
    room.ask("again")
    assert "first words" in room.model.last_request
    assert "taken back" not in room.model.last_request
    assert "Use tabs." in room.model.last_request
    room.until(lambda: has_counted_all(room, cli), f"the counts to be {room.model.billed(cli)}")


@pytest.mark.slow_start
def test_claude_keeps_its_briefing_in_a_session_that_it_moved_to_the_background(rig):
    def is_briefed():
        return all(text in rig.model.last_request for text in ("in a group chat", "Use tabs."))

    (rig.work / "CSP.md").write_text("Use tabs.")
    rig.script = lambda turn: Reply(f"at {len(rig.turns())}")
    rig.up("claude")
    rig.ask("first words")
    pane = rig.pane("claude")
    pane.press("Left")
    pane.see("moved to the background")
    rig.until(lambda: "in the background" in rig.seat("claude")["delivery"], "the keyboard")
    pane.press("Escape")
    pane.see("for agents")
    assert rig.ask("second words") == {"claude": "at 2"}
    assert rig.ask("third words") == {"claude": "at 3"}
    rig.await_idle()
    pane.command("/clear")
    rig.until(lambda: not pane.shows("third words"), "a new conversation")
    rig.ask("anew")
    assert "first words" not in rig.model.last_request
    assert is_briefed()

    rig.ask("a little more")
    full = iter([Reply(shell="echo hi", input_tokens=999_000)])
    rig.script = lambda turn: next(full, Reply("Done."))
    rig.ask("fill the window")
    assert "anew" not in rig.model.last_request
    assert is_briefed()
