"""What the two ends of an SSH seat say to each other. Each is a line of JSON on stdin or stdout,
so no token and no text of the user's ever meets a shell.
"""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field

from csp.protocol.errors import CspError
from csp.protocol.model import Model
from csp.storage import locations

SSH_FAILED = 255  # ssh's own exit status


class _Versioned(Model):
    version: Literal[2] = 2


class SeatSpec(_Versioned):
    """A seat as the user wrote it."""

    word: str
    folder: str


class RemotePlan(_Versioned):
    """The seat as the other machine would run it."""

    name: str
    profile: str
    command: list[str]
    folder: str
    has_a_locked_keychain: bool = False


class Start(_Versioned):
    plan: RemotePlan
    room: str  # its name there: one for each seat
    role: str
    token: str
    pane: str | None
    flags: list[str]  # of `csp wrap`


class Started(_Versioned):
    sockets: str = Field(pattern=r"^/[\w/.-]+$")  # the folder there in which a tunnel may end


def folder_of(session_id: str) -> Path:
    """Return the folder of a session's sockets, on the machine that runs the seat.

    A session is one run of a seat's program, over any number of connections.
    """
    if not re.fullmatch("[0-9a-f]{16}", session_id):
        raise CspError(f"{session_id!r} is not a valid session id.")
    return locations.sockets_folder() / f"ssh-{session_id}"
