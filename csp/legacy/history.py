"""Read 0.1's history files: `logs/session_*.jsonl`, and the older `csp_history.jsonl`."""

import hashlib
import io
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from csp.legacy import wire
from csp.protocol.errors import CspError
from csp.protocol.names import EVERYONE
from csp.protocol.text import MAX_MESSAGE_BYTES, plain, within_bytes
from csp.storage import files

_A_YEAR = 365 * 86_400
_MAX_LINE_CHARS = 16 << 20
_MAX_FILE_CHARS = 256 << 20
_MAX_UNREADABLE_LINES = 10_000


def read(path: Path) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Yield each line's number with its message for `message.import`, or None if it holds none.

    Blank lines, heartbeats and 0.1's own lines on joins and turns are left out.
    """
    unreadable = 0  # lines in a row
    for number, line in enumerate(_lines_of(path), 1):
        try:
            record = json.loads(line)
            if record.get("type") not in ("system", "heartbeat"):
                yield number, _message(record)
            unreadable = 0
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            unreadable += 1
            if line.strip():
                yield number, None
        if unreadable == _MAX_UNREADABLE_LINES:
            raise CspError(
                f"{path} is no history of CSP 0.1: {unreadable:,} lines in a row hold no message."
            )


def _lines_of(path: Path) -> Iterator[str]:
    """Read it once, since it may be a pipe, and within limits, since a pipe may never end."""
    with path.open("rb") as file:
        encoding = files.encoding_of(file.peek(3))
        with io.TextIOWrapper(file, encoding, "replace") as text:
            size = 0
            while line := text.readline(_MAX_LINE_CHARS):
                size += len(line)
                if len(line) == _MAX_LINE_CHARS:
                    raise CspError(
                        f"{path} is no history: a line is over {_MAX_LINE_CHARS >> 20} MiB."
                    )
                if size > _MAX_FILE_CHARS:
                    raise CspError(
                        f"{path} is over {_MAX_FILE_CHARS >> 20} MiB. Import it in parts."
                    )
                yield line


def _message(record: dict[str, Any]) -> dict[str, Any]:
    if "seq" in record:
        raise ValueError("it is from an export of ours")
    content = record["content"]
    to = wire.seat(record.get("to") or wire.BROADCAST)
    text = content if isinstance(content, str) else json.dumps(content)  # 0.1 took anything
    if not plain(text).strip():
        raise ValueError("it is empty")
    identity = json.dumps([record.get("id"), record["timestamp"], text])  # ids alone repeat
    time = datetime.fromisoformat(record["timestamp"]).timestamp()
    if not 0 <= time <= datetime.now().timestamp() + _A_YEAR:
        raise ValueError("0.1 cannot have written it")
    return {
        "time": time,
        "from": within_bytes(wire.seat(record["from"])[:100], 500),
        "to": [] if to == EVERYONE else [within_bytes(to[:100], 500)],
        "content": within_bytes(text, MAX_MESSAGE_BYTES),
        "key": "0.1-" + hashlib.sha256(identity.encode()).hexdigest()[:24],
    }
