"""The audit trail: what was refused, what was done, and who read which secret.

One file for all rooms, since the vault and `csp trust` belong to none. It is only appended to, and
with no lock, so a process that is stopped holds up no other.

An entry states an outcome. While an action is under way, a note of it lies in a folder beside the
trail. If a crash leaves the note there, it is read as an entry that is `unconfirmed`.
"""

import contextlib
import heapq
import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from csp.protocol.errors import CspError
from csp.protocol.text import one_line
from csp.storage import files, locations

Event = Literal["refused", "allowed", "secret", "failed", "unconfirmed"]

_HEADER = {"format": "csp-audit", "version": 1}
_DETAIL_CHARS = 300


class AuditEntry(NamedTuple):
    event: Event
    who: str
    what: str
    detail: str = ""
    room: str | None = None
    times: int = 1

    def as_line(self, cause: str = "") -> bytes:
        timestamp = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        detail = one_line(self.detail, _DETAIL_CHARS)
        fields = {
            "timestamp": timestamp,
            "room": self.room,
            "event": self.event,
            "who": self.who,
            "what": self.what,
            "detail": f"{detail} ({one_line(cause)})" if cause else detail,
            "times": self.times,
        }
        return f"{json.dumps(fields)}\n".encode()


class AuditAction:
    """Records a `with` block by its outcome. It raises at once if the trail cannot be written."""

    def __init__(self, entry: AuditEntry) -> None:
        self._entry = entry
        self._note = _notes_folder() / f"{os.urandom(8).hex()}.json"
        files.append_unsynced(path(), _lead_in().encode())
        try:
            files.append_unsynced(self._note, entry._replace(event="unconfirmed").as_line())
        except OSError:
            self._note.unlink(missing_ok=True)
            raise

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Append the outcome. If that fails, the note stays, so the action is still on record."""
        with contextlib.suppress(OSError):
            if error is None:
                append(self._entry)
            elif isinstance(error, Exception):
                append(self._entry._replace(event="failed"), str(error))
            else:
                append(self._entry._replace(event="unconfirmed"), "it was interrupted")
            self._note.unlink()


def path() -> Path:
    return locations.state_folder() / "audit.jsonl"


def write(event: Event, who: str, what: str, detail: str = "", room: str | None = None) -> None:
    """Record what has happened, and return once that is on disk."""
    append(AuditEntry(event, who, what, detail, room))
    sync()


@contextlib.contextmanager
def recording(
    event: Event, who: str, what: str, detail: str = "", room: str | None = None
) -> Iterator[None]:
    """Record the block as this event if it completes, and otherwise as what became of it."""
    with AuditAction(AuditEntry(event, who, what, detail, room)):
        yield
    sync()


def append(entry: AuditEntry, cause: str = "") -> None:
    """Add an entry without waiting for the disk."""
    files.append_unsynced(path(), _lead_in().encode() + entry.as_line(cause))


def sync() -> None:
    files.sync(path())
    files.sync_folder(path().parent)


def read() -> Iterator[dict[str, Any] | int]:
    """Yield each entry, oldest first, or the number of a line that holds none."""
    notes = filter(None, map(_read_note, _notes_folder().glob("*.json")))
    yield from heapq.merge(_read_trail(), sorted(notes, key=_time_of), key=_time_of)


def _time_of(entry: dict[str, Any] | int) -> str:
    return "" if isinstance(entry, int) else str(entry.get("timestamp"))


def _notes_folder() -> Path:
    return path().with_suffix(".unconfirmed")


def _read_note(note: Path) -> dict[str, Any]:
    """Return nothing if its action has just ended."""
    return _parse((files.read_if_present(note) or "").encode(errors="replace"))


def _read_trail() -> Iterator[dict[str, Any] | int]:
    if not path().exists():
        return
    with path().open("rb") as file:
        for number, line in enumerate(file, 1):
            if line == b"\n":  # two writers have ended the same cut line
                continue
            entry = _parse(line)
            if "event" in entry:
                yield entry
            elif entry.get("format") != _HEADER["format"]:
                yield number
            elif entry != _HEADER:
                version = entry.get("version")
                raise CspError(f"{path()} is in format {version}, of a newer CSP. Upgrade CSP.")


def _lead_in() -> str:
    """Return the header for a new file, or the line break that a crash has left out."""
    if not (path().exists() and path().stat().st_size):
        return json.dumps(_HEADER) + "\n"
    with path().open("rb") as file:
        file.seek(-1, 2)
        return "" if file.read() == b"\n" else "\n"


def _parse(line: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return {}
