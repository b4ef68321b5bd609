"""A run whose project moves between two of its commands."""

from pathlib import Path

from tests.support.hub import open_gateway

MODE = """
roles: {agents: 0+}
steps:
  - run: mv "$PWD" ../store
  - {id: out, run: pwd -P}
result: '{{ out }}'
"""


async def test_a_runs_next_command_runs_where_the_project_has_moved(tmp_path):
    async with open_gateway() as gateway:
        wanted = {"mode": "move", "source": MODE, "topic": "x", "folder": str(Path.cwd())}
        run = (await gateway.call("run.start", **wanted))["run"]
        await gateway.hub.until(lambda: not gateway.hub.room.state.runs.open)
        assert (await gateway.call("run.get", run=run))["result"] == str(tmp_path / "store")
