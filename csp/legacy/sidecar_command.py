"""`csp old_sidecar`: seat a program, given the flags of CSP 0.1's `csp_sidecar.py`."""

import argparse
import os
import re
from urllib.parse import urlsplit

from csp.cli.support.output import warn
from csp.client import rpc
from csp.legacy import token
from csp.protocol import methods
from csp.protocol.errors import CspError, Refused
from csp.protocol.messages import Send
from csp.protocol.names import seat_id
from csp.protocol.seats import AgentRole
from csp.seat import enrollment
from csp.sidecar import profiles
from csp.storage import files
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command

WRAPS_A_COMMAND = True
EPILOG = "`bin/csp_sidecar.py` runs this. `csp wrap` is the same, with today's flags."
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.prog = "csp_sidecar.py"
    add = parser.add_argument
    add("--name", required=True, help="a name with `orchestrator` gets that role")
    add("--gateway-url", metavar="URL", help="picks the room (default: $CSP_GATEWAY_URL)")
    add("--auth-token", metavar="TOKEN", help="checked if given, and not needed")
    add("--initial-prompt", metavar="TEXT", help="sent as your first message")
    add("--cmd", required=True, nargs=argparse.REMAINDER, help="the rest of the line")


def prepare(words: list[str]) -> list[str]:
    """Drop every `--`, as 0.1 did. argparse would cut the command short there."""
    return [word for word in words if word != "--"]


def run(arguments: argparse.Namespace) -> int:
    command = csp_command("wrap", *_wrap_arguments(arguments))
    os.execv(command[0], command)  # which also takes the token out of `ps`


def _wrap_arguments(old: argparse.Namespace) -> list[str]:
    """Return the arguments with which `csp wrap` does the rest."""
    if not (command := old.cmd):
        raise CspError("Name the program to run: --cmd PROGRAM ...")
    name = seat_id(re.sub(r"\s+", "-", old.name.strip()))
    role: AgentRole = "orchestrator" if "orchestrator" in name else "agent"
    room = _room_at(old.gateway_url or os.environ.get("CSP_GATEWAY_URL"), old.room)
    flags = ["--room", room.name, "--role", role]
    if room.is_open():
        _check(room, old.auth_token or token.take())
    if room.is_open() and old.initial_prompt:
        name = enrollment.add_seat(room, name, profiles.for_command(command), role).seat
        first = Send(to=[name], content=old.initial_prompt, key=os.urandom(12).hex())
        rpc.call(room, methods.SEND, first)
        flags.append("--seated")
    elif old.initial_prompt:
        warn("The room is not open, so the initial prompt is not sent.")
    return [*flags, "--name", name, "--", *command]


def _room_at(url: str | None, name: str | None) -> RoomHome:
    own = RoomHome.find(name)
    if url is None:
        return own
    try:
        host, port = urlsplit(url).hostname, urlsplit(url).port
    except ValueError:
        host = port = None
    if host not in _LOOPBACK:
        raise CspError(f"{url} is not an address on this machine, like http://localhost:8765.")
    for room in RoomHome.every():
        if room.is_open() and (files.read_if_present(room.url_file) or "").endswith(f":{port}"):
            return room
    if own.is_open():
        raise CspError(f"No room of yours listens on {url}. Room {own.name} is on {own.url()}.")
    return own


def _check(room: RoomHome, auth_token: str | None) -> None:
    try:
        if auth_token:
            rpc.call_once(room, methods.STATUS, token=auth_token)
    except Refused:
        raise CspError(f"The auth token is not valid in room {room.name}. Leave it out.") from None
