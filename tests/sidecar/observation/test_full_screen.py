"""A full-screen program without a profile, whose dialogs have words that CSP does not know."""

import dataclasses

import pytest

from csp.protocol.sidecar import Claim, DeliveryProgress, Mail, StateReport
from csp.sidecar.delivery.base import GuardedKeys
from tests.support.seat import RULE, TEXT, Bench, box, screen

ENTER = b"\r"
REDRAWN = f"\x1bM\x1b(0lqqk\x1b(B\x1b[3;1H› \x1b[1m{TEXT}"  # as curses does it
MENU = screen("Wipe the disk", "* Go ahead", "  Stop", y=1)


def framed(draft="", footer="model 3"):
    """The cursor is left below all that the program draws."""
    return screen("history", RULE, f"› {draft}".rstrip(), RULE, footer, "")


def under_a_dialog(draft):
    return screen("Wipe the disk: [OK] Stop", RULE, f"› {draft}".rstrip(), RULE, "footer", y=2)


def pasted(drawn=box):
    bench = Bench("generic")
    bench.show(drawn())
    bench.mail()
    bench.wait(60)
    bench.offer()
    return bench


def answered(drawn=box):
    bench = pasted(drawn)
    bench.show(drawn(TEXT))
    bench.wait(1.05)
    bench.show(drawn())
    bench.wait(600)
    bench.effects += bench.seat.on_screen_reply("ok", bench.time)
    assert (bench.typed.count(ENTER), bench.trail) == (1, ["submitted"])
    return bench


def claims_more(bench):
    bench.mail(version=2)
    bench.wait(600)
    return len(bench.of(Claim)) == 2


@pytest.mark.parametrize(
    ("drawn", "later", "is_held"),
    [
        (box, screen("a reply", "more", RULE, "›", RULE, "another footer", y=3), False),
        (box, MENU, True),
        (box, screen("Wipe the disk", ""), True),
        (framed, framed(footer="model 41"), False),
        (framed, framed(footer="Go ahead, or stop"), True),
    ],
)
def test_a_message_waits_for_the_prompt_of_the_last_delivery(drawn, later, is_held):
    bench = answered(drawn)
    bench.show(later)
    assert claims_more(bench) is not is_held
    assert ("/force" in bench.of(StateReport)[-1].detail) is is_held


def test_a_process_that_it_has_started_since_holds_a_message_until_it_ends():
    bench = answered()
    bench.seat.observed.processes = frozenset([7])
    assert not claims_more(bench)
    assert bench.seat.needs_the_processes
    assert "a process that it started" in bench.of(StateReport)[-1].detail
    bench.seat.observed.processes = frozenset()
    bench.wait(1)
    assert len(bench.of(Claim)) == 2


def test_force_delivers_and_accepts_the_new_prompt_and_processes():
    bench = answered()
    bench.show(other := screen("history", "sql>", "footer", y=1))
    bench.seat.observed.processes = frozenset([7])
    assert not claims_more(bench)
    bench.seat.on_mail(Mail(version=3, urgent=None, forced=True))
    bench.step()
    bench.offer()
    bench.wait(2)
    assert bench.typed.count(ENTER) == 2
    bench.show(other)
    bench.wait(600)
    bench.effects += bench.seat.on_screen_reply("ok", bench.time)
    bench.step()
    assert bench.state == "idle"


@pytest.mark.parametrize("after", [MENU, box(), under_a_dialog(""), under_a_dialog(TEXT)])
def test_no_enter_follows_a_paste_that_a_dialog_may_have_met(after):
    bench = pasted()
    bench.show(after)
    bench.wait(600)
    assert ENTER not in bench.typed
    assert bench.trail in (["unconfirmed"], ["queued"])


@pytest.mark.parametrize("drawn", [box, framed])
@pytest.mark.parametrize("shown", [TEXT, "[Pasted 40 lines]"])
def test_enter_follows_the_text_or_what_stands_for_it(drawn, shown):
    bench = pasted(drawn)
    bench.show(drawn(shown))
    bench.wait(1.05)
    assert bench.typed.count(ENTER) == 1


def flash(bench, output, view):
    """The program draws `output`, and then `view`, between two looks."""
    bench.effects += bench.seat.on_output(output.encode(), bench.time)
    bench.show(view)


