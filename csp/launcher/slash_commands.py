"""The slash commands that only a client on the room's own machine can have."""

import asyncio
import contextlib
import os
import re
import shlex
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from dataclasses import replace
from functools import partial
from pathlib import Path

from csp.parsing import run_controls
from csp.protocol.errors import CspError
from csp.protocol.lines import OutputBlock
from csp.protocol.text import plain
from csp.slash.command import CommandContext, Commands, SlashCommand, paragraph
from csp.slash.lines import COMMANDS
from csp.slash.room import start_run, wanted_run
from csp.storage import files
from csp.storage.home import RoomHome
from csp.storage.locations import csp_command

_ADD_SECONDS = 60
_ADD_DETAILS = {"SEAT": "a profile, or NAME=COMMAND", "--ssh HOST": "run it on another machine"}


def local_commands(room: RoomHome) -> Commands:
    return {
        "mode": replace(COMMANDS["mode"], run=_mode),
        "add": SlashCommand("SEAT", "add an agent", partial(_add, room), _ADD_DETAILS),
        "remove": SlashCommand("NAME", "remove a seat", partial(_remove, room)),
    }


async def _mode(context: CommandContext, argument: str) -> list[OutputBlock]:
    if run_controls.is_a_path((wanted := wanted_run(argument)).mode):
        path = Path(wanted.mode)
        source = await asyncio.to_thread(lambda: files.read_settings(path.expanduser()))
        wanted = wanted.model_copy(update={"mode": path.stem, "source": source})
    return await start_run(context, wanted)


async def _add(room: RoomHome, context: CommandContext, argument: str) -> list[OutputBlock]:
    if not argument:
        raise CspError("Usage: /add PROFILE, or /add NAME=COMMAND")
    flags = []
    while flag := re.match(r"(--ssh|--folder)[ =]+(\S+)\s+", argument):
        flags.append(f"{flag[1]}={flag[2]}")
        argument = argument[flag.end() :]
    # Quotes around the whole of it are a habit from the shell.
    word = shlex.split(argument)[0] if argument[0] == argument[-1] in "'\"" else argument
    command = csp_command("add", "--room", room.name, *flags, "--", word)
    # With no terminal, ssh fails where it would ask, and does not wait for an answer unseen.
    process = await asyncio.create_subprocess_exec(
        *command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, start_new_session=True
    )
    try:
        output = await asyncio.wait_for(process.communicate(), _ADD_SECONDS)
    except TimeoutError:
        os.killpg(process.pid, signal.SIGTERM)
        raise CspError(f"Timed out after {_ADD_SECONDS} s. Try `csp add` in a terminal.") from None
    stdout, stderr = (plain(data.decode(errors="replace")) for data in output)
    if process.returncode:  # a usage error ends with its cause
        raise CspError(stderr.strip().rpartition("\n")[2].removeprefix("csp: "))
    return paragraph((stderr + stdout).strip("\n"))


async def _remove(room: RoomHome, context: CommandContext, argument: str) -> list[OutputBlock]:
    # This import would slow the chat's start. libtmux needs the real stdout while it is loaded.
    with contextlib.redirect_stdout(sys.__stdout__):
        from csp.launcher import rooms

    if not argument:
        raise CspError("Name the seat: /remove NAME")
    return paragraph(f"Removed {await asyncio.to_thread(rooms.remove_seat, room, argument)}.")
