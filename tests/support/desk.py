"""The workbench in a git repository, with a human who allows all unless told otherwise."""

import subprocess

from csp.agent_tools.tool_set import ToolSet
from csp.config.access_levels import Access
from csp.protocol.errors import Refused


class CommandContext:
    def __init__(self, root):
        self.root, self.access, self.asked, self.on_ask = root, Access(), [], lambda: None
        self.git("init", "-q")
        self.bench = ToolSet(root, lambda: self.access, self.ask)

    async def ask(self, wanted):
        self.asked.append(wanted)
        self.on_ask()

    def deny(self):
        def refuse():
            raise Refused("No.")

        self.on_ask = refuse

    def git(self, *words):
        return subprocess.check_output(["git", "-C", self.root, *words], text=True)

    async def ok(self, name, **arguments):
        outcome = await self.bench.use(name, arguments)
        assert not outcome.is_error, outcome.text
        return outcome.text

    async def error(self, name, **arguments):
        outcome = await self.bench.use(name, arguments)
        assert outcome.is_error, outcome.text
        return outcome.text
