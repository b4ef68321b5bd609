"""`CSP_AUTH_TOKEN`. It is an owner's, so it reaches the gateway in a file, and no seat at all."""

import os
import re

from csp.cli.support.output import warn
from csp.protocol.errors import CspError
from csp.protocol.names import HUMAN
from csp.storage import files
from csp.storage.home import RoomHome

ID = f"{HUMAN}.0-1"
VARIABLE = "CSP_AUTH_TOKEN"

_GUESSABLE_CHARS = 16


def take() -> str | None:
    """Take it out of the environment, which tmux and every seat would inherit."""
    return os.environ.pop(VARIABLE, "").strip() or None


def install(room: RoomHome, token: str | None) -> None:
    """Have the room's next gateway accept this token, or none."""
    if token and not re.fullmatch("[ -~]+", token):
        raise CspError(f"{VARIABLE} must be printable ASCII, as it is sent in a header.")
    if token and len(token) < _GUESSABLE_CHARS:
        warn(f"{VARIABLE} is short enough to guess. `openssl rand -hex 32` makes a good one.")
    file = room.tokens / f"{ID}.plain"
    if room.is_open():
        if token and token != files.read_if_present(file):
            warn(f"The room is open, so {VARIABLE} takes effect after `csp down`.")
    elif token:
        files.write_private(file, token)
    elif file.exists():
        file.unlink()
        warn(f"{VARIABLE} is not set this time, so the routes of 0.1 are off.")
