"""Read a journal file back into a room's state."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import orjson
from pydantic import ValidationError

from csp.gateway.journal import migration
from csp.gateway.journal.reader import JournalReader
from csp.gateway.state.room_state import Fold, RoomState
from csp.protocol.errors import CspError
from csp.protocol.model import describe

FORMAT = "csp-journal"
VERSION = 2
# Version 2 only adds kinds of record and fields. `migration` fills those in for version 1.
_READABLE = (1, VERSION)
HEADER = orjson.dumps({"format": FORMAT, "version": VERSION}) + b"\n"
_BATCH_BYTES = 256 * 1024


class DamagedJournal(CspError):
    """A line cannot be read or applied. `csp repair` fixes that."""


@dataclass
class Replayed:
    state: RoomState
    reader: JournalReader
    torn: bytes  # a last line that a crash cut short. It was never acknowledged


def replay(path: Path, folds: Iterable[type[Fold]] = ()) -> Replayed:
    with path.open("rb") as file:
        header = file.readline()
        _check_header(path, header)
        reader = JournalReader(path, len(header))
        state = RoomState(reader.record, folds)
        while lines := file.readlines(_BATCH_BYTES):
            for line in lines:
                if not line.endswith(b"\n"):
                    return Replayed(state, reader, line)
                if problem := _apply(state, line):
                    raise DamagedJournal(
                        f"{path} is damaged at line {reader.head + 2}: {problem}. "
                        "Nothing was changed. `csp repair` fixes it, and keeps the original."
                    )
                reader.note(line)
            state.evict_cached(reader.head)
    return Replayed(state, reader, b"")


def _apply(state: RoomState, line: bytes) -> str | None:
    try:
        record = migration.parse(line)
        if record.seq != state.seq + 1:
            return f"seq {record.seq} follows seq {state.seq}"
        if record.kind == "claimed" or record.kind == "delivery":
            listed = map(state.transcript.metadata, record.messages)
            if not (record.messages and all(listed)):
                return "it names no message, or one that the journal does not have"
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
        raise DamagedJournal(
            f"{path} is not a CSP journal: line 1 does not name the format. "
            "`csp repair` saves the readable records, and keeps the original."
        )
    if header.get("version") not in _READABLE:
        raise CspError(
            f"{path} is in journal format {header.get('version')}, and this CSP reads "
            f"formats up to {VERSION}. Upgrade CSP."
        )
