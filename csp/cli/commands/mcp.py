"""`csp mcp`: serve the room's tools over MCP, on stdio."""

import argparse
import asyncio
import functools
from pathlib import Path
from typing import TYPE_CHECKING

from csp.client import http_sync
from csp.mcp.server.served_tools import ServedTools
from csp.mcp.server.session import Session
from csp.protocol.errors import CspError
from csp.protocol.names import seat_id
from csp.storage import home
from csp.storage.home import RoomHome

if TYPE_CHECKING:
    from csp.agent_tools.tool_set import ToolSet

EPILOG = """Inside a seat, the server acts as that seat. Elsewhere it gets its own seat, which
messages do not wake. To use it in an editor, add this to the editor's MCP servers:
  {"command": "csp", "args": ["mcp", "--room", "shop", "--name", "editor"]}

examples:
  csp mcp --name editor
  csp mcp --workspace .  # with file, git and shell tools
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--name", metavar="ID", help="the seat's name (default: mcp)")
    add("--role", choices=("agent", "orchestrator"), type=str.lower, help="default: agent")
    add("--workspace", metavar="FOLDER", type=Path, help="also serve file, git and shell tools")
    add("--remove-when-ready", dest="marker", type=Path, help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    if (own := home.current_seat()) and (arguments.name or arguments.role):
        raise CspError(
            f"Inside a seat, the server acts as that seat ({own}). Leave out --name and --role."
        )
    guest = seat_id(arguments.name or "mcp")

    @functools.cache  # so a token that is revoked stays so
    def guests_token() -> str:
        wanted = {"name": guest, "role": arguments.role or "agent"}
        return str(http_sync.call(room, "token.create", wanted)["token"])

    def on_listed() -> None:
        if arguments.marker:
            arguments.marker.unlink(missing_ok=True)

    tools = ServedTools(room, room.token if own else guests_token, on_listed)
    if arguments.workspace:
        tools.workspace = _workspace_tools(arguments.workspace, own or guest, tools)
    asyncio.run(Session(tools).serve())


def _workspace_tools(folder: Path, name: str, served: ServedTools) -> "ToolSet":
    # Imported late: every CLI starts this server, and most have tools of their own.
    from csp.agent_tools.tool_set import ToolSet
    from csp.config import access_levels

    folder = folder.expanduser()
    if not folder.is_dir():
        raise CspError(f"{folder} is not a folder.")
    return ToolSet(
        folder,
        lambda: access_levels.of(served.room, name),
        served.room_tools.request_approval,
        served.room.project_tracker.follower(),
    )
