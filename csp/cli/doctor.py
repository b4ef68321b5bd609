"""It changes nothing, and exits with status 1 if it finds a fault."""

import argparse
import os
import shutil
from collections.abc import Callable, Iterator

from csp import catalog, config, files, home
from csp.client import quick
from csp.home import RoomHome
from csp.launcher import plan, tmux
from csp.protocol.errors import CspError
from csp.protocol.text import one_line
from csp.protocol.views import RoomView

OK, NOTE, FAULT = "ok", "note", "FAULT"

Findings = Iterator[tuple[str, str]]


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes only --room."""


def run(arguments: argparse.Namespace) -> int:
    room = RoomHome.find(arguments.room)
    checks = (_tmux, _state_folder, _settings, _agents, lambda: _room(room))
    findings = [finding for check in checks for finding in _attempt(check)]
    for level, text in findings:
        print(f"{level:6}{one_line(text, 1000)}")
    return int(any(level == FAULT for level, _ in findings))


def _attempt(check: Callable[[], Findings]) -> Findings:
    try:
        yield from check()
    except (CspError, OSError) as error:
        yield FAULT, str(error)


def _tmux() -> Findings:
    yield OK, tmux.version()


def _state_folder() -> Findings:
    folder = home.state_folder()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if existing.is_dir() and os.access(existing, os.W_OK):
        yield OK, f"State is kept in {folder}"
    else:
        yield FAULT, f"{existing} is not a folder you can write to. Set CSP_HOME to one that is."


def _settings() -> Findings:
    settings = config.load()
    if warning := config.untrusted_warning():
        yield FAULT, warning
    else:
        found = [str(path) for path in (config.user_file(), config.project_file()) if path.exists()]
        yield OK, f"Settings: {', '.join(found) or 'the defaults'}"
    for file in catalog.untrusted_files():
        yield NOTE, f"The mode {file} is new or changed. Read it, then run `csp trust`."
    for name in settings.seats:
        yield OK, f"Seat {name} has the profile {plan.for_seat(name, settings).profile.name}"


def _agents() -> Findings:
    for profile in plan.agent_profiles():
        if path := next(filter(None, map(shutil.which, profile.programs)), None):
            yield OK, f"{profile.name} is {path}"
        else:
            yield NOTE, f"{profile.name} is not on PATH. {profile.install or ''}"


def _room(room: RoomHome) -> Findings:
    if not room.is_open():
        if room.journal.exists():
            from csp.gateway.replay import replay

            replay(room.journal)
        yield NOTE, f"Room {room.name} is not open. `csp up` opens it."
        return
    try:
        status = RoomView.model_validate(quick.call_once(room, "room.status", timeout=5))
    except (CspError, TimeoutError):
        complaint = files.read_if_present(room.gateway_errors) or f"See {room.logs}."
        yield FAULT, f"The gateway of room {room.name} does not answer. {complaint}"
        return
    yield OK, f"Room {room.name} answers at {status.url}"
    for seat in status.seats:
        if seat.state in ("offline", "unknown", "asking"):
            advice = f"{seat.id} is {seat.state}: {seat.detail}. See `csp explain {seat.id}`."
            is_harmless = seat.state == "asking" or (seat.state, seat.waiting) == ("offline", 0)
            yield NOTE if is_harmless else FAULT, advice
        else:
            yield OK, f"{seat.id} is {seat.state}"
