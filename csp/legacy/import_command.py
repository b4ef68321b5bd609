"""`csp import`: add a history file of CSP 0.1 to this room's history."""

import argparse
import contextlib
import json
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from csp.cli.support.output import warn
from csp.client import rpc
from csp.legacy import history
from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.messages import Import
from csp.protocol.text import MAX_MESSAGE_BYTES, count, one_line
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command

EPILOG = """
The messages keep their senders and times, and wake nobody. A second import adds nothing twice.

examples:
  csp import ~/old-csp/logs/session_*.jsonl
"""
_BATCH_MESSAGES = 500
_MAX_LINES_NAMED = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", type=Path, help="a history of CSP 0.1")


def run(arguments: argparse.Namespace) -> int:
    read = {file: _messages_in(file) for file in arguments.files}  # all, before any is stored
    room = RoomHome.create(arguments.room)
    with contextlib.nullcontext() if room.is_open() else _gateway_of(room):
        for file, messages in read.items():
            stored = sum(
                rpc.call(room, methods.IMPORT, batch).stored for batch in _batches(messages)
            )
            known = (
                f", and {len(messages) - stored} were there already"
                if stored < len(messages)
                else ""
            )
            print(one_line(f"{file}: imported {count(stored, 'message')}{known}.", 1000))
    return 0


def _messages_in(file: Path) -> list[dict[str, Any]]:
    if file.is_dir():
        raise CspError(f"{file} is a folder. Name its files: {file / 'session_*.jsonl'}")
    if not file.exists():
        raise CspError(f"There is no file {file}.")
    lines = dict(history.read(file))
    messages = [message for message in lines.values() if message]
    if unread := [str(number) for number, message in lines.items() if not message]:
        if not messages:
            raise CspError(f"{file} is no history of CSP 0.1: none of its lines is a message.")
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