def entered(drawn=box):
    bench = pasted(drawn)
    bench.show(drawn(TEXT))
    while ENTER not in bench.typed:
        bench.wait(0.05)
    return bench


def says_so(bench):
    bench.wait(600)
    return "a dialog may have" in bench.of(DeliveryProgress)[-1].reason


@pytest.mark.parametrize("drawn", [box, framed])
@pytest.mark.parametrize("is_seen", [False, True])
def test_an_enter_that_a_dialog_took_is_told_of_and_not_repeated(drawn, is_seen):
    bench = entered(drawn)
    flash(bench, "\x1b[HWipe the disk", MENU if is_seen else drawn(TEXT))
    bench.show(drawn(TEXT))
    assert says_so(bench)
    assert (bench.typed.count(ENTER), bench.trail) == (1, ["unconfirmed"])


def test_a_status_row_that_changed_with_the_paste_is_not_taken_for_the_text():
    def drawn(draft="", clock="9:59"):
        return screen("history", RULE, f"› {draft}".rstrip(), RULE, clock, "footer", "")

    bench = pasted(drawn)
    bench.show(drawn(TEXT, "10:00"))
    bench.wait(1.05)
    bench.show(drawn("", "10:00"))
    bench.wait(600)
    assert (bench.typed.count(ENTER), bench.trail) == (1, ["submitted"])


def test_a_text_that_is_back_after_the_work_that_followed_fails():
    bench = entered()
    bench.show(screen("Wiping"))
    bench.wait(1)
    bench.show(box(TEXT))
    assert says_so(bench)
    assert bench.trail == ["submitted", "failed"]


@pytest.mark.parametrize(
    ("output", "state"), [("Wipe it? [y/N]\r\n", "unconfirmed"), ("esc to cancel", "submitted")]
)
def test_a_text_that_is_gone_was_taken_unless_a_question_came_and_went(output, state):
    bench = entered()
    flash(bench, output, box())
    bench.wait(0.5)
    assert bench.trail == [state]


def test_a_dialog_that_the_message_brings_about_is_no_sign_of_a_lost_enter():
    bench = entered()
    flash(bench, "Wipe it? [y/N]", screen(TEXT, "Wipe it? [y/N]"))
    bench.wait(600)
    assert bench.trail == ["submitted"]


@pytest.mark.parametrize(("seconds", "has_gone"), [(1, False), (6, True)])
def test_enter_waits_while_the_program_computes_but_not_for_ever(seconds, has_gone):
    bench = pasted()
    bench.seat.observed.is_running = True
    bench.show(box(TEXT))
    bench.wait(seconds)
    assert (ENTER in bench.typed) is has_gone
    bench.seat.observed.is_running = False
    bench.wait(0.02)
    assert ENTER in bench.typed


def without_paste(drawn=box):
    bench = Bench("generic")
    bench.seat.observed.output.feed = lambda *_: 0  # it never asks for bracketed paste
    bench.show(drawn())
    bench.mail()
    bench.wait(60)
    bench.offer()
    return bench


@pytest.mark.parametrize("after", [box(), MENU, under_a_dialog("["), screen("Wipe it? [OK]")])
def test_no_letter_is_typed_until_the_input_shows_that_it_has_the_keys(after):
    bench = without_paste()
    bench.show(after)
    bench.wait(600)
    assert bench.typed == b"["
    assert bench.trail in (["unconfirmed"], ["queued"])


@pytest.mark.parametrize("drawn", [box, framed])
@pytest.mark.parametrize("output", [REDRAWN, REDRAWN * 9000 + "\x1b[HWipe the disk"], ids=len)
def test_enter_follows_typed_letters_unless_a_dialog_came_and_went(drawn, output):
    bench = without_paste(drawn)
    bench.show(drawn("["))
    flash(bench, output, drawn(TEXT))
    bench.wait(1.05)
    assert bench.typed == TEXT.encode() + ENTER * (output == REDRAWN)
    assert output == REDRAWN or says_so(bench)


