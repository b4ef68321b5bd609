"""What the sidecar makes of the bytes that pass it, however they are split across reads."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from csp.sidecar import profiles
from csp.sidecar.delivery import paste
from csp.sidecar.observation.keyboard import Keyboard, legacy_bytes
from csp.sidecar.observation.output_scanner import OutputScanner

HOTKEY = legacy_bytes("ctrl+]")
PIECES = [b"\x1b", b"[", b"200~", b"201~", b"I", b"M", b"]", b"\x07", b"1;5", b"A", b"\xc3", b"\r"]


def cut(data, points):
    edges = [0, *sorted({point % len(data) for point in points}), len(data)]
    return [data[a:b] for a, b in itertools.pairwise(edges) if a < b]


@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map(b"".join)))
def test_each_read_of_input_is_passed_on_at_once_and_unchanged(reads):
    keyboard = Keyboard(HOTKEY)
    assert [keyboard.read(data).data for data in reads] == reads


@pytest.mark.parametrize(
    "form", [b"\x1d", b"\x1b[93;5u", b"\x1b[93:125;69:1u", b"\x1b[27;5;93~"], ids=range(4)
)
def test_the_hotkey_is_known_in_every_encoding_but_not_inside_a_paste(form):
    strokes = Keyboard(HOTKEY).read(b"a" + form)
    assert (strokes.hotkey, strokes.data) == (True, b"a")
    pasted = b"\x1b[200~" + form + b"\x1b[201~"
    assert Keyboard(HOTKEY).read(pasted).data == pasted


@pytest.mark.parametrize(
    "report",
    [
        b"\x1b[O",
        b"\x1b[12;1R",
        b"\x1b[?1;2c",
        b"\x1b[<64;3;4M",
        b"\x1bP>|tmux\x1b\\",
        b"\x1b[97;1:3u",
    ],
    ids=range(6),
)
def test_a_terminals_report_is_not_the_human_typing(report):
    assert not Keyboard().read(report).by_human


@given(st.lists(st.integers(0)))
def test_a_report_that_is_split_across_reads_holds_no_key(points):
    keyboard, data = Keyboard(HOTKEY), b"\x1b[I\x1b[<64;3;4M\x1b[12;1R\x1b[?1;2c\x1b[O"
    reads = [keyboard.read(chunk) for chunk in cut(data, points)]
    assert b"".join(strokes.data for strokes in reads) == data
    assert [key for strokes in reads for key in strokes.keys] == []


@given(st.lists(st.integers(0)))
def test_reports_and_modes_are_found_wherever_output_is_split(points):
    output = (
        b"text\x1b[?1004;2004h\x1b]7501;?\x07\x1b[1m\x1b]7501;state=idle:app=x\x1b\\"
        b"\x1b]7501;state=blocked:id=a/b:msg=dHJ1c3Q\x1b\\more\x1b[?25l"
    )
    scanner = OutputScanner(profiles.load("generic"))
    assert sum(scanner.feed(chunk, 0) for chunk in cut(output, points)) == 1
    assert scanner.modes == {1004: True, 2004: True, 25: False}
    assert (scanner.status.state, scanner.status.message) == ("blocked", "trust")
    scanner.feed(b"\x1b]7501;state=clear:id=a/b\x07", 0)
    assert scanner.status.state == "idle"


@pytest.mark.parametrize("name", ["claude", "codex", "generic"])
@given(text=st.text(st.sampled_from("a.\n\r\x1b[201~\x03\t é"), min_size=1, max_size=900))
def test_a_paste_holds_the_whole_text_and_no_key_but_a_line_break(name, text):
    profile = profiles.load(name)
    typed = paste.as_typed(text, profile, bracketed=True)
    keys = paste.encode(
        typed, profile, bracketed=True, line_buffered=False, newline=profile.keys.newline
    ).decode()
    assert keys.replace("\x1b[200~", "").replace("\x1b[201~", "") == typed + profile.paste.suffix
    outside = [part.partition("\x1b[200~")[0] for part in keys.split("\x1b[201~")]
    assert set("".join(outside)) <= set(profile.keys.newline or "")
