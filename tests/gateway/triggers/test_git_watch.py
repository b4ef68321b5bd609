"""A trigger that watches a branch outlasts a time in which git fails."""

from csp.gateway.triggers import watcher
from csp.gateway.triggers.state import TriggerHistory
from csp.gateway.triggers.watcher import TriggerWatcher
from tests.support.hub import open_gateway
from tests.support.repositories import git, make_repository
from tests.support.sandbox import PATIENCE


async def test_a_failure_of_git_is_told_and_the_commit_fires_later(tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "_GIT_SECONDS", 0.01)
    monkeypatch.chdir(shop := make_repository(tmp_path / "shop"))
    trigger = {"git": "commit", "message": "Look.", "budget": {"turns": 1}}
    async with open_gateway(triggers={"news": trigger}) as gateway:
        hub = gateway.hub

        async def await_outcome(outcome):
            def has_come():
                last = hub.room.state.folds[TriggerHistory].of("news").last
                return last and last.outcome == outcome

            assert await hub.until(has_come, PATIENCE)

        await gateway.add("ann")
        gateway.parts.extensions[TriggerWatcher].start()
        assert await hub.until(
            lambda: hub.room.state.folds[TriggerHistory].of("news").mark, PATIENCE
        )
        git(shop, "config", "log.date", "nonsense")
        git(shop, "commit", "--allow-empty", "-m", "Second")
        await await_outcome("skipped")
        assert "git failed" in hub.room.state.folds[TriggerHistory].of("news").last.reason
        git(shop, "config", "--unset", "log.date")
        await await_outcome("fired")
