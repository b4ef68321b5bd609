"""Show each seat's name, state and waiting count on its pane's border.

Done from outside the seats, since a dead sidecar could not label itself offline.
"""

import asyncio
import os
from typing import Any

from csp.client import websocket
from csp.config import csp_toml
from csp.config.chat_colours import for_tmux
from csp.config.csp_toml import ChatSettings
from csp.launcher.tmux import Session
from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.rooms import RoomView, Watch
from csp.protocol.seats import SeatView
from csp.storage.home import RoomHome

# A delivery changes a label several times. Painting each would slow that very delivery.
_GATHER_SECONDS = 0.1


def styles_of_states(settings: ChatSettings) -> dict[str, str]:
    if os.environ.get("NO_COLOR"):
        return {"asking": "reverse", "offline": "underscore", "unknown": "underscore"}
    warning, error = for_tmux(settings.roles.warning), for_tmux(settings.roles.error)
    return {"asking": f"fg={warning},reverse", "offline": f"fg={error}", "unknown": f"fg={warning}"}


def label(seat: SeatView, styles: dict[str, str]) -> str:
    """Return a seat's label as a tmux format. Ids and states need no escaping."""
    start = f"#[bold]{seat.id}#[nobold] · {seat.state}"
    if seat.state in styles:  # the name too, since a narrow pane shows nothing else
        start = f"#[bold,{styles[seat.state]}]{seat.id} · {seat.state}#[default]"
    extras = [f"{seat.waiting} waiting"] if seat.waiting else []
    if seat.shared:
        extras.append("shared")
    extras += [f"granted to {agent}" for agent in seat.grants]
    return " · ".join([start, *extras])


async def keep_current(room: RoomHome) -> None:
    try:
        styles = styles_of_states(csp_toml.load().chat)
    except CspError:  # the file was broken after `csp up` had read it
        styles = styles_of_states(ChatSettings())
    wanted: dict[str, str] = {}
    changed = asyncio.Event()

    def on_status(_: str, params: Any) -> None:
        nonlocal wanted
        wanted = {seat.id: label(seat, styles) for seat in RoomView.model_validate(params).seats}
        changed.set()

    async def paint(connection: websocket.Connection) -> None:
        await connection.call(methods.WATCH, Watch())
        session = await asyncio.to_thread(Session.find, room)
        shown: dict[str, str] = {}
        while session:
            await changed.wait()
            await asyncio.sleep(_GATHER_SECONDS)
            changed.clear()
            if news := dict(wanted.items() - shown.items()):
                shown |= await asyncio.to_thread(session.label, news)

    await websocket.stay_connected(room, lambda: asyncio.to_thread(room.token), paint, on_status)
