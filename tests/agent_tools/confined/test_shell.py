import socket

import pytest

from csp.agent_tools import sandbox
from csp.config.access_levels import Access

pytestmark = pytest.mark.needs_more


async def test_the_confined_shell_has_the_workspace_and_nothing_else(desk, monkeypatch, tmp_path):
    assert sandbox.is_possible()
    monkeypatch.setenv("SOME_API_KEY", "sk-secret")
    monkeypatch.setenv("CSP_HOME", str(desk.root / "state"))
    (desk.root / "state").mkdir()
    (desk.root / "state" / "token").write_text("csp-token")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f": </dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        await desk.ok("shell", command="touch made && git status")
        for command in ("cat ../outside/diary", "touch .git/x", "cat state/token", connect):
            await desk.error("shell", command=command)
        assert "sk-secret" not in await desk.ok("shell", command="env; cat /proc/*/environ; true")
        assert {wanted.tool for wanted in desk.asked} == {"shell"}
        desk.access = Access(level="full", read=[str(tmp_path / "outside")], network=True)
        await desk.ok("shell", command=f"cat ../outside/diary && {connect}")
        await desk.error("shell", command="touch ../outside/new")
    assert (desk.root / "made").exists()


async def test_a_link_that_a_command_leaves_opens_nothing_to_the_next(desk):
    (inner := desk.root / "inner").mkdir()
    desk.bench = type(desk.bench)(inner, Access, desk.ask)
    plant = "ln -s ../../outside .git; mkdir -p .venv/bin; ln -s ~/outside/x/y .venv/bin/python"
    await desk.ok("shell", command=plant)
    assert "dear" not in await desk.error("shell", command="cat .git/diary ~/outside/diary")
