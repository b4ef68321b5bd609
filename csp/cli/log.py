"""It works on a closed room too.

example:
  csp log --json | jq -r 'select(.from == "codex") | .content'
"""

import argparse
import json
from datetime import datetime
from typing import Any

from csp.cli import values
from csp.client import quick
from csp.home import RoomHome, current_seat
from csp.protocol.text import plain

_DEFAULT_LIMIT = 50


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print one JSON object a line")
    add("--follow", "-f", action="store_true", help="go on printing messages as they come")
    add(
        "--limit", "-n", metavar="N", type=values.number, help="the last N (default: 50; JSON: all)"
    )


def run(arguments: argparse.Namespace) -> int:
    room = RoomHome.find(arguments.room)
    limit = _DEFAULT_LIMIT if arguments.limit is None and not arguments.json else arguments.limit
    show = json.dumps if arguments.json else _as_text
    readable = not (room.is_open() or arguments.follow or current_seat()) and room.journal.exists()
    page = (
        _from_file(room, limit) if readable else quick.call(room, "message.list", {"limit": limit})
    )
    while True:
        for message in page["messages"]:
            print(show(message), flush=arguments.follow)
        if not arguments.follow:
            return 0
        quick.call(room, "journal.wait", {"after": page["head"]}, timeout=None)
        page = quick.call(room, "message.list", {"after": page["head"]})


def _from_file(room: RoomHome, limit: int | None) -> dict[str, Any]:
    from csp.gateway.replay import replay  # an open room spares us the import

    entries = replay(room.journal).state.transcript.latest(limit)
    return {"messages": [entry.view().model_dump() for entry in entries]}


def _as_text(message: Any) -> str:
    when = datetime.fromisoformat(message["timestamp"]).astimezone().strftime("%Y-%m-%d %H:%M")
    lines = [
        f"#{message['seq']} {when} {message['from']} -> {', '.join(message['to']) or 'nobody'}"
    ]
    if turn := message["turn"]:
        lines[0] += f" ({turn['step']}{', late' * message['late']})"
    # Indented, so that no line of a message can pass for the heading of another.
    lines += [f"    {line}".rstrip() for line in plain(message["content"]).rstrip().split("\n")]
    for seat, state in message["deliveries"].items():
        if state != "answered":
            reason = message["reasons"].get(seat)
            lines.append(f"  [{seat}: {state}{f', {plain(reason)}' if reason else ''}]")
    return "\n".join(lines)
