"""A delivery by keyboard: the paste, the submit key, the receipt, and the keys that wait for it."""

from dataclasses import replace

import pytest

from csp.protocol.sidecar import Prompt, StateReport
from csp.sidecar import profiles
from csp.sidecar.delivery import paste
from tests.support.seat import PASTE, RULE, TEXT, Bench, box, screen


def test_a_key_that_is_not_on_screen_yet_gives_the_claim_back(idle):
    idle.mail()
    idle.press(b"f")
    idle.offer()
    assert (idle.typed, idle.trail) == (b"f", ["queued"])


def test_the_submit_key_waits_for_the_text_and_held_keys_follow_the_receipt(pasted):
    pasted.press(b"\x1b[I")
    pasted.press(b"ab")
    pasted.press(b"c")
    pasted.show(box("[from hum"))
    assert pasted.typed == PASTE + b"\x1b[I"
    pasted.show(box(TEXT))
    assert (pasted.typed, pasted.trail) == (PASTE + b"\x1b[I\t", [])
    pasted.show(box(), "working")
    assert (pasted.typed, pasted.trail) == (PASTE + b"\x1b[I\tab", ["submitted"])
    pasted.wait(0.1)
    assert pasted.typed == PASTE + b"\x1b[I\tabc"


def test_held_keys_come_at_their_own_pace_and_later_ones_behind_them(pasted):
    for key in (b"a", b"b", b"\r"):
        pasted.wait(0.2)
        pasted.press(key)
    pasted.show(box(TEXT))
    pasted.show(box(), "working")
    pasted.press(b"c")
    arrived = [pasted.typed.removeprefix(PASTE + b"\t")]
    for _ in range(3):
        pasted.wait(0.045)
        arrived.append(pasted.typed.removeprefix(PASTE + b"\t"))
    assert arrived == [b"a", b"ab", b"ab\r", b"ab\rc"]


def test_a_text_that_another_turn_overtook_is_submitted_only_if_all_of_it_is_in_view(pasted):
    pasted.show(report="working")
    pasted.show(box("hello"), "idle")
    pasted.wait(60)
    assert pasted.typed == PASTE
    pasted.show(box(TEXT))
    assert pasted.typed == PASTE + b"\t"


def test_nothing_is_pressed_on_a_look_that_output_has_overtaken(pasted):
    pasted.show(box(TEXT), is_current=False)
    assert pasted.typed == PASTE


@pytest.mark.parametrize("draft", ["a draft", "まだ"])
def test_our_text_is_not_submitted_behind_someone_elses(pasted, draft):
    pasted.show(box(draft + TEXT))
    pasted.wait(600)
    assert (pasted.typed, pasted.trail, pasted.state) == (PASTE, [], "typing")


def test_a_dialog_in_mid_handshake_gets_no_key_and_the_text_goes_on_afterwards(pasted):
    pasted.show(box(TEXT), "blocked")
    pasted.wait(600)
    pasted.press(b"n")
    assert pasted.typed == PASTE + b"n"
    pasted.show(box(TEXT), "idle")
    pasted.wait(1.5)
    assert pasted.typed == PASTE + b"n\t"


def test_a_stranded_text_that_the_human_submits_is_not_sent_again(pasted):
    pasted.show(box(TEXT), "blocked")
    pasted.show(box(TEXT), "idle")
    pasted.effects.clear()
    pasted.hook("UserPromptSubmit", TEXT)
    assert pasted.trail == ["submitted"]


def test_a_swallowed_submit_key_is_repeated_only_so_often(pasted):
    pasted.show(box(TEXT))
    pasted.wait(600)
    assert (pasted.typed, pasted.trail, pasted.seat.holds_keys) == (PASTE + b"\t\t\t", [], False)


def test_a_text_that_vanishes_without_a_receipt_is_unconfirmed(pasted):
    pasted.show(box(TEXT))
    pasted.show(box())
    pasted.wait(600)
    assert (pasted.typed, pasted.trail) == (PASTE + b"\t", ["unconfirmed"])


@pytest.mark.parametrize(
    "edited",
    ["まだ下書き", TEXT + " не отправляй", TEXT + "?!", "o", "[Pasted Content 5000 chars]"],
)
def test_a_stranded_text_that_the_human_has_changed_is_theirs(pasted, edited):
    pasted.show(box(TEXT), "blocked")
    pasted.press(b"n")
    pasted.show(box(edited), "idle")
    pasted.wait(600)
    assert pasted.typed == PASTE + b"n"
    assert "send it, or clear it" in pasted.of(StateReport)[-1].detail


