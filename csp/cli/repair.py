"""The room must be closed. The damaged file is kept beside the mended one."""

import argparse
import os
import time

from csp import files
from csp.gateway import repair, replay
from csp.home import RoomHome
from csp.protocol.errors import CspError
from csp.protocol.text import count


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes only --room."""


def run(arguments: argparse.Namespace) -> int:
    room = RoomHome.find(arguments.room)
    if not room.journal.exists():
        raise CspError(f"Room {room.name} has no journal.")
    if room.is_open():
        raise CspError(f"Room {room.name} is open. Close it first, with `csp down`.")
    with files.lock(room.gateway_lock):
        try:
            replay.replay(room.journal)
        except replay.Damaged:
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
    lost = sum(map(repair.is_lost, records))
    print(f"Kept {count(len(records) - lost, 'record')}, and marked {lost} as lost.")
    print(f"The original is {original}")
