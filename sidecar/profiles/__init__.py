"""One YAML file per CLI, and the only place where a CLI is named.

A profile is built in, or comes from an installed package, or is a file of the user's. A user's file
with the name of another profile changes single keys of that profile, and null clears a key.
A new name starts from the profile that it `extends`, `generic` by default.
"""

import contextlib
import functools
import os
import re
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from csp.config.profile_schema import Profile
from csp.config.provider_config import names_a_model
from csp.parsing import parse_hints
from csp.protocol.errors import CspError
from csp.protocol.model import describe, keys_of
from csp.protocol.names import did_you_mean
from csp.sidecar.profiles import invocation, packages
from csp.storage import files, locations

GENERIC = "generic"
API = "api"
ACP = "acp"
_KEYS_FOR_ACP = {"backend", "command", "install", "linux_flags", "unset", "version_arguments"}
_NOT_INHERITED = {"tested_version": None, "priority": None, "program_sign": None}
_BUILT_IN = Path(__file__).parent


def names() -> list[str]:
    return sorted({*_files_in(_BUILT_IN), *from_packages(), *user_files()})


def user_files() -> dict[str, Path]:
    return _files_in(locations.config_folder() / "profiles")


def from_packages() -> dict[str, packages.PackagedProfile]:
    """Return the profiles of installed packages. A package cannot replace a built-in profile."""
    built_in = _files_in(_BUILT_IN)
    return {name: found for name, found in packages.offered().items() if name not in built_in}


def every() -> list[Profile]:
    """Load all profiles, except a package's invalid one. `csp doctor` reports that profile."""
    return [profile for name in names() if (profile := _load_unless_a_package_is_broken(name))]


def _load_unless_a_package_is_broken(name: str) -> Profile | None:
    if name in from_packages() and name not in user_files():
        with contextlib.suppress(CspError):
            return load(name)
        return None
    return load(name)


def load(name: str) -> Profile:
    name = name.lower()
    try:
        return Profile.model_validate(_settings(name, ()) | {"name": name})
    except ValidationError as error:
        path = user_files().get(name) or from_packages()[name].path()
        problems = describe(error, keys_of(Profile))
        advice = parse_hints.advice(files.read_settings(path))
        raise CspError(f"{path}: {problems}{advice}") from None


def for_command(command: list[str]) -> Profile:
    """Return the profile that follows from the program's name, looking past any wrapper."""
    if names_a_model(command[0]):
        return load(API)
    # A wrapper may have a profile of its own, and that comes first.
    words, _ = invocation.without_env(command, os.environ)
    profile = _for_program(Path(words[0]).name)
    arguments = words[1:]
    may_be_a_wrapper = profile is None or profile.literal
    if may_be_a_wrapper and (found := invocation.find(command, all_programs(), os.environ)):
        profile = _for_program(found.program)
        arguments = [*found.wrapper_arguments, *command[found.start :]]
    # A shell that is given a script to run is that script, and reads no commands.
    runs_script = any(word == "-c" or not word.startswith("-") for word in arguments)
    return load(GENERIC) if profile is None or (profile.literal and runs_script) else profile


def for_acp_command(command: list[str]) -> Profile:
    """Return the ACP profile that runs the same program, or else the one for any ACP agent."""
    words, _ = invocation.without_env(command, os.environ)
    for profile in every():
        programs = [Path(word).name for word in profile.command[:1]]
        if profile.backend == ACP and Path(words[0]).name in programs:
            return profile
    return load(ACP)


def _for_program(program: str) -> Profile | None:
    namesake_first = sorted(names(), key=lambda name: name != program)
    return next((load(name) for name in namesake_first if program in _programs_of(name)), None)


def all_programs() -> set[str]:
    return {program for name in names() for program in _programs_of(name)}


