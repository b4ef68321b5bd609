import pytest

from tests.real.conftest import SLOW_TO_START
from tests.real.suite import results
from tests.real.suite.behaviours import BEHAVIOURS
from tests.real.suite.conditions import CONDITIONS
from tests.real.suite.session import Session


def is_slow(cell):
    """CI has time for one start of each CLI, and for more than the usual with the quick ones."""
    if cell.cli in SLOW_TO_START and cell.condition != "usual":
        return True
    if cell.behaviour == "resume":
        return cell.condition != "usual" or cell.cli in SLOW_TO_START
    return CONDITIONS[cell.condition].has_its_own_start


def as_parameter(cell):
    marks = [pytest.mark.slow_start] if is_slow(cell) else []
    return pytest.param(cell, marks=marks, id=cell.id)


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
