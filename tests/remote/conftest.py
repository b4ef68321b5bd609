import contextlib
import shutil

import pytest

from csp.storage import locations
from tests.e2e.conftest import ScriptedSeats
from tests.remote.network import FarMachine, own_namespace
from tests.support.sandbox import Sandbox


def pytest_itemcollected(item):
    item.add_marker("needs_more")


@pytest.fixture
def network():
    """With it, any port is free, and no address leads off the machine."""
    with own_namespace():
        yield


@pytest.fixture
def guest():
    """Another user."""
    with contextlib.closing(Sandbox()) as guest:
        yield guest
        for stay in guest.root.glob("csp/hosted/*"):
            shutil.rmtree(locations.sockets_folder() / stay.name, ignore_errors=True)


@pytest.fixture
def far(network, guest):
    """The guest, on another machine."""
    with contextlib.closing(FarMachine(guest)) as machine:
        yield machine


@pytest.fixture
def tui(sandbox, guest):
    """Scripted seats that run as the guest."""
    ScriptedSeats(sandbox)
    return ScriptedSeats(guest)
