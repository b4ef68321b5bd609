"""What `csp search` and `csp index` do in their own process."""

import contextlib
import functools
import os
from typing import Any

from csp.cli.support.conversation import pages_of_file
from csp.client import http_sync
from csp.gateway import offline
from csp.mcp import room_tool_table
from csp.protocol import methods
from csp.protocol.search import KINDS, SearchQuery, SearchRequest
from csp.search.history import History
from csp.search.searcher import Searcher
from csp.storage.home import RoomHome


def enter_project(room: RoomHome) -> None:
    """Change to the room's project, since a named room may belong to another folder."""
    if (project := room.project()) and project.is_dir():
        os.chdir(project)


def history_of(room: RoomHome) -> History | None:
    if room.is_open():
        return History(room, functools.partial(http_sync.call, room, methods.LIST_MESSAGES.name))
    replayed = functools.cache(pages_of_file)  # when first asked, so a search of code is spared it

    def pages(wanted: dict[str, Any]) -> Any:
        return replayed(room)(wanted)

    return History(room, pages) if room.journal.exists() else None


def search_closed_room(room: RoomHome, params: dict[str, Any]) -> dict[str, Any]:
    """Do what `search.query` would do for the owner of a closed room, whose servers do not run."""
    wanted = SearchQuery.model_validate(params)
    enter_project(room)
    tools = {tool.name: tool.description for tool in room_tool_table.for_role("owner")}
    request = SearchRequest(wanted=wanted, kinds=wanted.kinds or list(KINDS), tools=tools)
    with contextlib.closing(Searcher(history_of(room))) as searcher:
        found = searcher.answer(request)
    return offline.mask(found.notes.append).model(found).model_dump()
