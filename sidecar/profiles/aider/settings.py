"""Find what the user has set for an option of aider's. A flag of ours would hide it."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from csp.sidecar.profiles.adapter import LaunchContext, text_of

_CONFIG = ".aider.conf.yml"
_WATCHERS = ("watch-files", "copy-paste")
_SHORTEST_FLAGS = ("--wa", "--cop")  # for those. It takes any start that names only one option
_OFF = ("false", "no", "off", "0")


def variable_for(option: str) -> str:
    return "AIDER_" + option.upper().replace("-", "_")


def flags_for(option: str, arguments: list[str], context: LaunchContext) -> list[str]:
    return context.take_option(arguments, f"--{option}")[0]


def stored(option: str, arguments: list[str], context: LaunchContext) -> list[str]:
    """Return the values that count when no flag gives one. The first source to have any wins."""
    return next(_sources(option, arguments, context), [])


def has_a_watcher(arguments: list[str], context: LaunchContext) -> bool:
    """Whether aider may watch files or the clipboard, and so end its prompt at any moment."""
    words = (*context.wrapper_arguments, *arguments)
    values = (value for option in _WATCHERS for value in stored(option, arguments, context))
    is_stored = any(value.lower() not in _OFF for value in values)
    return is_stored or any(word.startswith(_SHORTEST_FLAGS) for word in words)


def git_root() -> Path:
    """Return the top of the repository, or outside one the working folder."""
    here = Path.cwd()
    return next((path for path in (here, *here.parents) if os.path.exists(path / ".git")), here)


def _sources(option: str, arguments: list[str], context: LaunchContext) -> Iterator[list[str]]:
    folders = [Path.cwd(), git_root(), context.home]
    variable = variable_for(option)
    # A .env file overrides the environment.
    assignment = re.compile(rf"""(?m)^\s*(?:export )?{variable} *= *(['"]?)(.*?)\1(?: +#.*| *)$""")
    named = flags_for("env-file", arguments, context)[-1:]
    for path in (*map(Path, named), *(folder / ".env" for folder in folders)):
        for _, value in assignment.findall(text_of(path))[-1:]:
            yield _values_in(value)
    if value := context.environment.get(variable):
        yield _values_in(value)
    named = context.take_option(arguments, "--config", "-c")[0][-1:]
    for path in (*map(Path, named), *(folder / _CONFIG for folder in folders)):
        with contextlib.suppress(YAMLError, KeyError, TypeError):  # aider reports a broken one
            yield _as_list(YAML(typ="safe").load(text_of(path))[option])


def _values_in(value: str) -> list[str]:
    with contextlib.suppress(YAMLError):
        if value.startswith("[") and value.endswith("]"):
            return _as_list(YAML(typ="safe").load(value))
    return _as_list(value)


def _as_list(value: object) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list) else [value]) if each]
