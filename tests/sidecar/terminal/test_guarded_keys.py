"""Keys for a program on a real PTY, which gets them only if it reads before it draws."""

import contextlib
import select
import sys

import pytest
from ptyprocess import PtyProcess

from csp.sidecar.terminal import guarded_keys

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's PTYs")


@contextlib.contextmanager
def program(code, setup=""):
    start = f"import os, select, tty; tty.setraw(0); {setup or 'pass'}; os.write(1, b'>')"
    child = PtyProcess.spawn([sys.executable, "-Sc", f"{start}\n{code}"])
    with contextlib.closing(child):
        assert child.read(1) == b">"
        yield child


def type_when_it_reads(child, keys):
    """On a busy machine, the program may get no CPU for as long as the keys wait."""
    assert any(guarded_keys.type_unless_it_draws(child, keys) for _ in range(100))


def test_a_program_that_reads_first_gets_the_keys_and_can_draw_again():
    with program("os.write(1, os.read(0, 9).upper()); os.read(0, 1)") as child:
        assert guarded_keys.can_guard(child, [child.pid])
        type_when_it_reads(child, b"yes")
        assert child.read(3) == b"YES"


def test_a_program_that_draws_first_gets_only_the_next_keys():
    draws = "select.select([0], [], []); os.write(1, b'?')"
    with program(f"{draws}; os.write(1, os.read(0, 9)); os.read(0, 1)") as child:
        while not select.select([child.fd], [], [], 0)[0]:
            assert not guarded_keys.type_unless_it_draws(child, b"yes")
        assert child.read(1) == b"?"
        child.write(b"no")
        assert child.read(9) == b"no"


def test_nothing_is_typed_while_output_is_unread():
    with program("os.write(1, b'?'); os.write(1, os.read(0, 9)); os.read(0, 1)") as child:
        select.select([child.fd], [], [])
        assert not guarded_keys.type_unless_it_draws(child, b"yes")
        assert child.read(1) == b"?"
        child.write(b"no")
        assert child.read(9) == b"no"


def test_a_program_whose_writes_would_fail_is_not_guarded():
    with program("select.select([0], [], [])", setup="os.set_blocking(0, False)") as child:
        assert not guarded_keys.can_guard(child, [child.pid])


@pytest.mark.parametrize("lead", ["", "a", "ab"])
def test_a_long_text_is_split_between_two_characters(lead):
    text = lead + "語" * 500
    start, rest = guarded_keys.split(text.encode())
    assert rest
    assert start.decode() + rest.decode() == text
