"""Tell a seat where the other agents work, if that is not all in the project's main checkout."""

from pathlib import Path

from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.protocol.text import one_line
from csp.storage import home

_MAX_PATH_CHARS = 1000


def in_words(room: Room, seat: Seat) -> str:
    """Return "" if all share the checkout. Each folder is as that seat's sidecar reported it."""
    reported = {agent.id: room.presence[agent.id].folder for agent in room.state.agents()}
    folders = {name: folder for name, folder in reported.items() if folder}
    if not folders or seat.via or seat.id in room.state.goals.workers:
        return ""
    project = home.project_root()
    if all(_is_in_checkout(Path(folder), project) for folder in set(folders.values())):
        return ""
    lines = [
        f"- {name} works in {one_line(folder, _MAX_PATH_CHARS)}" for name, folder in folders.items()
    ]
    return "\n".join(
        [
            f"The project's main checkout is {one_line(str(project), _MAX_PATH_CHARS)}. "
            "An agent's changes are only in its own folder. Read them there, and edit only yours:",
            *lines,
        ]
    )


def _is_in_checkout(folder: Path, project: Path) -> bool:
    """A worktree can lie inside the main checkout, and is still no part of it."""
    found = home.project_at(folder)
    return folder.is_relative_to(project) and found.checkout in (found.folder, None)
