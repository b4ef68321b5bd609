"""`csp doctor`: check the setup for errors and security risks."""

import argparse
import contextlib
import functools
import os
import shlex
import shutil
from collections.abc import Callable, Iterator

from csp.cli import startup
from csp.cli.support.output import as_json, print_table
from csp.client import rpc
from csp.config import csp_toml
from csp.git import repository
from csp.launcher import installed, plan, saved_seats, tmux, tmux_health
from csp.memory.instructions import Instructions
from csp.modes import catalog
from csp.protocol import methods
from csp.protocol.errors import CspError
from csp.protocol.rooms import RoomView
from csp.protocol.text import count
from csp.security import exposure, vault
from csp.sidecar import profiles
from csp.sidecar.profiles import adapter, command_line, packages
from csp.storage import files, home, locations
from csp.storage.home import RoomHome
from csp.storage.project import check_working_folder
from csp.system import desktop, extras, watchdog

EPILOG = """
The exit status is 1 if there is an error. Nothing is changed unless you pass --fix. Each installed
agent is run once, to ask for its version.

examples:
  csp doctor
  csp doctor --json | jq .agents
  csp doctor --fix
"""
OK = "ok"
NOTE = "note"
RISK = "RISK"
FIXED = "fixed"
FAULT = "FAULT"
_MAX_FILES_NAMED = 5
_MOST_VERSION_SECONDS = 15.0
_GATEWAY = "The gateway"

Findings = Iterator[tuple[str, str]]
Agents = list[tuple[installed.Agent, installed.Version]]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="make CSP's own files private")
    parser.add_argument("--json", action="store_true", help="print the findings and agents as JSON")


def run(arguments: argparse.Namespace) -> int:
    room = RoomHome.find(arguments.room)
    if arguments.fix and (seat := home.current_seat()):
        raise CspError(f"--fix is not allowed inside a seat ({seat}). Use your own terminal.")
    settings = functools.cache(startup.hooks.load_settings)  # a check reports any error in them
    agents = functools.cache(lambda: _with_versions(settings))
    checks = (
        lambda: _tmux(room),
        _git,
        _state_folder,
        lambda: _project(room),
        lambda: _file_modes(arguments.fix),
        _keys,
        lambda: _settings(settings),
        _packaged_profiles,
        lambda: _installed_agents(agents()),
        _missing_agents,
        _extras,
        lambda: ((FAULT, problem) for problem in Instructions(room.path).read().problems),
        lambda: _risky_flags(room, settings),
        lambda: _hooks(room),
        lambda: ((FAULT, problem) for problem in watchdog.stopped_now(room)),
        lambda: _room(room, settings),
    )
    findings = dict.fromkeys(finding for check in checks for finding in _attempt(check))
    if arguments.json:
        _print_json(list(findings), agents)
    else:
        print_table(*findings)
    return int(any(level == FAULT for level, _ in findings))


def _print_json(findings: list[tuple[str, str]], find_agents: Callable[[], Agents]) -> None:
    agents: Agents = []
    with contextlib.suppress(CspError, OSError):  # it is among the findings
        agents = find_agents()
    report = {
        "findings": [{"level": level.lower(), "text": text} for level, text in findings],
        "agents": [
            {
                "name": agent.name,
                "path": agent.path,
                "version": version.number,
                "tested_version": agent.profile.tested_version,
                "route": agent.route,
                "problem": version.problem,
            }
            for agent, version in agents
        ],
    }
    print(as_json(report))


def _attempt(check: Callable[[], Findings]) -> Findings:
    try:
        yield from check()
    except (CspError, OSError) as error:
        yield FAULT, str(error)


def _tmux(room: RoomHome) -> Findings:
    version = tmux.version()
    tmux_health.check(tmux_health.socket_of(room) or tmux_health.default_socket())
    yield OK, version


def _git() -> Findings:
    """Check for git. A room works without it, so its absence is only a note."""
    if not shutil.which("git"):
        yield NOTE, "git is not on PATH. Goals, worktrees and reviews of your changes need it."
        return
    try:
        yield OK, repository.check_git_for_goals()
    except CspError as error:
        yield NOTE, str(error)


def _state_folder() -> Findings:
    folder = locations.state_folder()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        yield FAULT, f"{existing} is not a folder you can write to. Set CSP_HOME to one that is."
        return
    try:
        files.try_space(existing)
    except OSError as error:
        disk = files.disk_of(existing)
        cause = f"The disk at {disk}, which contains {folder}, is full ({error.strerror})."
        yield FAULT, f"{cause} Free some space there. Open rooms then continue by themselves."
    else:
        yield OK, f"State is kept in {folder}"


