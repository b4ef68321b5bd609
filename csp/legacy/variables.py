"""0.1's environment variables, as settings."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from csp.cli.support.output import warn
from csp.config import csp_toml
from csp.config.csp_toml import Config, SeatConfig
from csp.launcher import plan
from csp.legacy import env_file, port, token
from csp.parsing import parse_hints
from csp.protocol.errors import CspError
from csp.protocol.text import one_line
from csp.storage import files

ORCHESTRATOR = "orchestrator"

_NOT_FROM_THE_FILE = ("CSP_HOME", "CSP_ROOM")  # the other commands would then look elsewhere


class LegacySettings(NamedTuple):
    settings: Config
    auth_token: str | None
    orchestrator: str | None  # the seat


def load() -> LegacySettings:
    """Read `csp.env` into the environment, and return the settings with its variables on top."""
    _read_the_file()
    auth_token = token.take()
    settings = port.applied_to(csp_toml.load())
    seats = _with_commands(settings)
    has_orchestrator = _is_on("CSP_ORCHESTRATOR")
    if has_orchestrator:
        first = next(iter(seats or plan.installed_agents()), None)
        seats = seats or dict.fromkeys(plan.installed_agents(), SeatConfig())
        seats = {ORCHESTRATOR: _orchestrator(first, seats)} | seats
    changed = settings.model_copy(update={"seats": seats})
    return LegacySettings(changed, auth_token, ORCHESTRATOR if has_orchestrator else None)


def file() -> Path | None:
    path = Path(os.environ.get("CSP_CONFIG_FILE") or os.devnull).expanduser()
    return path if path.is_file() else None


def _read_the_file() -> None:
    if not (path := file()):
        if named := os.environ.get("CSP_CONFIG_FILE"):
            _warn(f"CSP_CONFIG_FILE names {named}, which is not a file.")
        return
    text = files.read_settings(path)
    found, skipped = env_file.parse(text, os.environ)
    for number in skipped:
        name = env_file.name_in(text.split("\n")[number - 1])
        effect = f"does not set {name}" if name else "is skipped"
        _warn(f"{path}: line {number} {effect}: it needs a shell, or leaves a quote open.")
    os.environ.update({name: found[name] for name in found.keys() - _NOT_FROM_THE_FILE})


def _with_commands(settings: Config) -> dict[str, SeatConfig]:
    """Apply the CSP_*_CMD variables. A missing CLI is left out, unless the check is strict."""
    is_strict = _is_on("CSP_STRICT_CLI_CHECK")
    if not (is_strict or any(re.fullmatch("CSP_.*_CMD", name) for name in os.environ)):
        return settings.seats  # with no need to read every profile
    slots = {p.name: p.command_variable for p in plan.agent_profiles() if p.command_variable}
    given = {}
    for name, variable in slots.items():
        command = _command_in(variable)
        seat = settings.seats.get(name, SeatConfig())
        seat = seat.model_copy(update={"command": command}) if command else seat
        if (command or is_strict) and _can_start(name, seat, variable):
            given[name] = seat
    if not given:
        return settings.seats
    return (settings.seats or dict.fromkeys(plan.installed_agents(), SeatConfig())) | given


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() in ("1", "true", "yes", "on")


def _command_in(variable: str) -> str:
    try:
        return parse_hints.check_command(os.environ.get(variable, ""))
    except ValueError as error:
        raise CspError(f"{variable}: {error}.") from None


def _can_start(name: str, seat: SeatConfig, variable: str) -> bool:
    try:
        plan.for_seat(name, Config(seats={name: seat}))
    except CspError as error:
        if _is_on("CSP_STRICT_CLI_CHECK"):
            raise CspError(f"CSP_STRICT_CLI_CHECK is on. {error}") from None
        _warn(f"{variable} is ignored. {error}")
        return False
    return True


def _orchestrator(first: str | None, seats: dict[str, SeatConfig]) -> SeatConfig:
    if command := _command_in("CSP_ORCH_CMD"):
        seat = SeatConfig(command=command)
        if _can_start(ORCHESTRATOR, seat, "CSP_ORCH_CMD"):
            return seat
    if first is None:
        raise CspError("CSP_ORCHESTRATOR is 1, and no agent CLI is on PATH. Set CSP_ORCH_CMD.")
    return SeatConfig(command=seats[first].command, profile=seats[first].profile or first)


def _warn(text: str) -> None:
    warn(one_line(text, 1000))
