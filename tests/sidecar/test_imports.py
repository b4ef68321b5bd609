"""What a process has loaded costs memory for as long as the room is open, or time at each call."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("wrap, csp.sidecar.main", {"rich", "pyte", "aiohttp"}),
        ("send, csp.cli.commands.status, csp.cli.main", {"typing", "pydantic"}),
        ("mcp", {"mcp", "pydantic", "httpx2"}),
        ("keeper", {"rich", "pydantic", "libtmux"}),
        ("keeper, csp.launcher.background", {"rich", "pydantic"}),
        ("down", {"pydantic", "asyncio"}),
        ("chat", {"libtmux"}),
        ("gateway, csp.gateway.main", {"rich", "cryptography", "csp.checks.commands"}),
        ("gateway, csp.gateway.main", {"jinja2", "markdown_it", "ruamel", "csp.modes.builtin"}),
        *((name, {"pydantic"}) for name in ("approvals", "approve", "peek", "rules", "token")),
    ],
)
def test_a_command_starts_without_what_it_does_not_need_yet(command, unwanted):
    code = f"import sys, csp.cli.commands.{command}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()
    assert not unwanted & set(loaded)
