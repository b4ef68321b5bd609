"""The screen outside tmux, which another process emulates."""

import contextlib

import psutil
import pytest

from csp.protocol.errors import CspError
from csp.sidecar.terminal.emulated_screen import EmulatedScreen

SIZE = (3, 20)


@pytest.fixture
def screen():
    with contextlib.closing(EmulatedScreen()) as screen:
        yield screen


def test_a_look_shows_all_that_was_fed_at_the_size_of_that_moment(screen):
    screen.feed(b"one\r\n\x1b[")
    assert screen.look(SIZE).rows == ("one", "", "")
    screen.feed(b"1mtwo")
    assert screen.look((4, 20)).rows == ("one", "two", "", "")


def test_the_end_of_a_flood_is_kept(screen):
    for _ in range(1000):
        screen.feed(b"\x1b]9;" + b"x" * 4000 + b"\x07")
    screen.feed(b"\r\nthe end")
    assert screen.look(SIZE).cursor_row == "the end"


def test_a_lost_emulator_is_reported_and_replaced(screen):
    others = set(psutil.Process().children())
    screen.look(SIZE)
    (worker,) = set(psutil.Process().children()) - others
    worker.kill()
    with pytest.raises(CspError, match="emulator has stopped"):
        screen.look(SIZE)
    screen.feed(b"again")
    assert screen.look(SIZE).cursor_row == "again"
