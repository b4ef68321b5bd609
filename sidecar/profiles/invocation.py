"""Find the CLI in a seat's command, and the environment in which it will run.

It may stand behind `env`, a runner such as `nice` or `npx`, a link, or a wrapper script.
"""

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from csp.sidecar.profiles import shell_script
from csp.sidecar.profiles.shell_script import Variables

# They run the command that follows on this machine and this terminal, and add no variable.
_RUNNERS = ("nice", "ionice", "nohup", "time", "caffeinate", "npx", "bunx", "pnpx", "uvx")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_SHEBANG = re.compile(rf"#![^\n]*\b({'|'.join(_SHELLS)})\b")
_SCRIPT_BYTES = 65_536
_MAX_COMMANDS = 8  # of one script. A file that it sources can have hundreds before its own
_MAX_STEPS = 8  # links and scripts can lead to each other in a circle


@dataclass(frozen=True)
class Invocation:
    """How a command comes to run a CLI."""

    program: str  # the CLI's usual name
    start: int  # where in the command its arguments begin
    variables: Variables  # None for one that a script sets to a value that cannot be read off it
    wrapper_arguments: tuple[str, ...] = ()  # those that scripts add

    @property
    def environment(self) -> dict[str, str]:
        return _known(self.variables)


def without_env(command: list[str], given: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """Do what a leading `env` would: return the rest of the command, and its environment."""
    start, variables = _past_env(command, given)
    return command[start:], _known(variables)


def named_in(command: list[str], programs: Collection[str]) -> str | None:
    """Return one of these programs that the command, or the script that it runs, mentions."""
    words, environment = without_env(command, os.environ)
    script = _read(shutil.which(words[0], path=environment.get("PATH")) or "")
    code = re.sub(r"(?m)^\s*#.*", "", script) if script.startswith("#!") else ""
    text = " ".join([Path(words[0]).name, *(Path(word).name for word in words[1:]), code])
    return next((word for word in re.findall(r"(?<![.\w])\w+", text) if word in programs), None)


def identity_of(path: str) -> str:
    """Return a program's real path, its first bytes, and any `package.json` beside it."""
    real = Path(path).resolve()
    return "\n".join([str(real), _read(str(real)), _read(str(real.with_name("package.json")))])


def find(
    command: list[str], programs: Collection[str], given: Variables, steps: int = _MAX_STEPS
) -> Invocation | None:
    """Return how the command runs one of these programs, if it surely does."""
    start, variables = _past_env(command, given)
    if start == len(command) or not steps:
        return None
    name = Path(command[start]).name
    if name in _RUNNERS:
        for at in range(start + 1, len(command)):
            if not re.match(r"-|\d+$", command[at]):
                words = [re.sub(r"(?<=\w)@[\w.]+$", "", command[at]), *command[at + 1 :]]
                found = find(words, programs, variables, steps - 1)
                return found and replace(found, start=at + found.start)
        return None
    path = shutil.which(command[start], path=variables.get("PATH")) or ""
    script = text if _SHEBANG.match(text := _read(path)) else ""
    script_at = start + 1 if name in _SHELLS and command[start + 1 :] else start
    script = script if script_at == start else _read(command[script_at])
    if found := _in_script(script, programs, variables, steps):
        return replace(found, start=script_at + 1)
    names = (each for each in (name, *_link_names(path)) if each in programs)
    program = next(names, None)
    return Invocation(program, start + 1, variables) if program else None


def _in_script(
    script: str, programs: Collection[str], variables: Variables, steps: int
) -> Invocation | None:
    """Find the CLI in a script. If its branches differ, only what they agree on is known."""
    ways = [
        replace(way, wrapper_arguments=(*way.wrapper_arguments, *command.words[way.start :]))
        for command in shell_script.commands_in(script, variables, _read)[-_MAX_COMMANDS:]
        if (way := find(command.words, programs, command.variables, steps // 2))
    ]
    if len({way.program for way in ways}) != 1:
        return None
    names = {name for way in ways for name in way.variables}
    values = {name: {way.variables.get(name, "") for way in ways} for name in names}
    agreed = {name: each.pop() if len(each) == 1 else None for name, each in values.items()}
    return replace(ways[-1], variables=agreed)


def _past_env(command: list[str], given: Variables) -> tuple[int, Variables]:
    """Skip a leading `env`. One with an unknown option counts as a program like any other."""
    if not command or Path(command[0]).name != "env":
        return 0, given
    variables = dict(given)
    words = enumerate(command[1:], 1)
    for at, word in words:
        if word in ("-i", "-", "--ignore-environment"):
            variables.clear()
        elif word in ("-u", "--unset"):
            variables.pop(next(words, (0, ""))[1], None)
        elif unset := re.fullmatch(r"(?:-u|--unset=)(.+)", word):
            variables.pop(unset[1], None)
        elif word.startswith("-") and word != "--":
            break
        elif "=" in word:
            name, _, variables[name] = word.partition("=")
        elif word != "--":
            more, result = _past_env(command[at:], variables)
            return at + more, result
    return 0, given


def _link_names(path: str) -> list[str]:
    """Return the name of each link on the way, since the last may be named after a version."""
    names: list[str] = []
    while os.path.islink(path) and len(names) < _MAX_STEPS:
        path = os.path.join(os.path.dirname(path), os.readlink(path))
        names.append(os.path.basename(path))
    return names


def _known(variables: Variables) -> dict[str, str]:
    return {name: value for name, value in variables.items() if value is not None}


def _read(path: str) -> str:
    if os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return os.fsdecode(file.read(_SCRIPT_BYTES))
    return ""
