"""Keys, output and input boxes in their less usual forms."""

from csp.sidecar import profiles
from csp.sidecar.observation import input_box
from csp.sidecar.observation.keyboard import Keyboard, TypedLine
from csp.sidecar.observation.output_scanner import OutputScanner
from csp.sidecar.observation.screen_reply import Recording, reply_in
from csp.sidecar.screen import View
from csp.sidecar.screen.emulator import Emulator
from csp.sidecar.screen.sgr import TextStyle, apply_sgr
from tests.support.seat import RULE, screen

BOX = profiles.load("codex").screen.box


def test_a_box_whose_first_row_has_scrolled_away_still_shows_the_end_of_its_text():
    view = screen(RULE, "  second line", "  third line", RULE, y=2)
    assert input_box.box_shows(BOX, view, "first line\nsecond line\nthird line")
    assert not input_box.box_shows(BOX, view, "another text")


def test_a_box_is_no_place_for_a_message_while_the_footer_names_another_mode():
    assert input_box.contents(BOX, screen(RULE, "›", RULE, "  footer", y=1)) == ""
    assert input_box.contents(BOX, screen(RULE, "›", RULE, "  Browsing transcript", y=1)) is None


def test_a_folded_paste_is_not_taken_to_have_lost_its_line_breaks():
    folded = screen(RULE, "› [Pasted Content 7 chars]", RULE, y=1)
    assert not input_box.has_lost_line_breaks(BOX, folded, "one\ntwo")
    assert input_box.has_lost_line_breaks(BOX, screen(RULE, "› onetwo", RULE, y=1), "one\ntwo")


def test_ctrl_w_takes_the_last_word_off_the_typed_line():
    line = TypedLine()
    for key in (b"git push ", b"\x17", b"pull"):
        line.press(key)
    assert line.press(b"\r") == "git pull"


def test_ctrl_with_a_letter_outside_ascii_is_not_taken_for_the_hotkey():
    pressed = f"\x1b[{ord('н')};5u".encode()  # its low five bits are those of `]`
    strokes = Keyboard(hotkey=b"\x1d").read(pressed)
    assert (strokes.hotkey, strokes.by_human, strokes.data) == (False, True, pressed)


def test_a_title_that_names_no_state_leaves_the_last_one():
    scanner = OutputScanner(profiles.load("gemini"))
    scanner.feed("\x1b]0;✦ Working\x07".encode(), 1)
    scanner.feed(b"\x1b]0;make: building\x07", 2)
    assert (scanner.status.state, scanner.status.at) == ("working", 1)


def test_a_grey_of_the_256_colours_is_faint_and_a_red_is_not():
    assert apply_sgr(TextStyle(), "38;5;244").is_faint
    assert not apply_sgr(TextStyle(), "38;5;196").is_faint


def test_a_request_for_a_keyboard_protocol_draws_nothing_and_moves_no_cursor():
    emulator = Emulator((2, 20))
    emulator.write(b"one\x1b[>1u\x1b[?u two")
    assert emulator.view().rows == ("one two", "")


def reply_on_a_cleared_screen(output, echo):
    blank = ("",) * 6
    before = View(blank, blank, 80, alternate=True)
    return reply_in(Recording(before, "", output, 0, echo))


def test_the_end_of_an_echo_whose_start_has_scrolled_away_is_no_part_of_the_reply():
    end = "and then tell me which of the two caches you would choose"
    output = f"{end}\r\nThe second.\r\n> ".encode()
    assert reply_on_a_cleared_screen(output, f"Read both files, {end}") == "The second."


def test_a_full_screen_program_that_echoes_nothing_keeps_its_first_line():
    assert reply_on_a_cleared_screen(b"one\r\ntwo\r\n> ", "") == "one\ntwo"


def test_a_character_that_cannot_be_printed_does_not_hide_the_rest_of_its_row():
    emulator = Emulator((2, 20))
    emulator.write(b"one\x01two")
    assert emulator.view().rows == ("onetwo", "")
