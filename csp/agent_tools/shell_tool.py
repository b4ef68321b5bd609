"""The tool that runs a command."""

import asyncio
import os
import tempfile

from pydantic import Field

from csp.agent_tools import sandbox
from csp.agent_tools.tool_context import ToolContext, ToolOutput
from csp.protocol.model import Input
from csp.protocol.text import shorten
from csp.system import command_runner

_MOST_CHARS = 16_000
# No key is among them.
_PASSED_ON = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "VIRTUAL_ENV")
_FOR_THE_NETWORK = ("http_proxy", "https_proxy", "no_proxy", "ssl_cert_file")


class Shell(Input):
    """Run a bash command in the workspace. Nothing keeps running afterwards.

    Put temporary files in $TMPDIR.
    """

    command: str = Field(min_length=1)
    timeout: int = Field(default=120, ge=1, le=1800, description="Seconds.")


async def run(context: ToolContext, params: Shell) -> ToolOutput:
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as scratch:
        before = []
        if not context.access.unconfined:
            before = await asyncio.to_thread(sandbox.command_for, context, scratch)
        if before:
            await context.ask("shell", params.command, params.command)
        else:
            warning = "It runs as you, and nothing confines it:"
            await context.ask("", params.command, f"{warning}\n{params.command}")
        command = [*before, command_runner.shell(), "-c", params.command]
        # With CSP_SEAT, `csp` refuses to act as the owner.
        environment = {"CSP_SEAT": "shell", **_inherited(context), "TERM": "dumb"}
        # On macOS, /tmp is shared with the user's other programs, and so closed to this one.
        environment |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), scratch)
        environment["TMPPREFIX"] = f"{scratch}/zsh"
        output, status = await command_runner.execute(
            command, params.timeout, str(context.root), environment
        )
    ending = [f"[exit status {status}]"] if status is not None and (status or not output) else []
    return ToolOutput("\n".join([shorten(output, _MOST_CHARS), *ending]).lstrip("\n"), status != 0)


def _inherited(context: ToolContext) -> dict[str, str]:
    if context.access.unconfined:
        return dict(os.environ)
    proxies = _FOR_THE_NETWORK if context.access.network else ()
    return {k: v for k, v in os.environ.items() if k in _PASSED_ON or k.lower() in proxies}
