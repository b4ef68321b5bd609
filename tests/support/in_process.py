"""A pytest plugin for bin/cover: only what runs in a test's own process counts."""

import os


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "sandbox" not in item.fixturenames]


def pytest_runtest_setup():
    os.environ.pop("COVERAGE_PROCESS_CONFIG", None)  # or a test's children would be measured too
