"""A pytest plugin that writes down the outcome of each cell that has run."""

from tests.real.suite import results
from tools.docs import references

_CASES = {case.id: case for case in results.CASES}
_outcomes = {}


def pytest_runtest_logreport(report):
    case = _CASES.get(report.nodeid.partition("[")[2].partition("]")[0])
    if case is None:
        return
    if report.failed:
        _outcomes.update(dict.fromkeys(case.cells, results.FAILS))
    elif report.when == "call":
        _outcomes.update(dict.fromkeys(case.cells, dict(report.user_properties)["outcome"]))


def pytest_sessionfinish(session):
    if not hasattr(session.config, "workerinput"):  # xdist's main process has every report
        earlier = {cell: it for cell, it in results.load().items() if results.was_run(it)}
        results.save(earlier | _outcomes)
        references.write()
