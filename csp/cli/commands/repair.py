"""`csp repair`: repair a damaged journal."""

import argparse
import os
import time

from csp.gateway import offline
from csp.protocol.errors import CspError
from csp.protocol.text import count, one_line
from csp.storage import files
from csp.storage.home import RoomHome

EPILOG = """The room must be closed. The damaged file is kept next to the repaired one.

examples:
  csp repair
"""


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    if not room.journal.exists():
        raise CspError(f"Room {room.name} has no journal. `csp rooms` lists the rooms.")
    room.check_is_here()
    if room.is_open():
        raise CspError(f"Room {room.name} is open. Close it first, with `csp down`.")
    with files.lock(room.gateway_lock):
        if offline.is_damaged(room.journal):
            _repair(room)
        else:
            print(f"{room.journal} is not damaged.")


def _repair(room: RoomHome) -> None:
    original = room.journal.with_suffix(f".damaged-{time.time_ns()}")
    os.link(room.journal, original)
    kept, lost = offline.repair_journal(room.journal)
    print(f"Kept {count(kept, 'record')}, and marked {len(lost)} as lost.")
    if lost:
        print(f"Lost: {one_line(' '.join(f'#{seq}' for seq in lost))}")
    print(f"The original is {original}")