def test_an_earlier_wait_for_the_program_to_rest_does_not_shorten_the_next():
    bench = Bench("generic")
    bench.show(box())
    bench.mail()
    bench.wait(60)
    bench.seat.observed.is_running = True
    bench.offer()
    bench.seat.observed.is_running = False
    bench.show(screen("Wipe it? [y/N]"))
    assert (bench.typed, bench.trail) == (b"", ["queued"])
    bench.show(box())
    bench.mail(version=2)
    bench.wait(60)
    bench.seat.observed.is_running = True
    bench.offer()
    bench.wait(1)
    assert bench.typed == b""
    bench.wait(5)
    assert TEXT.encode() in bench.typed


def test_the_letters_follow_the_first_character_once_a_question_has_gone():
    bench = without_paste()
    bench.show(screen("Wipe it? [y/N]"))
    bench.wait(5)
    assert bench.typed == b"["
    bench.show(box("["))
    bench.wait(60)
    assert bench.typed == TEXT.encode()


def test_the_letters_wait_while_the_program_computes():
    bench = without_paste()
    bench.seat.observed.is_running = True
    bench.show(box("["))
    bench.wait(0.5)
    assert bench.typed == b"["
    bench.seat.observed.is_running = False
    bench.wait(0.1)
    assert bench.typed == TEXT.encode()


def test_the_letters_wait_for_a_fresh_look_at_the_screen():
    bench = without_paste()
    bench.show(box("["), is_current=False)
    assert bench.typed == b"["
    bench.step()
    assert bench.typed == TEXT.encode()


def test_a_question_that_came_over_the_typed_letters_is_told_of_once_it_has_gone():
    bench = without_paste()
    bench.show(box("["))
    flash(bench, "\x1b[HWipe it? [y/N]", screen("Wipe it? [y/N]"))
    bench.wait(5)
    bench.show(box(TEXT))
    assert says_so(bench)
    assert bench.typed == TEXT.encode()


def test_a_program_that_draws_the_same_screen_again_and_again_still_gets_its_message():
    bench = Bench("generic")
    bench.show(dataclasses.replace(box(), alternate=True))
    bench.mail()
    for _ in range(120):
        bench.wait(0.5)
        bench.show()
    assert len(bench.of(Claim)) == 1


def take_back(bench):
    bench.seat.on_keys_taken_back(bench.of(GuardedKeys)[-1])


@pytest.mark.parametrize(
    ("seconds", "enters", "outcome"), [(0.5, 2, "submitted"), (60, 1, "unconfirmed")]
)
def test_an_enter_that_was_taken_back_is_repeated_only_after_a_brief_dialog(
    seconds, enters, outcome
):
    bench = entered()
    take_back(bench)
    flash(bench, "\x1b[HWipe the disk", MENU)
    bench.wait(seconds)
    assert bench.typed.count(ENTER) == 1
    bench.show(box(TEXT))
    bench.wait(0.5)
    bench.show(box())
    bench.wait(1)
    assert (bench.typed.count(ENTER), bench.trail) == (enters, [outcome])


def test_letters_that_were_taken_back_are_typed_again():
    bench = without_paste()
    bench.show(box("["))
    take_back(bench)
    flash(bench, "\x1b[HWipe the disk", MENU)
    bench.show(box("["))
    assert bench.of(GuardedKeys) == [TEXT[1:].encode()] * 2


def test_a_program_that_redraws_before_each_read_gets_a_plain_enter_in_the_end():
    bench = entered()
    for _ in range(3):
        take_back(bench)
        bench.step()
    assert (bench.of(GuardedKeys), bench.typed.count(ENTER)) == ([ENTER] * 3, 4)


def test_enter_follows_a_long_text_in_another_script_whose_start_has_scrolled_away():
    text = f"[from human] {'日本語' * 200}"
    bench = Bench("generic")
    bench.show(box())
    bench.mail()
    bench.wait(60)
    bench.offer(text)
    bench.show(dataclasses.replace(box(text[-30:]), x=62))
    bench.wait(1.05)
    assert bench.typed.count(ENTER) == 1


def test_a_cursor_that_moves_from_the_frame_into_the_input_holds_no_message():
    def framed_as_by_textual(draft="", y=2):
        view = screen("history", "▊▔▔▔▔▎", f"▊ {draft}".rstrip(), "▊▁▁▁▁▎", y=y)
        return dataclasses.replace(view, x=2 + len(draft))

    bench = answered(lambda draft="": framed_as_by_textual(draft, y=2 if draft else 1))
    bench.show(framed_as_by_textual())
    assert claims_more(bench)
