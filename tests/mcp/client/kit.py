"""What the tests of the toolbox share."""

import asyncio
import contextlib
import sys
from pathlib import Path

import psutil

from csp.config.mcp_servers import ServerConfig
from csp.mcp.client import ServerPool
from csp.protocol.errors import CspError
from tests.support.sandbox import PATIENCE

VAULT = {"TOKEN": "token-0123456789", "OTHER": "other-0123456789", "TWO_LINES": "first\nsecond"}


def old(*quirks, **settings):
    script = Path(__file__).with_name("old_server.py")
    return {"command": [sys.executable, "-S", str(script), *quirks], **settings}


class Box(ServerPool):
    def __init__(self, logs, **servers):
        self.logs, self.changes, self.keys_asked = logs, 0, []
        configs = {name: ServerConfig.model_validate(table) for name, table in servers.items()}
        super().__init__(configs, self._secret, logs, self._count_change)

    async def _secret(self, server, name):
        self.keys_asked.append((server, name))
        if name not in VAULT:
            raise CspError(f"There is no key {name!r}.")
        return VAULT[name]

    def _count_change(self):
        self.changes += 1

    def names(self):
        return [tool.name for tool in self.known().tools]

    async def about(self, server="s"):
        return (await self.call(f"{server}__about", {})).structured

    async def has_seen(self, event):
        async with asyncio.timeout(PATIENCE):
            while event not in (await self.about())["seen"]:
                pass


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():  # noqa: ASYNC110 (files and processes have no event)
            await asyncio.sleep(0.01)


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
