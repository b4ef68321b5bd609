"""`csp wrap`: run a program in this terminal as a seat."""

import argparse
import contextlib
import os
import re
from pathlib import Path

from csp.cli import startup
from csp.config import csp_toml, providers
from csp.config.provider_config import names_a_model
from csp.protocol.errors import Refused, WrongUsage
from csp.protocol.names import seat_id
from csp.seat.backend import Launch, load_backend
from csp.seat.runtime import SeatRuntime
from csp.seat.scratch import scratch_folder
from csp.security import audit, vault
from csp.sidecar import profiles
from csp.storage.home import RoomHome
from csp.system import liveness

WRAPS_A_COMMAND = True
EPILOG = """This needs no tmux, and exits with the command's status.

examples:
  csp wrap --name reviewer -- codex --model gpt-6
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--name", metavar="ID", help="the seat's id (default: the program's name)")
    add("--profile", metavar="NAME", help="default: chosen by the program's name, or generic")
    add("--resume", action="store_true", help="continue the seat's last conversation")
    add("--role", choices=("agent", "orchestrator"), default="agent", help=argparse.SUPPRESS)
    add("--tidy", action="store_true", help=argparse.SUPPRESS)
    add("--revived", action="store_true", help=argparse.SUPPRESS)
    add("--seated", action="store_true", help=argparse.SUPPRESS)
    add("--ssh", nargs=2, help=argparse.SUPPRESS)  # the host, and the folder there
    add("command", nargs=argparse.REMAINDER, metavar="-- COMMAND ...", help="the program to run")


def run(arguments: argparse.Namespace) -> int:
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command:
        raise WrongUsage("Name the program to run: csp wrap -- COMMAND ...")
    name = seat_id(arguments.name) if arguments.name else _name_after(command[0])
    chosen = arguments.profile
    profile = profiles.load(chosen) if chosen else profiles.for_command(command)
    room = RoomHome.find(arguments.room)
    if not (arguments.seated and room.is_elsewhere):  # as at the far end of an SSH seat
        room = RoomHome.create(arguments.room)
    settings = csp_toml.load()
    launch = Launch(
        name,
        profile,
        command,
        arguments.role,
        seated=arguments.seated,
        tidy=arguments.tidy,
        resume=arguments.resume or arguments.revived,
        revived=arguments.revived,
    )
    # Watch for hangs only in the room's own panes. Elsewhere, nothing would restart the seat.
    watch = liveness.SignOfLife(room, liveness.SEAT + name)
    with watch if launch.tidy else contextlib.nullcontext() as sign:
        if arguments.ssh:
            from csp.remote import ssh_pane

            return ssh_pane.run(room, settings, launch, *arguments.ssh)
        return seat_here(room, settings, launch, sign)


def seat_here(
    room: RoomHome,
    settings: csp_toml.Config,
    launch: Launch,
    sign: liveness.SignOfLife | None = None,
) -> int:
    startup.hooks.before_seating()
    _take_keys(room, launch.name, settings)
    backend = load_backend(launch.profile.backend_name)
    backend.check(launch.command, settings)
    with scratch_folder() as scratch:
        return backend.run(SeatRuntime(room, settings, launch, scratch, sign))


def _take_keys(room: RoomHome, seat: str, settings: csp_toml.Config) -> None:
    """Put the seat's keys into this environment, so that only its program inherits them."""
    for name in settings.seat(seat).keys:
        os.environ[name] = vault.get(name)
        audit.write("secret", seat, "seat start", name, room.name)


def _name_after(program: str) -> str:
    if names_a_model(program):
        return providers.seat_name(program)
    try:
        return seat_id(re.sub(r"[^\w-]+", "-", Path(program).stem)[:32])
    except Refused:
        return "agent"
