"""What is particular to opencode and its fork: the user's plugins."""

import pytest

from tests.real.drivers import await_files
from tests.real.shared_rooms import SMALL, in_setups, only_for


@pytest.mark.slow_start
@only_for("opencode", "kilo")
@in_setups(SMALL)
def test_opencodes_own_plugin(room):
    (room.work / "plugin ran").unlink(missing_ok=True)
    room.ask("hello")
    assert room.log()[-1]["source"] == "transcript"
    await_files(room, "plugin ran")
