import contextlib

import pytest

from tests.support.browser import Dashboard, open_chromium


def pytest_itemcollected(item):
    item.add_marker("needs_more")
    item.add_marker("no_supervisor")
    item.add_marker(pytest.mark.xdist_group(item.path.stem))  # a file's tests share a browser


@pytest.fixture(scope="module")  # no longer: Playwright holds the thread's event loop
def chromium():
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def browse(chromium):
    """Open a browser with a new profile. The test fails if its page breaks, or is refused."""
    with contextlib.ExitStack() as stack:

        def browse(*device, **options):
            return stack.enter_context(contextlib.closing(Dashboard(chromium, *device, **options)))

        yield browse


@pytest.fixture
def bare_room(sandbox):
    """A gateway with the seats ann and bob, whose programs never come."""
    sandbox.configure("[timeouts]\nheartbeat = 600\n")
    sandbox.gateway()
    for name in ("ann", "bob"):
        sandbox.call("seat.add", name=name, profile="any")
    return sandbox
