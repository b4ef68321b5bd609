"""What is particular to opencode: the user's plugins."""

import pytest

from tests.real.drivers import await_files

PLUGIN = """\
import { writeFileSync } from "fs"
export const Mine = async () => ({
  event: async ({ event }) => event.type === "session.idle" && writeFileSync("plugin ran", ""),
})
"""


@pytest.mark.slow_start
def test_opencodes_own_plugin(rig):
    rig.write("home/.config/opencode/plugins/mine.js", PLUGIN)
    rig.up("opencode")
    rig.ask("hello")
    assert rig.log()[-1]["source"] == "transcript"
    await_files(rig, "plugin ran")