def _programs_of(name: str) -> list[str]:
    """Of a built-in profile, read only that one line. Parsing them all would slow each start."""
    if name in user_files() or name in from_packages():
        profile = _load_unless_a_package_is_broken(name)
        return list(profile.programs) if profile else []
    line = re.search(r"(?m)^programs: \[(.+)\]", (_BUILT_IN / f"{name}.yaml").read_text("utf-8"))
    return line[1].split(", ") if line else []


def _settings(name: str, chain: tuple[str, ...]) -> dict[str, Any]:
    built_in, own = _files_in(_BUILT_IN).get(name), user_files().get(name)
    packaged = None if built_in else from_packages().get(name)
    if name in chain:
        raise CspError(f"Profiles extend each other in a circle: {' -> '.join((*chain, name))}")
    if not (built_in or packaged or own):
        hint = did_you_mean(name, names())
        child = user_files().get(chain[-1]) if chain else None
        where = f"{child}: extends: " if child else ""
        raise CspError(f"{where}There is no profile {name!r}.{hint} Known: {', '.join(names())}.")
    changes = _read(own) if own else {}
    parent = changes.pop("extends", None)
    if built_in and parent is None:
        base = _read_built_in(built_in)
        # A user's profile for a CLI's own screen stays in use when that CLI gets an ACP profile.
        if base.get("backend") != ACP or changes.keys() <= _KEYS_FOR_ACP:
            return _merge(base, changes)
    if packaged and parent is None:
        base = _read(packaged.path())
        parent = base.pop("extends", None)
        return _merge(_merge(_inherited(parent, name, chain), base), changes)
    return _merge(_inherited(parent, name, chain), changes)


def _inherited(parent: object, name: str, chain: tuple[str, ...]) -> dict[str, Any]:
    settings = _settings(str(parent or GENERIC).lower(), (*chain, name))
    return settings | _NOT_INHERITED | {"programs": [name]}


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """New keys come first, because the first pattern in a table that matches is used."""
    merged = {key: value for key, value in changes.items() if key not in base} | base
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return {key: value for key, value in merged.items() if value is not None}


@functools.cache  # `csp up` asks for each several times, and YAML is slow to parse
def _read_built_in(path: Path) -> dict[str, Any]:
    """A built-in profile extends only the built-in file, so a user's changes stay with one CLI."""
    settings = _read(path)
    if parent := settings.pop("extends", None):
        return _merge(_read_built_in(path.with_stem(parent)), settings)
    return settings


def _read(path: Path) -> dict[str, Any]:
    text = files.read_settings(path)
    try:
        settings = YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", error))
        where = f" line {mark.line + 1}, column {mark.column + 1}:" if mark else ""
        has_a_tab = r"'\t'" in problem
        advice = " Indent with spaces, not tabs." if has_a_tab else parse_hints.advice(text)
        raise CspError(f"{path}:{where} {problem}.{advice}") from None
    if not isinstance(settings, dict | None):
        problem = "a profile is a mapping of keys, such as `programs: [mycli]`."
        raise CspError(f"{path}: {problem}{parse_hints.advice(text)}")
    return dict(_lower_keys(settings or {}, Profile, path))


def _lower_keys(value: Any, kind: Any, path: Path) -> Any:
    """Lower only the schema's own keys, since case matters in patterns and in hooks' names."""
    if not isinstance(value, dict):
        return value
    if get_origin(kind) is dict:
        return {key: _lower_keys(item, get_args(kind)[1], path) for key, item in value.items()}
    fields = getattr(next(iter(get_args(kind)), kind), "model_fields", {})  # past `| None`
    lowered: dict[str, Any] = {}
    for key, item in value.items():
        if (name := str(key).lower()) in lowered:
            raise CspError(f"{path}: {name} is set twice, in different letter case. Keep one.")
        lowered[name] = _lower_keys(item, fields[name].annotation, path) if name in fields else item
    return lowered


def _files_in(folder: Path) -> dict[str, Path]:
    found = (path for path in folder.glob("[!.]*") if path.suffix.lower() in (".yaml", ".yml"))
    return {path.stem.lower(): path for path in found}
