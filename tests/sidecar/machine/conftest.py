"""A seat at three points of a delivery."""

import pytest

from tests.support.seat import PASTE, TEXT, Bench, box


@pytest.fixture
def idle():
    bench = Bench()
    bench.show(box())
    bench.show(report="idle")
    return bench


@pytest.fixture
def pasted(idle):
    idle.mail()
    idle.offer()
    assert idle.typed == PASTE
    return idle


@pytest.fixture
def working(pasted):
    pasted.show(box(TEXT))
    pasted.show(box(), "working")
    pasted.hook("UserPromptSubmit", TEXT)
    return pasted
