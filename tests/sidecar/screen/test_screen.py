"""The emulator, with tmux as its oracle, and the reading of replies off a screen."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csp.sidecar import profiles
from csp.sidecar.observation import input_box, screen_reply
from csp.sidecar.observation.screen_reply import OutputBuffer, reply_in
from csp.sidecar.screen import plain_text
from csp.sidecar.screen.emulator import Emulator
from csp.sidecar.terminal.tmux_screen import parse_capture

SIZE = (6, 20)
PROBES = [
    "main\x1b[?1049hother",
    "main\x1b[?1049hother\x1b[?1049l!",
    "a\x1b[2mdim\r\nstill\x1b[22mb\x1b[38;2;2;2;2mc\x1b[38;5;2md",
    "a\x1b[90mg\x1b[1mg\x1b[39mb\x1b[38;5;244mg\x1b[31mc\x1b[38:2::120:120:125mg\x1b[md",
    "A\x1b[4:3mB\x1b[38:2::1:2:3mC",
    "A\x1b[<uB\x1b[=1;1uC\x1b[>4;2mD\x1b[>4;?mE",
    "A\x1b[?4mB\x1b[?996nC\x1b[1 qD",
    "A\x1bP+q544e\x1b\\B\x1b_Gi=1;AAAA\x1b\\C\x1b]8;;url\x07D",
    "1\r\n2\r\n3\x1b[1S",
    "1\r\n2\r\n3\x1b[2T",
    "1\r\n2\r\n3\r\n4\x1b[2;3r\x1b[3H\nx",
    "ab\x1b[3b",
    "a\x1b[sbcd\x1b[uX\x1b7yz\x1b8Q\x1b8R",
    "你好\rx",
    "A⚠️ rest e\u0301",
    "a" * 19 + "你b",
    "x" * 45 + "\x1b[A\x1b[K",
    "one\r\ntwo\x1b[H\x1b[Jz\tt",
]


def emulate(text, size=SIZE):
    emulator = Emulator(size, scrollback=True)
    emulator.write(text.encode())
    return emulator


@pytest.mark.tmux
def test_the_emulator_agrees_with_tmux(sandbox):
    for number, probe in enumerate(PROBES):
        path = sandbox.root / f"probe{number}"
        path.write_bytes(f"{probe}\x1b]2;shown\x07".encode())
        size = ("-y", str(SIZE[0]), "-x", str(SIZE[1]))
        show = ("sh", "-c", f"stty raw -echo; cat {path} -")
        pane = sandbox.tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "cat", "-").strip()
        # tmux 3.2 ignores the size of a new session that is detached.
        sandbox.tmux("resize-window", "-t", pane, *size, ";", "respawn-pane", "-kt", pane, *show)
        ask = ("display-message", "-p", "-t", pane)
        sandbox.until(lambda ask=ask: sandbox.tmux(*ask, "#{pane_title}") == "shown\n")
        facts = "#{pane_width} #{cursor_x} #{cursor_y} #{alternate_on}"
        real = parse_capture(sandbox.tmux(*ask, facts, ";", "capture-pane", "-e", "-p", "-t", pane))
        ours = emulate(probe).view()
        assert (ours.rows, ours.solid, ours.y) == (real.rows, real.solid, real.y), repr(probe)
        assert ours.alternate == real.alternate


@given(st.lists(st.sampled_from([*"\x1b\x1b[[?;:019HJKLMPSTXbhlmrsu@ \r\n\x08你\u200d", "1049"])))
def test_no_output_breaks_the_emulator_and_splitting_changes_nothing(pieces):
    text = "".join(pieces)
    byte_by_byte = Emulator(SIZE)
    for byte in text.encode():
        byte_by_byte.write(bytes([byte]))
    assert byte_by_byte.view() == emulate(text).view()


@pytest.mark.parametrize(
    ("output", "rows"),
    [
        ("main\x1b[?1049hother\x1b[?1049l!", ["main!"]),
        ("1\r\n2\r\n3\x1b[1S", ["2", "3"]),
        ("1\x1b[2T", ["", "", "1"]),
        ("ab\x1b[3b", ["abbbb"]),
        ("a\x1b[sbcd\x1b[uX\x1b[uY", ["aYcd"]),
        ("a\x1b8b", ["b"]),
        ("你好\rx", ["x 好"]),
        ("你\x1b[Dx", [" x"]),
        ("你\u0301e\u0301", ["你\u0301e\u0301"]),
        ("\x1b[?7l" + "a" * 25 + "z", ["a" * 19 + "z"]),
        ("bc\r\x1b[4ha", ["abc"]),
        ("one\r\ntwo\x1b[2G\x1b[1J", ["", "  o"]),
    ],
    ids=range(12),
)
def test_the_emulator_draws_what_pyte_alone_would_get_wrong(output, rows):
    assert "\n".join(emulate(output).view().rows).rstrip() == "\n".join(rows)


def test_a_picture_shows_the_cursor_and_what_is_faint():
    view = emulate("top\r\n> \x1b[2ma hint\x1b[2;3H", (2, 20)).view()
    assert plain_text.draw(view) == "top\n> ‸⟦a hint⟧"


def test_a_flood_loses_its_start_and_says_so():
    output_buffer = OutputBuffer(emulate("> ").view())
    for chunk in (b"\x1b]0;" + b"x" * 300_000 + b"\x07", b"rt of a line\r\nthe end\r\n> "):
        output_buffer.record(chunk)
    assert reply_in(output_buffer.recording(echo="")) == "[... earlier output cut ...]\nthe end"


@pytest.mark.parametrize(
    ("ending", "kept"),
    [
        ("END\r\nIn [10]: ", "END"),
        ("ENDIn [10]: ", "END"),
        ("END$ ", "END$"),
        ("END\r\nand a short line\r\nIn [10]: ", "END\nand a short line"),
    ],
    ids=["a line", "no line break", "another prompt", "then more"],
)
def test_of_one_very_long_line_the_end_is_kept(ending, kept, monkeypatch):
    monkeypatch.setattr(screen_reply, "_MAX_BUFFER_BYTES", 2000)
    output_buffer = OutputBuffer(emulate("In [9]: ").view())
    output_buffer.record(b"question")
    output_buffer.mark_entered()
    for chunk in (b"\r\n", *[b"@bob " * 100] * 10, ending.encode()):
        output_buffer.record(chunk)
    reply = reply_in(output_buffer.recording(echo="question"))
    assert reply == "[... earlier output cut ...] " + "@bob " * 300 + kept


RULE = "─" * 20


@pytest.mark.parametrize(
    ("drawn", "contents"),
    [
        (f"❯ old\r\n{RULE}\r\n❯\xa0\r\n{RULE}\x1b[3;3H", ""),
        (f"{RULE}\r\n❯ T\x1b[2mry this\x1b[m\r\n{RULE}\x1b[2;3H", ""),
        (f"{RULE}\r\n❯ \x1b[90mrun the tests\x1b[m\r\n{RULE}\x1b[2;3H", ""),
        (f"{RULE}\r\n❯ \x1b[1;38;2;136;136;136mrun it\x1b[m\r\n{RULE}\x1b[2;3H", ""),
        (f"{RULE}\r\n❯ \x1b[38;2;131;148;150ma theme\x1b[m\r\n{RULE}\x1b[2;3H", "a theme"),
        (f"{RULE}\r\n❯ \x1b[90m@word\x1b[m\r\n{RULE}\x1b[2;8H", "@word"),
        (f"{RULE}\r\n❯ \x1b[48;5;244mon grey\x1b[m\r\n{RULE}\x1b[2;3H", "on grey"),
        (f"{RULE}\r\n❯ T\r\n{RULE}\x1b[2;3H", "T"),
        (f"{RULE}\r\n❯ cursor at home\r\n{RULE}\x1b[2;3H", "cursor at home"),
        (f"{RULE}\r\n❯    \r\n{RULE}\x1b[2;6H", " "),
        (f"{RULE}\r\n❯ \r\n  \r\n{RULE}\x1b[3;3H", "\n"),
        (f"{RULE}\r\n! \r\n{RULE}\x1b[2;3H", None),
        (f"{RULE}\r\n❯ 1. Yes\r\n  2. No\x1b[2;1H", None),
        (f"{RULE}\r\n❯ \r\n{RULE}\r\nPick one", None),
    ],
    ids=range(14),
)
def test_a_hint_is_told_from_a_draft_and_a_box_from_a_menu(drawn, contents):
    box = profiles.load("claude").screen.box
    assert input_box.contents(box, emulate(drawn).view()) == contents


@pytest.mark.parametrize(
    ("before", "output", "reply"),
    [
        ("ok\r\n> ", "hi\r\nok\r\n> ", "ok"),
        ("> ", "hi\r\nyou said hi\r\n> ", "you said hi"),
        ("", "hi\r\n\x1b[31m10%\r100%\x1b[m\r\n\r\n  end", "100%\n\n  end"),
        ("In [1]: ", "hi\r\n2\r\n\r\nIn [2]: ", "2"),
        ("> ", "hi\r\n" + "w" * 50 + "\r\n" + "n\r\n" * 9 + "> ", "w" * 50 + "\nn" * 9),
        ("> ", "hi\r\n> ", ""),
        ("a-prompt-that-is-wrapped$ ", "hi\r\nout" + "a-prompt-that-is-wrapped$ ", "out"),
        ("old\r\n\r\n$ ", "hi\r\n\x1b[H\x1b[2Jcleared\r\n$ ", "cleared"),
        ("\x1b[?1049h> \r\nold\x1b[1;3H", "hi\x1b[1;3H\x1b[K\x1b[3Hnew\x1b[1;3H", "new"),
        ("\x1b[?1049hold\r\n───\r\n> ", "\x1b[H\x1b[Jold\r\n│ hi │\r\nnew\r\n───\r\n> ", "new"),
        ("\x1b[?1049htop\r\na\r\nb\r\n> ", "\x1b[H\x1b[Jtop\r\nb\r\nnew\r\n> ", "new"),
    ],
    ids=range(11),
)
def test_a_reply_is_what_was_added_less_the_echo_and_the_prompt(before, output, reply):
    output_buffer = OutputBuffer(emulate(before).view())
    output_buffer.record(output.encode())
    assert reply_in(output_buffer.recording(echo="hi")) == reply
