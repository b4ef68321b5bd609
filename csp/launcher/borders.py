"""Show each seat's name, state and waiting count on its pane's border.

Done from outside the seats, since a dead sidecar could not label itself offline. The status is
read as plain JSON, because the protocol's models would double the size of the room's supervisor.
"""

import asyncio
import os
from typing import Any

from csp.client import websocket
from csp.launcher.tmux import Session
from csp.storage.home import RoomHome

# A delivery changes a label several times. Painting each would slow that very delivery.
_GATHER_SECONDS = 0.1


def styles_of_states(warning: str, error: str) -> dict[str, str]:
    if os.environ.get("NO_COLOR"):
        return {"asking": "reverse", "offline": "underscore", "unknown": "underscore"}
    return {"asking": f"fg={warning},reverse", "offline": f"fg={error}", "unknown": f"fg={warning}"}


def label(seat: dict[str, Any], styles: dict[str, str]) -> str:
    """Return a seat's label as a tmux format. Ids and states need no escaping."""
    name = seat["id"]
    state = seat["state"]
    start = f"#[bold]{name}#[nobold] · {state}"
    if state in styles:  # the name too, since a narrow pane shows nothing else
        start = f"#[bold,{styles[state]}]{name} · {state}#[default]"
    extras = [f"{seat['waiting']} waiting"] if seat["waiting"] else []
    if seat["shared"]:
        extras.append("shared")
    extras += [f"granted to {agent}" for agent in seat["grants"]]
    return " · ".join([start, *extras])


async def keep_current(room: RoomHome, colours: list[str]) -> None:
    styles = styles_of_states(*colours)
    wanted: dict[str, str] = {}
    changed = asyncio.Event()

    def on_status(_: str, params: Any) -> None:
        nonlocal wanted
        wanted = {seat["id"]: label(seat, styles) for seat in params["seats"]}
        changed.set()

    async def paint(connection: websocket.Connection) -> None:
        await connection.call_untyped("room.watch", {})
        session = await asyncio.to_thread(Session.find, room)
        shown: dict[str, str] = {}
        while session:
            await changed.wait()
            await asyncio.sleep(_GATHER_SECONDS)
            changed.clear()
            if news := dict(wanted.items() - shown.items()):
                shown |= await asyncio.to_thread(session.label, news)

    await websocket.stay_connected(room, lambda: asyncio.to_thread(room.token), paint, on_status)
