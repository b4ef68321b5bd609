"""The pytest plugin with which bin/cover measures coverage during an ordinary run.

Only tests that call the code in their own process count. Those marked `generated` do not, since
a branch should have a test that means to reach it.
"""

import coverage
import pytest

UNCOUNTED_MARKERS = {"room", "needs_more", "generated"}

_coverage = coverage.Coverage()
_coverage.start()  # before any conftest.py is loaded, so that imports count


def counts(item):
    markers = {marker.name for marker in item.iter_markers()}
    return "sandbox" not in item.fixturenames and not markers & UNCOUNTED_MARKERS


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    if counts(item):
        return (yield)
    _coverage.stop()
    try:
        return (yield)
    finally:
        _coverage.start()


def pytest_sessionfinish():
    _coverage.stop()
    _coverage.save()
