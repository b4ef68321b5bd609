import contextlib

import pytest

from tests.real.drivers import DRIVERS, track_a_file
from tests.rig.dialogue import CLIS
from tests.rig.rig import Rig

SLOW_TO_START = ("opencode", "gemini", "aider")


def pytest_itemcollected(item):
    item.add_marker("needs_more")
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if "room" in item.fixturenames:  # the tests that share a start must go to one worker
        start = next(parameters[name] for name in ("cli", "setup", "seated") if name in parameters)
        item.add_marker(pytest.mark.xdist_group(f"{item.path.stem}-{start}"))
    elif parameters.get("cli") in SLOW_TO_START:
        item.add_marker("slow_start")


@pytest.fixture
def rig():
    with contextlib.closing(Rig()) as rig:
        yield rig


@pytest.fixture(scope="module", params=CLIS)
def cli(request):
    return request.param


@pytest.fixture
def driver(cli):
    return DRIVERS[cli]


@pytest.fixture(scope="module")
def seat_line(cli):
    return cli


@pytest.fixture(scope="module")
def own_profile():
    """What the user's own file changes in the CLI's profile."""
    return ""


@pytest.fixture(scope="module")
def kept_rig():
    """Holds one rig from test to test, since a CLI's start takes longer than most of them."""
    kept = {}
    yield kept
    for rig in kept.values():
        rig.close()


@pytest.fixture
def room(request, kept_rig, cli, seat_line, own_profile):
    """A rig in which `cli` is seated and idle, and whose turns and log begin empty."""
    if seat_line not in kept_rig:
        while kept_rig:
            kept_rig.popitem()[1].close()
        kept_rig[seat_line] = Rig()
        track_a_file(kept_rig[seat_line])
        if own_profile:
            kept_rig[seat_line].write(f"csp/profiles/{cli}.yaml", own_profile)
        kept_rig[seat_line].up(seat_line)
    rig, failures = kept_rig[seat_line], request.session.testsfailed
    rig.begin_anew()
    yield rig
    if request.session.testsfailed > failures:  # it may have left a dialog open
        kept_rig.pop(seat_line).close()
