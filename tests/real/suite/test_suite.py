import pytest

from tests.real.conftest import SLOW_TO_START
from tests.real.suite import results
from tests.real.suite.behaviours import BEHAVIOURS
from tests.real.suite.conditions import CONDITIONS
from tests.real.suite.session import Session


def is_slow(cell):
    """CI has time for one start of each CLI, and for resuming those that start quickly."""
    if cell.behaviour == "resume":
        return cell.condition != "usual" or cell.cli in SLOW_TO_START
    return CONDITIONS[cell.condition].has_its_own_start


def start_of(cell):
    """Name the start of a CLI that this cell shares with others."""
    has_its_own = CONDITIONS[cell.condition].has_its_own_start
    return f"{cell.cli}-{cell.condition}" if has_its_own else cell.cli


def as_parameter(cell):
    marks = [pytest.mark.xdist_group(start_of(cell))]
    if is_slow(cell):
        marks.append(pytest.mark.slow_start)
    return pytest.param(cell, marks=marks, id=cell.id)


@pytest.fixture(scope="module")
def kept():
    """Holds one session from cell to cell."""
    sessions = {}
    yield sessions
    for session in sessions.values():
        session.rig.close()


@pytest.fixture
def session(request, kept, cell):
    condition = CONDITIONS[cell.condition]()
    start = start_of(cell)
    if start not in kept:
        while kept:
            kept.popitem()[1].rig.close()
        kept[None] = Session(cell.cli, condition)  # so that it is closed even if it does not start
        kept[None].start()
        kept[start] = kept.pop(None)
    kept[start].condition, failures = condition, request.session.testsfailed
    yield kept[start]
    if request.session.testsfailed > failures:  # it may have left a dialog open
        kept.pop(start).rig.close()


@pytest.mark.parametrize("cell", [as_parameter(cell) for cell in results.CELLS if not cell.lack])
def test_cell(cell, session, record_property, pytestconfig):
    shortfall = BEHAVIOURS[cell.behaviour].check(session)
    session.condition.confirm(session)
    session.rig.await_idle()
    outcome = results.WORKS if shortfall is None else f"{results.IN_PART}: {shortfall.reason}"
    record_property("outcome", outcome)
    if not pytestconfig.pluginmanager.has_plugin(results.RECORDER):
        assert outcome == results.load().get(cell), f"The results are stale. Run: {results.COMMAND}"
