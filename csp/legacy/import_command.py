"""`csp import`: add 0.1's `logs/session_*.jsonl`, or the older `csp_history.jsonl`, to a room."""

import argparse
import contextlib
import hashlib
import io
import json
import subprocess
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from csp.cli.support.output import warn
from csp.client import rpc
from csp.legacy import wire
from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.messages import Import
from csp.protocol.names import EVERYONE
from csp.protocol.text import MAX_MESSAGE_BYTES, count, one_line, plain, within_bytes
from csp.storage import files
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command

EPILOG = """
The messages keep their senders and times, and wake no agent. A repeated import adds nothing.

examples:
  csp import ~/old-csp/logs/session_*.jsonl
"""
_BATCH_MESSAGES = 500
_MAX_LINES_NAMED = 10
_A_YEAR = 365 * 86_400
_MAX_LINE_CHARS = 16 << 20
_MAX_FILE_CHARS = 256 << 20
_MAX_UNREADABLE_LINES = 10_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", type=Path, help="a history of CSP 0.1")


def run(arguments: argparse.Namespace) -> None:
    read = {file: _messages_in(file) for file in arguments.files}  # all, before any is stored
    room = RoomHome.create(arguments.room)
    with contextlib.nullcontext() if room.is_open() else _gateway_of(room):
        for file, messages in read.items():
            results = (rpc.call(room, methods.IMPORT, batch) for batch in _batches(messages))
            stored = sum(result.stored for result in results)
            repeats = len(messages) - stored
            known = f", and {repeats} were there already" if repeats else ""
            print(one_line(f"{file}: imported {count(stored, 'message')}{known}.", 1000))


def _messages_in(file: Path) -> list[dict[str, Any]]:
    if file.is_dir():
        raise CspError(f"{file} is a folder. Name its files: {file / 'session_*.jsonl'}")
    if not file.exists():
        raise CspError(f"There is no file {file}.")
    lines = dict(read_history(file))
    messages = [message for message in lines.values() if message]
    if unread := [str(number) for number, message in lines.items() if not message]:
        if not messages:
            raise CspError(f"{file} is not a history of CSP 0.1: none of its lines is a message.")
        named = ", ".join(unread[:_MAX_LINES_NAMED])
        if len(unread) > _MAX_LINES_NAMED:
            named += ", ..."
        warning = f"{file}: skipping {count(len(unread), 'line')} with no message: {named}"
        warn(one_line(warning, 1000))
    return messages


def _batches(messages: Iterable[dict[str, Any]]) -> Iterator[Import]:
    batch: list[dict[str, Any]] = []
    size = 0
    for message in messages:
        batch.append(message)
        size += len(json.dumps(message))
        if len(batch) == _BATCH_MESSAGES or size > MAX_MESSAGE_BYTES:
            yield methods.IMPORT.parse_params({"messages": batch})
            batch = []
            size = 0
    yield methods.IMPORT.parse_params({"messages": batch})


@contextlib.contextmanager
def _gateway_of(room: RoomHome) -> Iterator[None]:
    """Run a gateway for a closed room, since only a gateway writes a journal."""
    command = csp_command("gateway", "--room", room.name)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as gateway:
        try:
            if not (gateway.stdout and gateway.stdout.readline()):
                raise CspError("Nothing was imported.")  # the gateway has said why
            yield
        finally:
            gateway.terminate()


def read_history(path: Path) -> Iterator[tuple[int, dict[str, Any] | None]]:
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
                f"{path} is not a history of CSP 0.1: {unreadable:,} lines in a row have no "
                "message."
            )


def _lines_of(path: Path) -> Iterator[str]:
    """Read it once, since it may be a pipe, and within limits, since a pipe may never end."""
    size = 0
    with (
        path.open("rb") as file,
        io.TextIOWrapper(file, files.encoding_of(file.peek(3)), "replace") as text,
    ):
        while line := text.readline(_MAX_LINE_CHARS):
            size += len(line)
            if len(line) == _MAX_LINE_CHARS:
                raise CspError(
                    f"{path} is not a history: a line is over {_MAX_LINE_CHARS >> 20} MiB."
                )
            if size > _MAX_FILE_CHARS:
                raise CspError(f"{path} is over {_MAX_FILE_CHARS >> 20} MiB. Import it in parts.")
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
