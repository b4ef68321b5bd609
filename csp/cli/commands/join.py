"""`csp join`: accept an invitation to a room on another machine."""

import argparse
import shutil
from typing import TypeVar

from pydantic import ValidationError

from csp.cli.support import values
from csp.cli.support.output import is_attended
from csp.config import csp_toml
from csp.config.profile_schema import Profile
from csp.config.provider_config import names_a_model
from csp.protocol.errors import CspError, WrongUsage
from csp.protocol.model import Model
from csp.remote import joining
from csp.security import invitation
from csp.sidecar import profiles
from csp.storage.home import Membership, RoomHome

EPILOG = """
On this machine, the room is then named ROOM-SEAT. Commands such as send and log take it as --room.

examples:
  csp join 'https://box.example.net:8766/#...'  # as a human: opens the chat
  csp join 'https://box.example.net:8766/#...' -- codex  # as a seat: runs it in this terminal
  csp join -  # reads the invitation from stdin
  csp join --room shop-codex --resume -- codex  # rejoins, with no invitation
"""
M = TypeVar("M", bound=Model)

_OTHER_VERSION = "The two machines have different versions of CSP. Update them both."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "csp join [OPTION ...] [INVITATION] [-- COMMAND ...]"
    add = parser.add_argument
    add("invitation", nargs="?", metavar="INVITATION", help="from `csp invite`, or - for stdin")
    add("--profile", metavar="NAME", help="default: chosen by the program's name, or generic")
    add("--resume", action="store_true", help="continue the seat's last conversation")
    add("--leave", action="store_true", help="sign out, and forget the room")
    add("--word", dest="command", action="append", default=[], help=argparse.SUPPRESS)
    add("--over-ssh", nargs="+", help=argparse.SUPPRESS)


def prepare(words: list[str]) -> list[str]:
    """Turn the words after `--` into flags, or argparse could take one for the invitation."""
    if "--" not in words:
        return words
    cut = words.index("--")
    # The space is for a word that is `--` itself, which argparse would drop.
    return [*words[:cut], *(f"--word= {word}" for word in words[cut + 1 :])]


def run(arguments: argparse.Namespace) -> int:
    if arguments.over_ssh:
        return _serve_ssh_request(*arguments.over_ssh)
    command = [word[1:] for word in arguments.command]
    if arguments.leave and (arguments.invitation or command):
        raise WrongUsage("--leave takes only --room.")
    profile = _profile_of(command, arguments.profile) if command else None  # before a code is spent
    if arguments.invitation:
        text = values.line_of_stdin() if arguments.invitation == "-" else arguments.invitation
        room = joining.join(invitation.read(text), arguments.room)
    else:
        room = _joined_before(arguments.room)
    membership = room.membership()
    assert membership
    if arguments.leave:
        is_void = joining.leave(room, membership)
        rest = (
            ""
            if is_void
            else f" To revoke the token, an owner must run `csp remove {membership.seat}`."
        )
        print(f"Left room {room.name}.{rest}")
        return 0
    if arguments.invitation:
        again = f"csp join --room {room.name}"
        if membership.role == "agent":
            again += " -- COMMAND"
        print(f"Joined as {membership.seat}. `{again}` enters the room.", flush=True)
    if arguments.invitation and room.occupied_seats():
        print("The seat is already running in another terminal, and continues there.")
        return 0
    if profile:
        return _take_seat(room, membership, profile, command, arguments.resume)
    if arguments.invitation and not (membership.role == "owner" and is_attended()):
        return 0
    if membership.role == "agent":
        raise WrongUsage(f"Name the program to run: csp join --room {room.name} -- COMMAND ...")
    from csp.cli.commands import chat

    return chat.show(room)


def _profile_of(command: list[str], chosen: str | None) -> Profile:
    if not (names_a_model(command[0]) or shutil.which(command[0])):
        raise CspError(
            f"{command[0]} is not on PATH, or cannot be run. Install it, or give its path."
        )
    return profiles.load(chosen) if chosen else profiles.for_command(command)


def _joined_before(name: str | None) -> RoomHome:
    joined = [room for room in RoomHome.every() if room.is_elsewhere]
    if (room := RoomHome.find(name)).is_elsewhere:
        return room
    if not joined:
        raise CspError("Give the link that `csp invite` printed: csp join 'https://...'")
    if name or joined[1:]:
        raise CspError(f"Say which room with --room: {', '.join(room.name for room in joined)}.")
    return joined[0]


def _take_seat(
    room: RoomHome, membership: Membership, profile: Profile, command: list[str], resume: bool
) -> int:
    from csp.cli.commands import wrap
    from csp.seat.backend import Launch

    if membership.role != "agent":
        raise CspError(f"{membership.seat} is not an agent's seat. Use `csp invite --seat NAME`.")
    if room.occupied_seats():
        raise CspError(f"{membership.seat} is already running in another terminal. Stop it first.")
    launch = Launch(membership.seat, profile, command, resume=resume)
    return wrap.seat_here(room, csp_toml.load(), launch)


def _serve_ssh_request(*words: str) -> int:
    """Do this machine's part for `csp add --ssh` on another, or for its pane."""
    from csp.remote import hosting, ssh_protocol

    match words:
        case ["plan"]:
            from csp.launcher import remote_plan

            print(remote_plan.plan_here(_on_stdin(ssh_protocol.SeatSpec)).model_dump_json())
        case ["start", stay]:
            print(hosting.start(stay, _on_stdin(ssh_protocol.Start)).model_dump_json())
        case ["attach", stay, tunnel]:
            return hosting.attach(stay, tunnel)
        case ["stop", stay]:
            hosting.stop(stay)
        case _:
            raise CspError(_OTHER_VERSION)
    return 0


def _on_stdin(kind: type[M]) -> M:
    try:
        return kind.model_validate_json(values.text_of(["-"]))
    except ValidationError:
        raise CspError(_OTHER_VERSION) from None