def test_a_delivery_goes_on_once_the_screen_can_be_seen_again(pasted):
    pasted.effects += pasted.seat.on_error("no screen", pasted.time)
    pasted.time += 60
    pasted.show(box(TEXT))
    pasted.hook("UserPromptSubmit", TEXT)
    assert (pasted.typed, pasted.trail) == (PASTE + b"\t", ["submitted"])


def test_a_sidecar_that_cannot_see_gives_the_keyboard_back_and_says_so(pasted):
    pasted.press(b"x")
    pasted.effects += pasted.seat.on_error("no screen", pasted.time)
    assert (pasted.typed, pasted.trail, pasted.state) == (PASTE + b"x", [], "unknown")


def test_our_own_prompt_is_erased_even_if_it_comes_back_late_after_an_interrupt():
    def claude_box(draft=""):
        return screen(RULE, f"❯ {draft}".rstrip(), RULE, y=1)

    bench = Bench("claude")
    bench.show(claude_box(), "idle")
    bench.mail()
    bench.offer()
    bench.show(claude_box(TEXT))
    bench.show(claude_box(), "working")
    bench.mail(version=2, urgent=9)
    bench.show(report="idle")
    bench.wait(1.5)
    bench.show(claude_box(TEXT))
    bench.wait(0.5)
    assert bench.typed.endswith(bench.seat.observed.profile.keys.erase_line.encode())


def test_held_keys_wait_out_a_dialog_that_opens_during_the_delivery(pasted):
    pasted.press(b"ok\r")
    pasted.show(screen("Would you like to run it?"), "blocked")
    pasted.wait(5)
    pasted.press(b"n")
    assert pasted.typed == PASTE + b"n"
    pasted.show(box(), "idle")
    pasted.wait(5)
    assert pasted.typed == PASTE + b"nok\r"


def test_two_held_escapes_stay_two_keys(pasted):
    for _ in range(2):
        pasted.wait(0.3)
        pasted.press(b"\x1b")
    pasted.show(box(TEXT))
    pasted.show(box(), "working")
    pasted.wait(0.25)
    assert pasted.typed == PASTE + b"\t\x1b"
    pasted.wait(0.1)
    assert pasted.typed == PASTE + b"\t\x1b\x1b"


def test_a_text_that_the_human_may_have_submitted_past_a_mute_hook_is_not_sent_again(pasted):
    pasted.show(report="working")
    pasted.show(box("hello"), "idle")
    pasted.press(b"\r")
    pasted.show(box(), "working")
    pasted.show(report="idle")
    pasted.wait(5)
    assert pasted.trail == ["unconfirmed"]


@pytest.mark.parametrize(
    ("rows", "is_submitted"), [(["❯ one", "  two"], True), (["❯ onetwo"], False)]
)
def test_typed_line_breaks_must_show_before_the_submit_key(rows, is_submitted):
    def small(*lines):
        view = screen(RULE, *lines, RULE, y=len(lines))
        return replace(view, rows=view.rows[:10], solid=view.solid[:10])

    bench = Bench("claude")
    bench.show(small("❯"))
    bench.show(report="idle")
    bench.seat.on_claimed(Prompt(messages=[7], text="one\ntwo", roster=[]))
    bench.step()
    bench.show(small(*rows))
    bench.wait(1)
    assert bench.typed.endswith(b"\x1b[13;9u") == is_submitted


@pytest.mark.parametrize(("size", "trail"), [(100, ["queued"]), (100_000, [])])
def test_a_long_paste_is_given_longer_to_show_before_it_counts_as_lost(size, trail):
    bench = Bench()
    bench.show(box(), "idle")
    bench.mail()
    bench.seat.on_claimed(Prompt(messages=[7], text="x" * size, roster=["human"]))
    bench.step()
    bench.wait(30)
    assert bench.trail == trail


def test_a_very_long_text_goes_to_claude_code_as_one_paste():
    profile, text = profiles.load("claude"), "A line.\n" * 3000
    keys = paste.encode(text, profile, bracketed=True, line_buffered=False, newline="\n")
    assert keys == f"\x1b[200~{text} \x1b[201~".encode()
