"""Read a journal file back into a room's state."""

from array import array
from dataclasses import dataclass
from pathlib import Path

import orjson
from pydantic import ValidationError

from csp.gateway.state import State
from csp.protocol.errors import CspError
from csp.protocol.model import describe
from csp.protocol.records import RECORD

FORMAT, VERSION = "csp-journal", 1
HEADER = orjson.dumps({"format": FORMAT, "version": VERSION}) + b"\n"


class Damaged(CspError):
    """`csp repair` can mend it."""


@dataclass
class Replayed:
    state: State
    ends: "array[int]"  # ends[seq] is the offset just past that record; ends[0], past the header
    torn: bytes  # a last line that a crash cut short. It was never acknowledged


def replay(path: Path) -> Replayed:
    state = State()
    with path.open("rb") as file:
        header = file.readline()
        _check_header(path, header)
        ends = array("Q", [len(header)])
        for line in file:
            if not line.endswith(b"\n"):
                return Replayed(state, ends, line)
            if problem := _apply(state, line):
                raise Damaged(
                    f"{path} is damaged at line {len(ends) + 1}: {problem}. Nothing was changed. "
                    "`csp repair` mends it, and keeps the original."
                )
            ends.append(ends[-1] + len(line))
    return Replayed(state, ends, b"")


def _apply(state: State, line: bytes) -> str | None:
    try:
        record = RECORD.validate_json(line)
        if record.seq != state.seq + 1:
            return f"seq {record.seq} follows seq {state.seq}"
        state.apply(record)
    except ValidationError as error:
        return describe(error)
    except KeyError as error:
        return f"it names the seat {error}, which is not in the room"
    return None


def _check_header(path: Path, line: bytes) -> None:
    try:
        header = orjson.loads(line)
    except orjson.JSONDecodeError:
        header = None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise Damaged(
            f"{path} is not a CSP journal: line 1 does not name the format. "
            "`csp repair` saves what records it has, and keeps the original."
        )
    if header.get("version") != VERSION:
        raise CspError(
            f"{path} is in journal format {header.get('version')}, and this CSP reads "
            f"format {VERSION}. Upgrade CSP."
        )
