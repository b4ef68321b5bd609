"""`csp explain`: show why a seat is in its state."""

import argparse

from csp.client import rpc
from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.names import did_you_mean
from csp.protocol.text import count, plain
from csp.storage.home import RoomHome

EPILOG = """CSP delivers a message only when the seat is idle.

examples:
  csp explain codex
"""
NEXT_STEP = {
    "starting": "Messages are delivered when its CLI is ready.",
    "idle": "Messages are delivered immediately.",
    "typing": "Messages are delivered when its input is empty.",
    "busy": "Messages are delivered when its turn ends. "
    "To interrupt, start a message in the chat with !.",
    "asking": "See what it needs in its pane, or in `csp approvals`.",
    "unknown": "In its pane, sign in or close any menu. Or enlarge the pane. "
    "`/force {id}` in the chat delivers anyway.",
    "paused": "`/resume` in the chat delivers its messages again.",
    "offline": "Press r in its pane to restart it with its messages. `csp remove {id}` removes it.",
}
_IF_DISCONNECTED = {
    "ssh": "It runs on another machine. Its pane shows why it is offline, and reconnects.",
    "link": "It runs on another machine, and returns when the connection does. If its program has "
    "exited, run `csp join` there again. `csp remove {id}` removes the seat.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seat", metavar="ID", help="a seat's name from `csp status`")


def run(arguments: argparse.Namespace) -> None:
    status = rpc.call(RoomHome.find(arguments.room), methods.STATUS)
    seats = {seat.id: seat for seat in status.seats}
    name = arguments.seat.lower().removeprefix("@")
    if name not in seats:
        hint = did_you_mean(name, seats)
        raise CspError(f"No agent is called {name!r}.{hint} Present: {', '.join(seats) or 'none'}.")
    seat = seats[name]
    lines = [
        f"{name} is {seat.state}" + (f": {seat.detail}" if seat.detail else ""),
        f"  profile {seat.profile}, pane {seat.pane or 'none'}, since {seat.since}",
        *(f"  - {sign}" for sign in seat.evidence),
    ]
    if seat.delivery and seat.state != "starting":  # until then, the route can change
        lines.append(f"CSP delivers to it {seat.delivery}.")
    if seat.waiting:
        lines.append(f"Waiting: {count(seat.waiting, 'message')} ({seat.held or 'on its way'}).")
    step = (
        _IF_DISCONNECTED[seat.via]
        if seat.via and seat.state == "offline"
        else NEXT_STEP[seat.state]
    )
    print(plain("\n".join([*lines, step.format(id=name)])))
