"""The journal: any file opens as a room or is refused, and a repaired one opens.

Random bytes seldom get past the JSON, so the input is a list of edits to a real journal.
"""

import functools
import json
import struct
import tempfile
from pathlib import Path

from csp.gateway.extensions import FOLDS
from csp.gateway.journal import repair
from csp.gateway.journal.replay import HEADER, replay
from csp.gateway.room.messages import deliveries
from csp.gateway.room.seats import roster
from csp.protocol.errors import CspError
from csp.protocol.records import RECORD
from csp.protocol.seats import Configure
from csp.protocol.sidecar import Claim, Exit
from tests.support.room import PureRoom

_EDIT = struct.Struct("4B")  # what to do, to which line, and two operands
_VALUES = [None, 0, -1, 2**63, 10**7, "", "ann", "zed", "csp", "human", True, [], ["zed"], {}]


@functools.cache
def whole_journal():
    room = PureRoom("ann", "bob")
    room.send("hello")
    room.turn("ann", "@bob and you?")
    room.play(lambda *_: "hi")
    room.start("consensus")
    room.play(lambda *_: "this\nVOTE: A")
    room.send("more")
    room.claim("ann")
    room.progress("ann", "submitted")
    room.do(roster.record_exit, room.seat("ann"), Exit(status=137))
    room.do(roster.remove, room.seat("bob"))
    room.do(roster.configure, Configure(shared=True))
    return [record.model_dump_json().encode() for record in room.records]


def examples():
    return (_EDIT.pack(action, line, 3, 5) for action in range(8) for line in (1, 15, 40))


def check(data):
    lines = list(whole_journal())
    for edit in list(_EDIT.iter_unpack(data[: len(data) - len(data) % _EDIT.size]))[:8]:
        _edit(lines, *edit)
    check_lines(lines)


def check_lines(lines):
    content = HEADER + b"".join(line + b"\n" for line in lines)
    try:
        _replay(content)
    except CspError:
        pass
    else:
        _open([RECORD.validate_json(line) for line in lines])
    records = repair.rebuild(content.split(b"\n"), FOLDS)
    _replay(HEADER + b"".join(record.model_dump_json().encode() + b"\n" for record in records))
    _open(records)


def _replay(content):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(content)
        replay(Path(file.name), FOLDS)


def _open(records):
    room = PureRoom()
    room.records = records
    room.restart()
    for seat in room.state.programs():
        roster.view(room.room, seat)
        if seat.exit_status is None:
            room.do(deliveries.claim, seat, Claim(roster=None))


def _edit(lines, action, index, a, b):
    index %= len(lines)
    line = lines[index]
    match action % 8:
        case 0:
            lines[index] = b""
        case 1:
            lines.insert(a % len(lines), line)
        case 2:
            at = a * len(line) // 256
            lines[index] = line[:at] + bytes([b]) + line[at + 1 :]
        case 3:
            lines[index] = _with_value(line, a, _VALUES[b % len(_VALUES)])
        case 4:
            lines[index] = _with_value(line, a, b % 64)
        case 5:
            lines[index] = _with_value(line, a, [b % 64])
        case 6:  # another record takes its place, and its seq
            lines[index] = _with_value(lines[a % len(lines)], 0, index + 1)
        case 7:
            del lines[index + 1 :]


def _with_value(line, field, value):
    try:
        record = json.loads(line)
    except ValueError:
        return line
    if not (places := list(_places(record))):
        return line
    table, key = places[field % len(places)]
    table[key] = value
    return json.dumps(record).encode()


def _places(table):
    for key, value in table.items() if isinstance(table, dict) else ():
        yield table, key
        yield from _places(value)