def _project(room: RoomHome) -> Findings:
    project = None if room.is_elsewhere else room.project()
    if project and not project.is_dir():
        yield FAULT, room.project_tracker.missing_project_note()
    check_working_folder()


def _file_modes(is_fixing: bool) -> Findings:
    found = list(exposure.open_files(secret=startup.hooks.secret_files()))
    for file in found if is_fixing else found[:_MAX_FILES_NAMED]:
        if is_fixing and file.is_ours:
            file.tighten()
            yield FIXED, f"{file.path} had mode {file.mode:04o}, and is now private"
        else:
            hint = (
                "`csp doctor --fix` makes it private." if file.is_ours else "Another user owns it."
            )
            yield FAULT, f"{file.path} is open to others, with mode {file.mode:04o}. {hint}"
    if not found:
        yield OK, "No other user can read CSP's state, or change its settings"
    elif not is_fixing and len(found) > _MAX_FILES_NAMED:
        yield FAULT, f"The same is true for {count(len(found) - _MAX_FILES_NAMED, 'more file')}."


def _keys() -> Findings:
    if desktop.has_a_locked_keychain():
        hint = "`security unlock-keychain` unlocks it for this login. See docs/guides/remote.md."
        yield NOTE, f"The keychain is locked over SSH, so a CLI may seem signed out. {hint}"
    stores = list(vault.stores().values())
    if number := stores.count("keychain"):
        yield OK, f"{count(number, 'key')} in the keychain"
    if number := stores.count("file"):
        yield NOTE, f"{count(number, 'key')} in {vault.path()}, not encrypted"


def _risky_flags(room: RoomHome, load: Callable[[], csp_toml.Config]) -> Findings:
    settings = load()
    commands = [(name, *known) for name, known in saved_seats.commands(room).items()]
    for name in settings.seats:
        with contextlib.suppress(CspError):  # reported with the settings
            seat = plan.for_seat(name, settings)
            commands.append((name, seat.profile.name, seat.command))
    risks = (
        f"Seat {name} is started with {risk}. "
        "Any agent's message can then make it act without approval."
        for name, profile, command in commands
        for risk in command_line.risks_of(profiles.load(profile), command)
    )
    yield from ((RISK, risk) for risk in dict.fromkeys(risks))
    for allowed in (*settings.allowed_hosts, *settings.allowed_origins):
        yield NOTE, f"The gateway also accepts {allowed}, with a valid token"


def _hooks(room: RoomHome) -> Findings:
    commands = [(profiles.load(name), words) for name, words in saved_seats.commands(room).values()]
    on_path = (p for p in plan.agent_profiles() if any(map(shutil.which, p.programs)))
    for profile, command in [*commands, *((p, p.programs[:1]) for p in on_path)]:
        environment = command_line.invocation_of(profile, command).environment
        kind = adapter.adapter_class(profile)
        if setting := kind.setting_against_hooks(environment):
            cause = f"{profile.name} does not run CSP's hooks, because of {setting}"
            yield NOTE, f"{cause}. So {kind.without_hooks}."


def _public_address(room: RoomHome, remote: csp_toml.Remote) -> Findings:
    if (url := room.public_url()) != room.url():
        yield NOTE, f"Links to room {room.name} lead to {url}"
    elif (remote.listen or remote.url) and remote.url != url:
        cause = "its port was taken, or it was open before [remote] was set"
        yield FAULT, f"Other machines cannot reach room {room.name}: {cause}."


def _listeners(status: RoomView, remote: csp_toml.Remote) -> Findings:
    owners = {_GATEWAY: status.gateway_pid} | {f"Seat {s.id}": s.pid for s in status.seats}
    found = [(who, port) for who, pid in owners.items() if pid for port in exposure.listeners(pid)]
    for who, port in found:
        where = f"port {port.port} of {port.address}, which other machines can reach"
        is_asked_for = who == _GATEWAY and remote.listen and port.port == remote.address[1]
        if is_asked_for and not port.is_local:
            yield NOTE, f"{who} serves TLS on {where}, as set in [remote]"
        elif not port.is_local:
            yield RISK, f"{who} runs {port.program}, listening on {where}"
    if all(port.is_local for _, port in found):
        yield OK, f"The room listens on {count(len(found), 'port')}, on loopback only"
    for seat in status.seats:
        if seat.via:
            yield NOTE, f"{seat.id} runs on another machine, whose ports are not checked"


