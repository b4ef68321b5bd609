"""One seat's tools, as calls to the gateway."""

import asyncio
import itertools
import os
from collections.abc import Awaitable, Callable
from typing import Any

from csp.client import http_async
from csp.mcp.server import results
from csp.protocol import methods, room_tools
from csp.protocol.approvals import RequestApproval
from csp.protocol.errors import CspError, Refused
from csp.protocol.methods import Method
from csp.protocol.names import did_you_mean
from csp.protocol.tools import ToolResult, Tools
from csp.storage.home import RoomHome
from csp.system.tasks import start_task

Progress = Callable[[float, str], Awaitable[None]]  # (seconds so far, what is going on)

_PROGRESS_SECONDS = 5
_USUAL_HISTORY = 20


class RoomTools:
    def __init__(self, room: RoomHome, token: Callable[[], str]) -> None:
        self._room, self._token = room, token
        self.code_folders: list[str] = []  # to which `search` keeps, for a seat that is confined

    async def tools(self, unlike: str | None = None) -> Tools:
        wanted = {"unlike": unlike, "is_for_its_model": True}
        return Tools.model_validate(await self._call(methods.LIST_TOOLS, wanted, True))

    async def ask_leave(self, wanted: RequestApproval) -> None:
        """Return once it is allowed. After a restart of the gateway it is asked anew."""
        await self._call(methods.REQUEST_APPROVAL, wanted.model_dump(), True)

    async def use(
        self, name: str, arguments: dict[str, Any], progress: Progress | None = None
    ) -> ToolResult:
        """A refusal is a result, so that the model reads it."""
        asked = str(arguments.get("to")) if name == "ask" else None
        telling = start_task(self._keep_telling(progress, asked)) if progress else None
        try:
            if name in room_tools.ROOM_TOOLS:
                return ToolResult.of_text(await self._use_the_rooms(name, arguments))
            wanted = {"name": name, "arguments": arguments}
            return ToolResult.model_validate(await self._call(methods.CALL_TOOL, wanted, False))
        except CspError as error:
            return ToolResult.of_text(str(error), is_error=True)
        finally:
            if telling:
                telling.cancel()

    async def _use_the_rooms(self, name: str, arguments: dict[str, Any]) -> str:
        tool = room_tools.ROOM_TOOLS[name]
        params = {key: value for key, value in arguments.items() if value is not None}
        if unknown := min(params.keys() - tool.fields, default=None):
            hint = did_you_mean(unknown, tool.fields)
            raise Refused(
                f"{name} takes {', '.join(tool.fields) or 'nothing'}, not {unknown}.{hint}"
            )
        if name == "send" and isinstance(params.get("to"), str):
            params["to"] = params["to"].replace(",", " ").split()
        if name == "history":
            params.setdefault("limit", _USUAL_HISTORY)
        if name == "search":
            params["within"] = self.code_folders
        if "key" in tool.method.params.model_fields:
            params["key"] = os.urandom(12).hex()
        is_repeatable = "key" in params or tool.risk == "read"
        return results.in_words(name, await self._call(tool.method, params, is_repeatable))

    async def _keep_telling(self, progress: Progress, asked: str | None) -> None:
        for beat in itertools.count():
            await asyncio.sleep(_PROGRESS_SECONDS if beat else 1)
            await progress(beat * _PROGRESS_SECONDS + 1, await self._what_goes_on(asked))

    async def _what_goes_on(self, asked: str | None) -> str:
        try:
            seats = (await self._call(methods.STATUS, {}, True))["seats"] if asked else []
        except CspError as error:
            return str(error)
        states = (f"{seat['id']} is {seat['state']}" for seat in seats if seat["id"] == asked)
        return next(states, "waiting")

    async def _call(self, method: Method[Any, Any], params: dict[str, Any], again: bool) -> Any:
        token = await asyncio.to_thread(self._token)
        return await http_async.call(self._room, token, method.name, params, again)
