"""`csp explain`: show why a seat is in its state."""

import argparse

from csp.client import rpc
from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.names import did_you_mean
from csp.protocol.text import count, plain
from csp.storage.home import RoomHome

EPILOG = """Only an idle seat takes a message.

examples:
  csp explain codex
"""
_NEXT_STEP = {
    "starting": "Messages go in once its CLI is ready.",
    "idle": "It takes a message at once.",
    "typing": "Messages go in once its input is empty.",
    "busy": "Messages go in when its turn ends. One that starts with ! in the chat interrupts it.",
    "asking": "Answer in its pane, or see `csp approvals`.",
    "unknown": "Look at its pane: close any menu, or enlarge it. `/force {id}` delivers anyway.",
    "paused": "`/resume` in the chat lets its messages through.",
    "offline": "Press r in its pane to restart it with its mail, or `csp remove {id}` drops it.",
}
_IF_DISCONNECTED = {
    "ssh": "It runs on another machine. Its pane says why it is away, and mends a broken link.",
    "link": "It runs on another machine, and comes back when its link does. If its program has "
    "ended, `csp join` there starts it again. `csp remove {id}` drops it.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seat", metavar="ID", help="a seat, as `csp status` names it")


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
    if seat.delivery:
        lines.append(f"CSP delivers to it {seat.delivery}.")
    if seat.waiting:
        lines.append(f"Waiting: {count(seat.waiting, 'message')} ({seat.held or 'on its way'}).")
    step = (
        _IF_DISCONNECTED[seat.via]
        if seat.via and seat.state == "offline"
        else _NEXT_STEP[seat.state]
    )
    print(plain("\n".join([*lines, step.format(id=name)])))
