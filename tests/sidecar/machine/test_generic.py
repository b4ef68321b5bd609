"""A program without a profile of its own: when it gets a message, and what counts as its reply."""

import pytest

from csp.protocol.sidecar import Claim, EndTurn, StateReport
from csp.sidecar.observation.cli_state import Tty
from csp.sidecar.observation.screen_reply import Recording
from tests.support.seat import TEXT, Bench, screen


def test_a_generic_program_is_not_typed_into_at_a_question():
    bench = Bench("generic")
    bench.show(screen("Overwrite? [y/N]"))
    bench.mail()
    bench.wait(600)
    assert (bench.state, bench.of(Claim)) == ("asking", [])


def test_a_generic_program_that_redraws_but_ignores_enter_gives_no_receipt():
    bench = Bench("generic")
    bench.show(screen(">"))
    bench.mail()
    bench.wait(1)
    bench.offer()
    bench.show(screen(f"> {TEXT}"))
    bench.wait(0.5)
    bench.show(screen("a spinner", f"> {TEXT}"))
    assert (bench.typed[-1:], bench.trail) == (b"\r", [])
    bench.show(screen(f"> {TEXT}", ""))
    assert bench.trail == ["submitted"]


@pytest.mark.parametrize("keys", [b"rm \x01\x15\x05", b"r\t\x7f\x7f", b"\x1b."], ids=range(3))
def test_only_the_bare_prompt_ends_a_shells_draft(keys):
    bench = Bench("shell")
    bench.show(screen("$"))
    bench.press(keys)
    bench.show(screen("$ rm"))
    bench.mail()
    bench.wait(600)
    assert (bench.state, bench.of(Claim)) == ("typing", [])
    bench.press(b"\x15")
    bench.show(screen("$"))
    bench.wait(2)
    assert len(bench.of(Claim)) == 1


def test_a_question_that_opens_ahead_of_our_text_gets_no_enter():
    bench = Bench("generic")
    bench.show(screen(">"))
    bench.mail()
    bench.wait(1)
    bench.offer()
    bench.show(screen(">", f"Delete all? [Y/n] {TEXT}"))
    bench.wait(600)
    assert (bench.typed[-1:], bench.state) == (b"~", "asking")


def test_a_program_that_is_not_reading_yet_is_not_typed_ahead_of():
    bench = Bench("generic", Tty(line_buffered=True))
    bench.show(screen("Loading", ""))
    bench.wait(20)
    assert bench.state == "starting"
    bench.seat.observed.note_tty(Tty(line_buffered=True, is_read=True))
    bench.wait(1)
    assert bench.state == "idle"


@pytest.mark.parametrize("asks", ["Password:", "Key >"])
def test_what_is_typed_unechoed_is_never_passed_on(asks):
    bench = Bench("generic")
    bench.show(screen(asks))
    bench.wait(3)
    bench.press(b"hunter2\r")
    bench.show(screen(asks, "Welcome", ">"))
    bench.wait(60)
    bench.effects += bench.seat.on_screen_reply("Welcome", bench.time)
    assert "hunter2" not in str(bench.of(EndTurn))


def answered_without_a_prompt():
    bench = Bench("generic")
    bench.show(screen(""))
    bench.mail()
    bench.wait(3)
    bench.offer()
    bench.show(screen(TEXT))
    bench.wait(1)
    prints(bench, "Thinking.")
    return bench


def prints(bench, line):
    """The program prints a line and falls quiet. Any search of its screen finds that line."""
    searches = len(bench.of(Recording))
    bench.effects += bench.seat.on_output(f"{line}\r\n".encode(), bench.time)
    bench.show(screen(line, ""))
    bench.wait(3)
    if len(bench.of(Recording)) > searches:
        bench.effects += bench.seat.on_screen_reply(line, bench.time)
    bench.step()


def test_what_a_program_prints_after_a_long_pause_is_posted_too():
    bench = answered_without_a_prompt()
    bench.wait(60)
    prints(bench, "It is 42.")
    replies = [(turn.reply, turn.messages, turn.private) for turn in bench.of(EndTurn)]
    assert replies == [("Thinking.", [7], False), ("It is 42.", [], False)]
    assert b"Thinking" not in bench.of(Recording)[-1].output


def test_what_follows_a_key_of_the_humans_is_no_part_of_the_rooms_answer():
    bench = answered_without_a_prompt()
    bench.press(b"my own question\r")
    prints(bench, "private")
    assert [turn.private for turn in bench.of(EndTurn)] == [False, True]


def test_a_program_that_prints_for_ever_does_not_fill_the_room():
    bench = answered_without_a_prompt()
    for number in range(50):
        prints(bench, f"tick {number}")
    assert len(bench.of(EndTurn)) == 20


def test_mail_behind_a_screen_that_never_rests_has_a_reason_and_a_way_out():
    bench = Bench("generic")
    bench.mail()
    details = []
    for second in range(90):
        bench.show(screen(f"the time is {second}", ""))
        bench.wait(1)
        details.append(bench.of(StateReport)[-1].detail)
    assert (bench.state, details[30]) == ("busy", "")
    assert "give it a profile" in details[-1]


@pytest.mark.parametrize(
    ("rows", "is_held"),
    [
        (["ok", "you [2]:"], False),
        (["ok", "sql>"], False),
        (["Drop the table [yes]:"], True),
        (["Drop the table? >"], True),
        (["Drop the table", ""], True),
    ],
)
def test_a_generic_program_gets_nothing_at_another_prompt_than_its_usual_one(rows, is_held):
    bench = Bench("generic")
    bench.show(screen("you [1]:"))
    bench.mail()
    bench.wait(60)
    bench.offer()
    bench.show(screen(f"you [1]: {TEXT}"))
    bench.wait(0.5)
    bench.show(screen(f"you [1]: {TEXT}", *rows))
    bench.wait(600)
    bench.effects += bench.seat.on_screen_reply("ok", bench.time)
    bench.mail(version=2)
    bench.wait(600)
    assert (bench.state, len(bench.of(Claim))) == (("unknown", 1) if is_held else ("idle", 2))
