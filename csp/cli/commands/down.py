"""`csp down`: close the room, and keep its history."""

import argparse
import contextlib
import signal

from csp.cli.support.output import warn
from csp.launcher import closing
from csp.storage.home import RoomHome

EPILOG = """This stops the tmux session, its CLIs and the gateway. `csp log` still works.

examples:
  csp down
  csp down --room shop
"""


def run(arguments: argparse.Namespace) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # this may be a terminal of that very session
    room = RoomHome.find(arguments.room)
    was_open = closing.close_room(room)
    with contextlib.suppress(OSError):
        print(f"Room {room.name} {'is closed' if was_open else 'was not open'}.", flush=True)
        for other in [] if was_open else RoomHome.every():
            if other.is_open() and not other.is_elsewhere:  # it may be the one that was meant
                warn(
                    f"Room {other.name} is open, for {other.project_tracker.last_seen()}. "
                    f"`csp down --room {other.name}` closes it."
                )
