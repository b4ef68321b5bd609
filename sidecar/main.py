"""Run one CLI under a sidecar, in this terminal."""

import asyncio
import contextlib
import os
import selectors
import shlex
import shutil
import socket
import sys
import time
from functools import partial

from csp.git import excludes
from csp.protocol.errors import CspError
from csp.seat.runtime import SeatRuntime
from csp.sidecar import hook, hook_server
from csp.sidecar.driver import Driver
from csp.sidecar.machine.seat_machine import SeatMachine
from csp.sidecar.observation import keyboard
from csp.sidecar.observation.cli_state import Observations
from csp.sidecar.profiles import command_line, invocation
from csp.sidecar.profiles.adapter import (
    MCP_VARIABLE,
    Adapter,
    LaunchContext,
    McpLaunch,
    adapter_class,
)
from csp.sidecar.terminal import user_terminal
from csp.sidecar.terminal.child import spawn
from csp.sidecar.terminal.emulated_screen import EmulatedScreen
from csp.sidecar.terminal.tmux_screen import TmuxScreen
from csp.storage import files, locations


def run(seat: SeatRuntime) -> int:
    """Start the seat's CLI, drive it until it ends, and return its exit status."""
    launch = seat.launch
    profile = seat.launch.profile
    found = command_line.invocation_of(profile, launch.command)
    command, inherited = _resolve(launch.command)
    with hook_server.listen(seat.scratch) as hook_listener:
        adapter, roster = _join(seat, found)
        command = command_line.for_resume(profile, command, adapter.session)
        keeps_old_briefing = command_line.keeps_old_briefing(profile, adapter, command)
        command = command_line.for_launch(profile, adapter, command)
        environment = _environment(inherited, seat, hook_listener) | adapter.environment
        with contextlib.suppress(CspError, OSError):  # there is no git, or .git is read-only
            excludes.add(".", profile.git_excludes)
        child = spawn(command, environment)

        tmux = TmuxScreen(seat.pane) if seat.pane else None
        popup = None
        # The hotkey speaks as the human, whose token is only on the room's own machine.
        if tmux and not seat.room.membership():
            chat = locations.csp_command("chat", "--line", "--room", seat.room.name)
            popup = partial(tmux.popup, f" To room {seat.room.name} ", chat)
        hotkey = keyboard.legacy_bytes(seat.config.hotkey) if popup else None
        observed = Observations(profile, seat.config.timeouts, started=time.monotonic())
        observed.reports_calls = adapter.reports_calls
        machine = SeatMachine(observed, keyboard.Keyboard(hotkey), seat.run_id, roster)
        if keeps_old_briefing:
            machine.note_old_briefing()

        async def drive() -> int:
            driver = Driver(seat, machine, child, tmux or EmulatedScreen(), adapter, popup)
            return await driver.run(hook_listener)

        with user_terminal.raw(), asyncio.Runner(loop_factory=_new_loop) as runner:
            status = runner.run(drive())
    if child.signalstatus:
        last_screen = _alternate_screen(tmux) if tmux and launch.seated else ""
        user_terminal.undo_modes(observed.output.modes)
        with contextlib.suppress(OSError):  # the pane may be gone
            os.write(user_terminal.STDOUT, last_screen.encode())
    return status


def _resolve(given: list[str]) -> tuple[list[str], dict[str, str]]:
    """Return the command and its environment. A leading `env` would overwrite CSP's variables."""
    command, inherited = invocation.without_env(given, os.environ)
    if not (program := shutil.which(command[0], path=inherited.get("PATH"))):
        problem = f"{command[0]} is not on PATH, or cannot be run."
        raise CspError(f"{problem} Install it, or give its path.")
    if program != shutil.which(command[0]):  # the command has a PATH of its own
        command = [program, *command[1:]]
    return command, inherited


def _join(seat: SeatRuntime, found: invocation.Invocation) -> tuple[Adapter, list[str] | None]:
    """Take the seat. Return its adapter, and the roster if the CLI is briefed at its launch."""
    launch = seat.launch
    profile = seat.launch.profile
    kind = adapter_class(profile)
    session = seat.enrollment.last_session() if launch.resume else None
    place = seat.enrollment.last_transcript() if session else ""
    # A conversation is lost only if that is sure, and a wrapper may keep the CLI's files elsewhere.
    may_exist = os.path.exists(place) if place else not found.program
    is_lost = session and not (may_exist or kind.has_conversation(session, found.environment))
    lost = session if session and is_lost else ""
    briefing = seat.join(kind.takes_briefing, lost)
    if briefing is None and not launch.seated:
        absent = "not reachable" if seat.room.is_elsewhere else "not open"
        note = f"csp: room {seat.room.name} is {absent}. {launch.name} will join when it is."
        print(note, file=sys.stderr)
    context = LaunchContext(
        list(profile.hooks),
        hook_server.COMMAND,
        briefing.text if briefing else None,
        seat.scratch,
        McpLaunch(seat.scratch, seat.variables) if seat.config.mcp else None,
        found.environment,
        found.wrapper_arguments,
        is_keyless=profile.keyless,
    )
    adapter = kind(context)
    if session and not lost:
        adapter.session = session
    return adapter, briefing.roster if briefing and kind.takes_briefing else None


def _alternate_screen(tmux: TmuxScreen) -> str:
    """Return what a full-screen program has left, which vanishes once the terminal is put back."""
    try:
        view = tmux.capture()
    except CspError:
        return ""
    return "\n".join(view.rows).rstrip() + "\n" if view.alternate else ""


def _environment(
    inherited: dict[str, str], seat: SeatRuntime, listener: socket.socket
) -> dict[str, str]:
    profile = seat.launch.profile
    unset = (*profile.unset, hook_server.COMMAND_VARIABLE, MCP_VARIABLE)
    environment = {name: value for name, value in inherited.items() if name not in unset}
    if profile.has_installed_hooks:  # else a CLI that this one starts could pass for it
        environment[hook_server.COMMAND_VARIABLE] = hook_server.COMMAND
    if not shutil.which("csp", path=inherited.get("PATH")):
        # The agent may want `csp send`, and must get nothing else of our virtual environment.
        shim = seat.scratch / "bin" / "csp"
        script = f'#!/bin/sh\nexec {shlex.join(locations.csp_command())} "$@"\n'
        files.write_private(shim, script, 0o700)
        environment["PATH"] = f"{environment.get('PATH', os.defpath)}{os.pathsep}{shim.parent}"
    return environment | seat.variables | {hook.SOCKET_VARIABLE: listener.getsockname()}


def _new_loop() -> asyncio.AbstractEventLoop:
    """Use epoll where it works. It refuses files and /dev/null, and kqueue some terminals."""
    are_terminals = os.isatty(user_terminal.STDIN) and os.isatty(user_terminal.STDOUT)
    if sys.platform == "linux" and are_terminals:
        return asyncio.SelectorEventLoop(selectors.EpollSelector())
    return asyncio.SelectorEventLoop(selectors.SelectSelector())
