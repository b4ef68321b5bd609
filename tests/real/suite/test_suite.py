import pytest

from tests.real.suite import results
from tests.real.suite.behaviours import BEHAVIOURS
from tests.real.suite.conditions import CONDITIONS
from tests.real.suite.session import Session


def as_parameter(cell):
    return pytest.param(cell, id=cell.id)


def cells_to_run():
    """Yield the cells with each `edits` right after its `diff`, so that both check one edit."""
    for cell in results.CELLS:
        if cell.behaviour != "edits":
            yield cell
        if cell.behaviour == "diff":
            yield cell._replace(behaviour="edits")


@pytest.fixture
def session(share, cell):
    kind = CONDITIONS[cell.condition]
    session = share(lambda: Session(cell.cli, kind()), Session.start)
    if type(session.condition) is not kind:
        session.condition, session.last_edit = kind(), None
    return session


@pytest.mark.parametrize("cell", [as_parameter(cell) for cell in cells_to_run() if not cell.lack])
def test_cell(cell, session, record_property, pytestconfig):
    shortfall = BEHAVIOURS[cell.behaviour].check(session)
    session.condition.confirm(session)
    session.rig.await_idle()
    outcome = results.WORKS if shortfall is None else f"{results.IN_PART}: {shortfall.reason}"
    record_property("outcome", outcome)
    if not pytestconfig.pluginmanager.has_plugin(results.RECORDER):
        assert outcome == results.load().get(cell), f"The results are stale. Run: {results.COMMAND}"
