"""A run's command is never started in another environment than the one that it was given."""

from csp.gateway.room.runs.live_run import StarterEnvironment
from csp.gateway.services import action_runner
from tests.support.hub import open_gateway


async def test_a_run_fails_if_its_environment_is_not_sent_again(monkeypatch, tmp_path):
    monkeypatch.setattr(action_runner, "ENVIRONMENT_SECONDS", 0)
    async with open_gateway() as gateway:
        await gateway.add("ann")
        source = f"steps: [approve: Go, {{id: a, run: 'touch {tmp_path}/ran'}}]\nresult: Done."
        started = await gateway.call(
            "run.start", mode="m", topic="x", source=source, environment={}
        )
        room = gateway.hub.room
        room.features[StarterEnvironment].variables = None  # as after a restart
        await gateway.call("message.send", content="yes")
        await gateway.hub.until(lambda: not room.state.runs.open)
        run = await gateway.call("run.get", run=started["run"])
    assert run["status"] == "failed"
    assert "lost the environment for its commands" in run["reason"]
    assert not (tmp_path / "ran").exists()
