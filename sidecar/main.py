"""Run one CLI under a sidecar, in this terminal."""

import asyncio
import contextlib
import functools
import os
import selectors
import shlex
import shutil
import socket
import sys
import time
from dataclasses import dataclass

from csp.config.csp_toml import Config
from csp.config.profile_schema import Profile
from csp.git import excludes
from csp.protocol.errors import CspError
from csp.protocol.records import AgentRole
from csp.protocol.sidecar import Attach
from csp.protocol.text import one_line, plain
from csp.seat.enrollment import Enrollment
from csp.seat.scratch import scratch_folder
from csp.sidecar import hook, hook_server
from csp.sidecar.driver import Driver
from csp.sidecar.machine.seat_machine import SeatMachine
from csp.sidecar.observation import keyboard
from csp.sidecar.observation.cli_state import Observations
from csp.sidecar.profiles import adapter as adapters
from csp.sidecar.profiles import command_line, invocation
from csp.sidecar.profiles.adapter import McpLaunch
from csp.sidecar.terminal import user_terminal
from csp.sidecar.terminal.child import spawn
from csp.sidecar.terminal.emulated_screen import EmulatedScreen
from csp.sidecar.terminal.tmux_screen import TmuxScreen
from csp.storage import files, home, logs
from csp.storage.home import RoomHome
from csp.system import liveness
from csp.system.tasks import start_task


@dataclass(frozen=True)
class Launch:
    name: str
    profile: Profile
    command: list[str]
    role: AgentRole = "agent"
    seated: bool = False  # the launcher has made the seat
    tidy: bool = False  # when told to end, also end all that the CLI has started
    revived: bool = False  # it had crashed, so any turn that it was in is still wanted
    resume: bool = False  # go on with the conversation that the seat last had


def run(room: RoomHome, config: Config, launch: Launch, sign: liveness.SignOfLife | None) -> int:
    """Return the command's exit status. With `sign`, it shows that its loop has not hung."""
    name, profile = launch.name, launch.profile
    found = command_line.invocation_of(profile, launch.command)
    # Left in the command, `env` would overwrite the variables that CSP adds to.
    command, inherited = invocation.without_env(launch.command, os.environ)
    if not (program := shutil.which(command[0], path=inherited.get("PATH"))):
        raise CspError(
            f"{command[0]} is not on PATH, or cannot be run. Install it, or give its path."
        )
    if program != shutil.which(command[0]):  # the command has a PATH of its own
        command = [program, *command[1:]]
    with scratch_folder() as scratch, hook_server.listen(scratch) as hook_listener:
        enrollment = Enrollment(room, name, profile, scratch / "token", launch.role, launch.revived)
        if launch.seated:
            enrollment.adopt()
        kind = adapters.adapter_class(profile)
        session = enrollment.last_session() if launch.resume else None
        lost = session if session and _is_gone(session, enrollment, kind, found) else ""
        briefing = enrollment.briefing(kind.takes_briefing, lost)
        if briefing is None and not launch.seated:
            absent = "not within reach" if room.is_elsewhere else "not open"
            print(f"csp: room {room.name} is {absent}; {name} joins once it is.", file=sys.stderr)
        logs.log_to_file(room, f"seat-{enrollment.name}")

        text = briefing.text if briefing else None
        mcp = McpLaunch(scratch, _of_the_seat(enrollment)) if config.mcp else None
        context = adapters.LaunchContext(
            list(profile.hooks),
            hook_server.COMMAND,
            text,
            scratch,
            mcp,
            found.environment,
            found.wrapper_arguments,
            is_keyless=profile.keyless,
        )
        adapter = kind(context)
        if session and not lost:
            adapter.session = session
            command = command_line.for_resume(profile, command, adapter.session)
        keeps_old_briefing = command_line.keeps_old_briefing(profile, adapter, command)
        command = command_line.for_launch(profile, adapter, command)
        environment = _environment(inherited, enrollment, profile, hook_listener)
        environment |= adapter.environment
        tmux = TmuxScreen.of_this_terminal()
        membership = room.membership()
        # The hotkey speaks as the human, whose token is only on the room's own machine.
        at_home = None if membership else tmux
        _keep_out_of_git_status(profile.git_excludes)
        child = spawn(command, environment)

        identity = Attach(
            sidecar=os.urandom(8).hex(),
            pid=os.getpid(),
            pane=membership.pane if membership else tmux.pane if tmux else None,
            recovers=launch.revived and bool(profile.resume and adapter.session),
            takes_keys=profile.kind != "agent",
            folder=plain(os.getcwd()),
            risks=[one_line(risk) for risk in command_line.risks_of(profile, launch.command)],
        )
        observed = Observations(profile, config.timeouts, started=time.monotonic())
        observed.reports_calls = adapter.reports_calls
        seat = SeatMachine(
            observed,
            keyboard.Keyboard(keyboard.legacy_bytes(config.hotkey) if at_home else None),
            identity.sidecar,
            briefing.roster if briefing and adapter.takes_briefing else None,
        )
        if keeps_old_briefing:
            seat.note_old_briefing()

        async def drive() -> int:
            popup = functools.partial(_popup, at_home, room) if at_home else None
            screen = tmux or EmulatedScreen()
            driver = Driver(seat, child, screen, adapter, enrollment, identity, popup)
            signs_of_life = start_task(sign.keep_giving()) if sign else None
            status = await driver.run(hook_listener)
            if signs_of_life:
                signs_of_life.cancel()
            if launch.tidy:
                driver.descendants.end()
            return status

        with user_terminal.raw(), asyncio.Runner(loop_factory=_new_loop) as runner:
            status = runner.run(drive())
        if child.signalstatus:
            last_screen = _alternate_screen(tmux) if tmux and launch.seated else ""
            user_terminal.undo_modes(seat.observed.output.modes)
            with contextlib.suppress(OSError):  # the pane may be gone
                os.write(user_terminal.STDOUT, last_screen.encode())
        return status


