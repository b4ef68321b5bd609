"""Tell a seat where the other agents work, if that is not all in the project's main checkout."""

from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.protocol.text import one_line

_MAX_PATH_CHARS = 1000


def in_words(room: Room, seat: Seat) -> str:
    """Return "" if all share the checkout. Each folder is as that seat's sidecar reported it."""
    reported = {agent.id: room.presence[agent.id].folder for agent in room.state.agents()}
    folders = {name: folder for name, folder in reported.items() if folder}
    if not folders or seat.via or seat.kind == "worker":
        return ""
    if all(map(room.files.is_in_main_checkout, set(folders.values()))):
        return ""
    checkout = one_line(room.files.main_checkout(), _MAX_PATH_CHARS)
    lines = [
        f"- {name} works in {one_line(folder, _MAX_PATH_CHARS)}" for name, folder in folders.items()
    ]
    return "\n".join(
        [
            f"The project's main checkout is {checkout}. "
            "An agent's changes are only in its own folder. Read them there, and edit only yours:",
            *lines,
        ]
    )
