"""0.1's variable CSP_PORT, which is the only one that a room's gateway reads itself."""

import os
import re

from csp.cli.support.output import warn
from csp.config.csp_toml import Config
from csp.protocol.errors import CspError
from csp.storage.home import RoomHome


def applied_to(settings: Config) -> Config:
    if not (port := os.environ.get("CSP_PORT")):
        return settings
    if not (re.fullmatch("[0-9]{1,5}", port) and int(port) < 2**16):
        raise CspError(f"CSP_PORT must be a port, from 0 to 65535, not {port!r}.")
    return settings.model_copy(update={"port": int(port)})


def check_address(room: RoomHome, was_open: bool = False) -> None:
    """Warn if the room is not on CSP_PORT, the only place where 0.1's programs look for it."""
    wanted = int(os.environ.get("CSP_PORT") or 0)
    url = room.url()
    if wanted and url and not url.endswith(f":{wanted}"):
        cause = "it was open already" if was_open else "that port is taken"
        warn(f"Room {room.name} listens on {url}, and not on CSP_PORT's {wanted}: {cause}.")