def _keep_out_of_git_status(patterns: list[str]) -> None:
    with contextlib.suppress(CspError, OSError):  # there is no git, or .git is read-only
        excludes.add(".", patterns)


def _is_gone(
    session: str, enrollment: Enrollment, kind: type[adapters.Adapter], found: invocation.Invocation
) -> bool:
    """Only if that is sure: a wrapper may keep the CLI's files where its adapter does not look."""
    place = enrollment.last_transcript()
    may_be_elsewhere = os.path.exists(place) if place else not found.program
    return not (may_be_elsewhere or kind.has_conversation(session, found.environment))


def _alternate_screen(tmux: TmuxScreen) -> str:
    """Return what a full-screen program has left, which vanishes once the terminal is put back."""
    try:
        view = tmux.capture()
    except CspError:
        return ""
    return "\n".join(view.rows).rstrip() + "\n" if view.alternate else ""


def _environment(
    inherited: dict[str, str], enrollment: Enrollment, profile: Profile, listener: socket.socket
) -> dict[str, str]:
    unset = (*profile.unset, hook_server.COMMAND_VARIABLE, adapters.MCP_VARIABLE)
    environment = {name: value for name, value in inherited.items() if name not in unset}
    if profile.has_installed_hooks:  # else a CLI that this one starts could pass for it
        environment[hook_server.COMMAND_VARIABLE] = hook_server.COMMAND
    if not shutil.which(
        "csp", path=inherited.get("PATH")
    ):  # the agent may want `csp send`, and nothing else of our venv
        shim = enrollment.token_file.parent / "bin" / "csp"
        files.write_private(shim, f'#!/bin/sh\nexec {shlex.join(home.csp_command())} "$@"\n', 0o700)
        environment["PATH"] = f"{environment.get('PATH', os.defpath)}{os.pathsep}{shim.parent}"
    return environment | _of_the_seat(enrollment) | {hook.SOCKET_VARIABLE: listener.getsockname()}


def _of_the_seat(enrollment: Enrollment) -> dict[str, str]:
    return {
        "CSP_ROOM": enrollment.room.name,
        "CSP_SEAT": enrollment.name,
        "CSP_SEAT_FILE": str(enrollment.token_file),
        "CSP_HEARTBEAT_FILE": str(enrollment.heartbeat_file),
    }


async def _popup(tmux: TmuxScreen, room: RoomHome) -> None:
    command = home.csp_command("chat", "--line", "--room", room.name)
    await tmux.popup(f" To room {room.name} ", command)


def _new_loop() -> asyncio.AbstractEventLoop:
    """epoll is quickest, but refuses files and /dev/null. macOS's kqueue refuses some terminals."""
    if (
        sys.platform == "linux"
        and os.isatty(user_terminal.STDIN)
        and os.isatty(user_terminal.STDOUT)
    ):
        return asyncio.SelectorEventLoop(selectors.EpollSelector())
    return asyncio.SelectorEventLoop(selectors.SelectSelector())
