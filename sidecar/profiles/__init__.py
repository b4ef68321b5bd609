"""One YAML file per CLI, and the only place where a CLI is named.

A user's file of the same name changes single keys of a built-in one, and null clears a key.
A new name starts from the profile that it `extends`, `generic` by default.

May import what `csp.sidecar` may, but not the state machine or the driver, which use it.
"""

import functools
import itertools
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from csp import files, home
from csp.protocol.errors import CspError
from csp.protocol.model import describe, keys_of
from csp.protocol.names import did_you_mean
from csp.protocol.providers import names_a_model
from csp.sidecar.profiles.schema import Profile

GENERIC, API = "generic", "api"
_BUILT_IN = Path(__file__).parent


def names() -> list[str]:
    return sorted(_files_in(_BUILT_IN) | user_files())


def user_files() -> dict[str, Path]:
    return _files_in(home.config_folder() / "profiles")


def load(name: str) -> Profile:
    name = name.lower()
    try:
        return Profile.model_validate(_settings(name, ()) | {"name": name})
    except ValidationError as error:
        raise CspError(f"{user_files()[name]}: {describe(error, keys_of(Profile))}") from None


def for_command(command: list[str]) -> Profile:
    """Return the profile that follows from the program's name, looking past `env NAME=value`."""
    if names_a_model(command[0]):
        return load(API)
    words = command
    if Path(command[0]).name == "env":
        words = list(itertools.dropwhile(lambda word: "=" in word, command[1:])) or command
    program = Path(words[0]).name
    namesake_first = sorted(names(), key=lambda name: name != program)
    matches = (profile for profile in map(load, namesake_first) if program in profile.programs)
    profile = next(matches, None)
    # A shell that is given a script to run is that script, and reads no commands.
    runs_script = any(word == "-c" or not word.startswith("-") for word in words[1:])
    return load(GENERIC) if profile is None or (profile.literal and runs_script) else profile


def _settings(name: str, chain: tuple[str, ...]) -> dict[str, Any]:
    built_in, own = _files_in(_BUILT_IN).get(name), user_files().get(name)
    if name in chain:
        raise CspError(f"Profiles extend each other in a circle: {' -> '.join((*chain, name))}")
    if not (built_in or own):
        hint = did_you_mean(name, names())
        raise CspError(f"There is no profile {name!r}.{hint} Known: {', '.join(names())}.")
    changes = _read(own) if own else {}
    parent = changes.pop("extends", None)
    if built_in and parent is None:
        return _merge(_read_built_in(built_in), changes)
    inherited = _settings(str(parent or GENERIC).lower(), (*chain, name))
    return _merge(inherited | {"programs": [name]}, changes)


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return {key: value for key, value in merged.items() if value is not None}


@functools.cache  # `csp up` asks for each several times, and YAML is slow to parse
def _read_built_in(path: Path) -> dict[str, Any]:
    return _read(path)


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = YAML(typ="safe", pure=True).load(files.read_settings(path))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" line {mark.line + 1}, column {mark.column + 1}:" if mark else ""
        raise CspError(f"{path}:{where} {getattr(error, 'problem', error)}") from None
    if not isinstance(settings, dict | None):
        raise CspError(f"{path}: a profile is a mapping of keys, such as `programs: [mycli]`")
    return settings or {}


def _files_in(folder: Path) -> dict[str, Path]:
    found = (path for path in folder.glob("[!.]*") if path.suffix.lower() in (".yaml", ".yml"))
    return {path.stem.lower(): path for path in found}