def _settings(load: Callable[[], csp_toml.Config]) -> Findings:
    settings = load()
    if warning := csp_toml.untrusted_warning():
        yield FAULT, warning
    else:
        found = [
            str(path) for path in (csp_toml.user_file(), csp_toml.project_file()) if path.exists()
        ]
        yield OK, f"Settings: {', '.join(found) or 'the defaults'}"
    if settings.notify == "desktop" and (problem := desktop.missing_notifier()):
        yield FAULT, f'`notify = "desktop"` cannot work. {problem}'
    for file in catalog.untrusted_files():
        yield NOTE, f"The mode {file} is new or changed. Read it, then run `csp trust`."
    for name in settings.seats:
        yield OK, f"Seat {name} has the profile {plan.for_seat(name, settings).profile.name}"


def _packaged_profiles() -> Findings:
    for name, offer in packages.offered().items():
        if name not in profiles.from_packages():
            cause = "CSP has a built-in profile with that name"
            yield NOTE, f"The profile {name} of {offer.distribution} is not used, because {cause}."
            continue
        try:
            profile = profiles.load(name)
            adapter.adapter_class(profile)
        except CspError as error:
            yield FAULT, str(error)
        else:
            yield OK, f"The package {offer.distribution} adds the profile {name}"


def _with_versions(load: Callable[[], csp_toml.Config]) -> Agents:
    seconds = _MOST_VERSION_SECONDS
    with contextlib.suppress(CspError):  # reported with the settings
        seconds = min(seconds, load().timeouts.start)
    agents = installed.agents()
    return list(zip(agents, installed.versions(agents, seconds), strict=True))


def _installed_agents(agents: Agents) -> Findings:
    for agent, version in agents:
        tested = agent.profile.tested_version
        number = version.number or "of unknown version"
        comparison = f"tested with {tested}" if tested else "not tested"
        level = OK if tested and version.number == tested else NOTE
        way = f"gets messages {agent.route_in_words}"
        yield level, f"{agent.name} {number} ({comparison}) {way}: {agent.path}"
        if version.problem:
            command = shlex.join([os.path.basename(agent.path), *agent.profile.version_arguments])
            yield NOTE, f"Check that {agent.name} works. `{command}` {version.problem}"
        if not agent.profile.asks_permission:
            yield NOTE, f"{agent.name} does not ask before it runs a command or edits a file."
        if hint := plan.setup_hint(agent.profile):
            yield NOTE, hint


def _missing_agents() -> Findings:
    for profile in plan.agent_profiles():
        if not any(command_line.installed_path(profile, name) for name in profile.programs):
            yield NOTE, f"{profile.name} is not on PATH. {profile.install or ''}".rstrip()


def _extras() -> Findings:
    for name in extras.PURPOSES:
        if not extras.has(name):
            yield NOTE, f"The extra {name} is not installed. `csp install {name}` adds it."


def _room(room: RoomHome, load: Callable[[], csp_toml.Config]) -> Findings:
    if membership := room.membership():
        rpc.call_once(room, methods.GET_CALLER, timeout=5)
        where = f"Room {room.name} answers at {membership.url}"
        yield OK, f"{where}, and knows you as {membership.seat}"
        return
    if not room.is_open():
        if room.journal.exists():
            from csp.gateway import offline

            offline.whole_state(room.journal)  # raises if the journal is damaged
        yield NOTE, f"Room {room.name} is not open. `csp up` opens it."
        return
    try:
        status = rpc.call_once(room, methods.STATUS, timeout=5)
    except (CspError, TimeoutError):
        hint = f"Restart it with `csp down` and `csp up`. No message is lost. See {room.logs}."
        if files.is_locked(room.keeper_lock):
            hint = f"If it hangs, it is restarted within 15 s. If that does not help: {hint}"
        error_text = files.read_if_present(room.gateway_errors) or hint
        yield FAULT, f"The gateway of room {room.name} does not answer. {error_text}"
        return
    yield OK, f"Room {room.name} answers at {status.url}"
    if status.shortage:
        yield FAULT, f"Room {room.name} can be read, but stores nothing: {status.shortage}."
    remote = csp_toml.Remote()
    with contextlib.suppress(CspError):  # reported with the settings
        remote = load().remote
    yield from _listeners(status, remote)
    yield from _public_address(room, remote)
    for seat in status.seats:
        if seat.state in ("offline", "unknown", "asking"):
            advice = f"{seat.id} is {seat.state}: {seat.detail}. See `csp explain {seat.id}`."
            is_harmless = seat.state == "asking" or (seat.state, seat.waiting) == ("offline", 0)
            yield NOTE if is_harmless else FAULT, advice
        elif seat.held:
            yield NOTE, f"{seat.id} has {count(seat.waiting, 'message')} waiting. {seat.held}"
        else:
            yield OK, f"{seat.id} is {seat.state}"
