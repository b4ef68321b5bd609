"""Read or restart the pane of a seat whose program has ended. Its supervisor keeps it open."""

import time

from csp.launcher import pane_supervisor
from csp.launcher.tmux import Pane, Session
from csp.protocol.errors import CspError
from csp.storage import files
from csp.storage.home import RoomHome

_RESTART_SECONDS = 10
_POLL_SECONDS = 0.05


def last_screen(room: RoomHome, seat: str) -> str:
    session, pane = _find(room, seat)
    return session.screen(pane)


def restart(room: RoomHome, seat: str) -> None:
    """Press the restart key. The lock keeps a second call from typing it into the new program."""
    session, pane = _find(room, seat)
    with files.lock(room.path / "restart.lock"):
        if seat in room.occupied_seats() or not _waits_for_a_key(session, pane):
            raise CspError(
                f"The program of {seat} is running or starting, so it was not restarted."
            )
        session.press(pane, "r")
        deadline = time.monotonic() + _RESTART_SECONDS
        while _waits_for_a_key(session, pane):
            if time.monotonic() > deadline:
                raise CspError(f"{seat} did not start again. Check its pane.")
            time.sleep(_POLL_SECONDS)


def _waits_for_a_key(session: Session, pane: Pane) -> bool:
    last_line = session.screen(pane).rstrip().rpartition("\n")[2]
    return last_line.startswith(pane_supervisor.EXITED)


def _find(room: RoomHome, seat: str) -> tuple[Session, Pane]:
    session = Session.find(room)
    pane = session.pane(seat) if session else None
    if session is None or pane is None:
        raise CspError(f"{seat} is offline, and has no pane here. `csp add` starts it again.")
    return session, pane
