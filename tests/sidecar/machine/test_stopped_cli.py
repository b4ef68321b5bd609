"""A CLI that has stopped reading gets no key."""

from csp.protocol.sidecar import Claim, StateReport
from csp.sidecar.observation.cli_state import Tty
from tests.support.seat import PASTE, TEXT, box


def stop_reading(bench, view=None):
    bench.time += 0.01
    bench.view = view or bench.view
    bench.effects += bench.seat.on_output(b"\x1b[?2004l", bench.time)
    bench.step()


def test_a_box_left_on_screen_by_a_cli_that_stopped_reading_takes_nothing(idle):
    stop_reading(idle)
    idle.mail(urgent=7)
    assert idle.state == "starting"
    idle.wait(600)
    assert (idle.state, idle.of(Claim), idle.typed) == ("unknown", [], b"")


def test_a_cli_that_stopped_reading_at_work_gets_no_interrupt_key(working):
    stop_reading(working)
    working.mail(version=2, urgent=8)
    working.wait(600)
    assert working.typed == PASTE + b"\t"


def test_a_cli_that_stops_reading_after_the_submit_key_has_given_no_receipt(pasted):
    pasted.show(box(TEXT))
    stop_reading(pasted, box())
    pasted.wait(600)
    assert pasted.trail == []
    pasted.show(box())
    assert pasted.trail == ["unconfirmed"]


def test_a_cli_that_stops_reading_is_not_pressed_again_and_may_yet_give_a_receipt(pasted):
    pasted.show(box(TEXT))
    stop_reading(pasted)
    pasted.wait(2)
    pasted.show(box(), "working")
    assert (pasted.typed, pasted.trail) == (PASTE + b"\t", ["submitted"])


def test_a_cli_that_stops_reading_after_the_paste_gets_no_submit_key(pasted):
    stop_reading(pasted, box(TEXT))
    pasted.wait(600)
    assert pasted.typed == PASTE
    pasted.show(box())
    assert pasted.trail == ["queued"]


def test_a_cli_that_a_signal_stops_in_the_middle_of_a_paste_says_how_to_let_it_go_on(pasted):
    pasted.seat.observed.note_tty(Tty(stopped_pid=4321))
    pasted.step()
    assert "`kill -CONT 4321`" in pasted.of(StateReport)[-1].detail
    assert pasted.typed == PASTE
