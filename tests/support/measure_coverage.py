"""The pytest plugin with which bin/cover measures coverage during an ordinary run.

Only tests that call the code in their own process count. Those marked `generated` do not, since
a branch should have a test that means to reach it.

Tracing makes all Python code about half as fast, even code that is not measured. So it is off
while pytest collects the tests, and while a goal works with git or runs a check.
"""

import contextlib
import functools
import importlib
import pkgutil
import sys

import coverage
import pytest

CORE_PACKAGES = ("csp.gateway", "csp.modes", "csp.protocol", "csp.sidecar")
UNCOUNTED_MARKERS = {"room", "needs_more", "generated"}
UNTRACED_FUNCTIONS = (
    "csp.checks.commands.verify",
    "csp.gateway.goals.git_operations.carry_out",
    "csp.gateway.goals.git_operations.clean_up",
    "tests.support.shop.Shop.execute",
)

_coverage = coverage.Coverage()


def import_the_cores():
    for package in map(importlib.import_module, CORE_PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


with _coverage.collect():  # before any conftest.py is loaded, so that the imports count
    import_the_cores()


def untraced(function):
    @functools.wraps(function)
    def call(*arguments, **options):
        tracer = sys.gettrace()
        sys.settrace(None)
        try:
            return function(*arguments, **options)
        finally:
            sys.settrace(tracer)

    return call


@pytest.fixture(scope="session", autouse=True)
def untraced_functions():
    with pytest.MonkeyPatch.context() as patch:
        for name in UNTRACED_FUNCTIONS:
            patch.setattr(name, untraced(pkgutil.resolve_name(name)))
        yield


def counts(item):
    markers = {marker.name for marker in item.iter_markers()}
    return "sandbox" not in item.fixturenames and not markers & UNCOUNTED_MARKERS


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with _coverage.collect() if counts(item) else contextlib.nullcontext():
        return (yield)


def pytest_sessionfinish():
    _coverage.save()
