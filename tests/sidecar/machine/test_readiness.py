"""When a seat is ready for a message, and why one waits."""

from dataclasses import replace

import pytest

from csp.protocol.sidecar import Claim, Mail, StateReport
from csp.sidecar.machine.seat_machine import DriverRequest
from tests.support.seat import RULE, Bench, box, screen


def test_an_idle_seat_asks_for_no_wake_up(idle):
    idle.wait(60)
    assert (idle.state, idle.deadline) == ("idle", float("inf"))


def test_a_box_that_is_drawn_before_the_first_report_is_not_yet_idle():
    bench = Bench()
    bench.show(box())
    assert bench.state == "starting"
    bench.wait(31)
    assert bench.state == "idle"


@pytest.mark.parametrize(
    ("view", "report", "state"),
    [
        (box("half a line"), "idle", "typing"),
        (box(), "working", "busy"),
        (box(), "blocked", "asking"),
        (screen("Select a model", "enter select · esc back"), "idle", "asking"),
        (screen("something new"), "idle", "unknown"),
        (screen(RULE, "!", RULE, y=1), "idle", "unknown"),
    ],
)
def test_only_an_idle_seat_claims_however_long_the_wait(idle, view, report, state):
    idle.show(view, report)
    idle.mail()
    idle.wait(86_400)
    assert (idle.state, idle.of(Claim), idle.typed) == (state, [], b"")
    idle.show(box(), "idle")
    assert len(idle.of(Claim)) == 1


def test_an_old_spinner_holds_a_message_only_until_the_screen_proves_still():
    bench = Bench()
    bench.wait(31)
    for second in range(60):
        bench.show(screen(f"Working ({second}s, esc to interrupt)", RULE, "›", RULE, y=2))
        bench.wait(1)
    assert {report.state for report in bench.of(StateReport)} == {"busy"}
    bench.wait(30)
    assert bench.state == "idle"


def test_the_hotkey_is_consumed(idle):
    idle.press(b"a\x1db")
    assert (idle.of(DriverRequest), idle.typed) == ([DriverRequest.POPUP], b"ab")


def test_mail_that_waits_for_output_to_pause_has_a_reason(idle):
    idle.seat.on_mail(Mail(version=1, urgent=None))
    for _ in range(12):
        idle.time += 1
        idle.show(is_current=False)
    assert (idle.state, idle.of(Claim)) == ("busy", [])
    assert "prints without a pause" in idle.of(StateReport)[-1].detail
    idle.show()
    assert idle.of(Claim)


def test_a_forced_delivery_spares_a_draft_and_ends_even_if_it_is_ignored(idle):
    idle.show(screen("something new"))
    idle.press(b"secret")
    idle.seat.on_mail(Mail(version=1, urgent=None, forced=True))
    idle.wait(600)
    assert (idle.state, idle.of(Claim)) == ("typing", [])
    idle.press(b"\x15")
    idle.wait(2)
    idle.offer()
    idle.wait(600)
    assert (idle.trail, idle.state) == (["unconfirmed"], "unknown")


def test_a_draft_in_grey_with_the_cursor_at_home_is_no_hint(idle):
    idle.press(b"my draft\x01")
    idle.show(replace(box("my draft"), solid=box().solid, x=2))
    idle.wait(60)
    assert idle.state == "typing"


def test_a_draft_stays_one_while_the_cli_starts_its_tools():
    bench = Bench()
    bench.show(box("fix the"), report="idle")
    bench.seat.observed.is_ready = False
    bench.step()
    assert bench.state == "typing"
    bench.show(box())
    assert bench.state == "starting"


def test_a_conversation_that_another_codex_has_open_is_named():
    bench = Bench()
    locked = "  🔒  This conversation is open in another app      r to retry"
    bench.show(screen("› hello", "", locked, "   r retry   f fork   ^c/q exit"), report="idle")
    assert bench.state == "asking"
    assert "press r in this pane" in bench.of(StateReport)[-1].detail
