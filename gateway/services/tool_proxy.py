"""Stand between seats and MCP servers: check the policy, get approval, audit, and then call."""

import asyncio
import hashlib
import json
from collections.abc import Callable

from csp.config.csp_toml import names_of
from csp.gateway.auth.audit_writer import AuditWriter
from csp.gateway.room.room import Room
from csp.gateway.services.tool_approvals import ToolApprovals
from csp.gateway.state.run_state import Run
from csp.mcp import room_tool_table
from csp.mcp.client import ServerPool
from csp.modes.engine.actions import ToolCall
from csp.protocol.errors import Code, CspError, Refused
from csp.protocol.methods import CALL_TOOL
from csp.protocol.names import SYSTEM, did_you_mean
from csp.protocol.seats import Role
from csp.protocol.text import MAX_MESSAGE_BYTES, plain, within_bytes
from csp.protocol.tools import CallTool, Tool, ToolResult, Tools
from csp.security import vault
from csp.storage.home import RoomHome
from csp.system.change_signal import ChangeSignal


class ToolProxy:
    """Offers each seat the tools that it may use, and makes its calls."""

    def __init__(
        self, home: RoomHome, room: Room, auditor: AuditWriter, approvals: ToolApprovals
    ) -> None:
        self._servers = room.settings.servers
        self._room = room
        self._auditor = auditor
        self._approvals = approvals
        self._listed = ChangeSignal()
        self._pool = ServerPool(room.settings.servers, self._secret, home.logs, self._listed.fire)

    async def close(self) -> None:
        await self._pool.close()

    async def offer(self, seat: str, role: Role, unlike: str | None = None) -> Tools:
        offered = self._offered_to(seat, role, await self._pool.tools())
        while offered.digest == unlike:
            await self._listed.upcoming().wait()
            offered = self._offered_to(seat, role, self._pool.known())
        return offered

    async def call(
        self, seat: str, wanted: CallTool, is_abandoned: Callable[[], bool] = lambda: False
    ) -> ToolResult:
        tool = await self._find(seat, wanted.name)
        if tool.policy == "deny":
            cause = f"The policy denies {tool.name} to {seat}."
            raise Refused(f"{cause} It is set under [servers] in csp.toml.", Code.FORBIDDEN)
        basis = "the policy"
        if tool.policy == "ask" and not self._room.state.is_owner(seat):
            summary = f"{tool.name} {json.dumps(wanted.arguments, ensure_ascii=False)}"
            whole = json.dumps(wanted.arguments, ensure_ascii=False, indent=2, sort_keys=True)
            basis = await self._approvals.obtain(seat, tool.name, summary, whole, is_abandoned)
        detail = f"{tool.name} ({tool.risk}), by {basis}"
        with self._auditor.recording("allowed", seat, CALL_TOOL.name, detail):
            return await self._pool.call(tool.name, wanted.arguments)

    async def call_for_a_run(self, run: Run, call: ToolCall) -> tuple[str, int | None]:
        """Make a step's call, and return its text and a status as a command would."""
        # An agent gains no rights by going through a mode.
        starter = run.started.by
        seat = SYSTEM if self._room.state.is_owner(starter) else starter
        try:
            result = await self.call(seat, CallTool(name=call.name[:500], arguments=call.arguments))
        except CspError as error:
            return str(error), None
        return within_bytes(plain(result.text), MAX_MESSAGE_BYTES), int(result.is_error)

    def _offered_to(self, seat: str, role: Role, found: Tools) -> Tools:
        theirs = [self._with_policy(seat, tool) for tool in found.tools if role != "viewer"]
        offered = found.model_copy(update={"tools": [*room_tool_table.for_role(role), *theirs]})
        digest = hashlib.sha256(offered.as_offered.encode()).hexdigest()[:16]
        return offered.model_copy(update={"digest": digest})

    def _with_policy(self, seat: str, tool: Tool) -> Tool:
        policy = self._servers[tool.server or ""].policy_for(names_of(seat), tool)
        return tool.model_copy(update={"policy": policy})

    async def _find(self, seat: str, name: str) -> Tool:
        found = self._pool.known()
        if all(tool.name != name for tool in found.tools):
            found = await self._pool.tools()
        if tool := next((tool for tool in found.tools if tool.name == name), None):
            return self._with_policy(seat, tool)
        hint = did_you_mean(name, (tool.name for tool in found.tools))
        problem = found.problems.get(name.partition("__")[0], "`csp tools list` shows them.")
        raise Refused(f"No MCP server offers the tool {name!r}.{hint} {problem}")

    async def _secret(self, server: str, name: str) -> str:
        value = await asyncio.to_thread(vault.get, name)
        self._auditor.allowed("secret", server, "server start", name)
        return value
