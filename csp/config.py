"""`csp.toml`: the user's, then the project's on top once the user has trusted it."""

import hashlib
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError

from csp import files, home
from csp.protocol.errors import CspError
from csp.protocol.model import Input, describe, keys_of

FILE_NAME = "csp.toml"

Seconds = Annotated[float, Field(gt=0, le=86_400)]


def _check_hotkey(text: str) -> str:
    hotkey = text.lower().replace(" ", "")
    # Ctrl with h, i, j or m is Backspace, Tab or Enter, and every CLI needs c and d.
    if not re.fullmatch(r"none|ctrl\+[abefgkln-z\]\\]|alt\+[a-z0-9]", hotkey):
        raise ValueError(
            'write "ctrl+]", "ctrl+g", "alt+m" or "none" (not ctrl with c, d, h, i, j, m)'
        )
    return hotkey


class SeatConfig(Input):
    command: str | list[str] | None = None
    profile: str | None = None


class Timeouts(Input):
    heartbeat: Seconds = 10
    start: Seconds = 30
    paste: Seconds = 10
    receipt: Seconds = 10
    quiet: Seconds = 2
    silence: Seconds = 30


class Config(Input):
    hop_limit: int = Field(default=8, ge=1)
    context_chars: int = Field(default=16_000, ge=0)
    port: int = Field(default=8765, ge=0, le=65_535)
    hotkey: Annotated[str, AfterValidator(_check_hotkey)] = "ctrl+]"
    mouse: bool = True
    timeouts: Timeouts = Timeouts()
    seats: dict[str, SeatConfig] = {}


def user_file() -> Path:
    return home.config_folder() / FILE_NAME


def project_file() -> Path:
    return home.project_root() / FILE_NAME


def load() -> Config:
    """Return the settings in force. A project's seats replace the user's; the rest is merged."""
    user, project = _text_of(user_file()), _text_of(project_file())
    settings = _parse(user_file(), user or "")
    if project is not None and _stamp(project).exists():
        own = _parse(project_file(), project)
        timeouts = settings.get("timeouts", {}) | own.get("timeouts", {})
        settings |= own | {"timeouts": timeouts}
    return Config.model_validate(settings)


def untrusted_warning() -> str | None:
    """Say why the project's file is being ignored, if it is."""
    text = _text_of(project_file())
    if text is None or _stamp(text).exists() or project_file() == user_file():
        return None
    return (
        f"{project_file()} is new or changed, and it can name commands to run. "
        "Read it, then run `csp trust`."
    )


def trust() -> Config:
    """Let the project's file take effect for as long as it stays as it is now."""
    text = _text_of(project_file())
    if text is None:
        raise CspError(f"There is no {project_file()} to trust. `csp init` writes one.")
    settings = _parse(project_file(), text)
    files.write_private(_stamp(text), str(project_file()))
    return Config.model_validate(settings)


def _stamp(text: str) -> Path:
    digest = hashlib.sha256(os.fsencode(project_file()) + b"\0" + text.encode()).hexdigest()
    return home.state_folder() / "trusted" / digest


def _text_of(path: Path) -> str | None:
    return files.read_settings(path) if path.is_file() else None


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        settings = _lower_keys(tomllib.loads(text))
        Config.model_validate(settings)
    except ValidationError as error:
        raise CspError(f"{path}: {describe(error, keys_of(Config))}") from None
    except ValueError as error:
        raise CspError(f"{path}: {error}") from None
    return settings


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise ValueError(f"{key} is set twice, in different letter case")
        lowered[key.lower()] = _lower_keys(value) if isinstance(value, dict) else value
    return lowered
