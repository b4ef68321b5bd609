"""Read the changes that a run wants reviewed, in the folders where the room's seats work."""

import asyncio
import os

from csp.gateway.room.room import Room
from csp.git import changes
from csp.modes.review.changes import ReadChanges
from csp.protocol.errors import CspError
from csp.storage.home import RoomHome


async def read(
    room: Room, home: RoomHome, wanted: ReadChanges, folder: str | None
) -> tuple[str, int]:
    """Return a `Snapshot` as JSON and status 0, or the cause and status 1."""
    seats = {
        # A seat that has not connected since a restart has not said where it works.
        seat.id: room.presence[seat.id].folder or str(home.worktrees / seat.id)
        for seat in room.state.programs()
        if seat.kind != "worker"
    }
    shared = os.getcwd()
    try:
        snapshot = await asyncio.to_thread(changes.read, wanted, folder or shared, seats, shared)
    except CspError as error:
        return str(error), 1
    return snapshot.model_dump_json(), 0
