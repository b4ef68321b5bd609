"""`csp repair`: repair a damaged journal."""

import argparse
import os
import time

from csp.gateway.journal import repair, replay
from csp.protocol.errors import CspError
from csp.protocol.text import count, one_line
from csp.storage import files
from csp.storage.home import RoomHome

EPILOG = """The room must be closed. The damaged file is kept beside the mended one.

examples:
  csp repair
"""


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes only --room."""


def run(arguments: argparse.Namespace) -> int:
    room = RoomHome.find(arguments.room)
    if not room.journal.exists():
        raise CspError(f"Room {room.name} has no journal. `csp rooms` lists the rooms.")
    room.check_is_here()
    if room.is_open():
        raise CspError(f"Room {room.name} is open. Close it first, with `csp down`.")
    with files.lock(room.gateway_lock):
        try:
            replay.replay(room.journal)
        except replay.DamagedJournal:
            _mend(room)
        else:
            print(f"{room.journal} is whole.")
    return 0


def _mend(room: RoomHome) -> None:
    records = repair.mend(room.journal.read_bytes().split(b"\n"))
    original = room.journal.with_suffix(f".damaged-{time.time_ns()}")
    os.link(room.journal, original)
    lines = (record.model_dump_json() + "\n" for record in records)
    files.write_private(room.journal, replay.HEADER.decode() + "".join(lines))
    lost = [f"#{record.seq}" for record in records if repair.is_lost(record)]
    print(f"Kept {count(len(records) - len(lost), 'record')}, and marked {len(lost)} as lost.")
    if lost:
        print(f"Lost: {one_line(' '.join(lost))}")
    print(f"The original is {original}")
