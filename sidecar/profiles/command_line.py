"""Read a seat's command line, and rewrite it for a launch, a resume or a worker."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from csp.config.profile_schema import Profile
from csp.protocol.errors import CspError
from csp.sidecar.profiles import invocation
from csp.sidecar.profiles.adapter import Adapter, adapter_class

_SHELLS = ("sh", "bash", "zsh")  # whose `-c` is their own
_NO_PROMPTS = "no permission prompts, because its CLI has none of its own"
_SENTENCE = re.compile(r"[^-/][^\s=]*\s")


def invocation_of(profile: Profile, command: list[str]) -> invocation.Invocation:
    """Return how the command runs the CLI. Stop if a variable that the adapter reads is unknown."""
    words, environment = invocation.without_env(command, os.environ)
    found = _find(profile, command) or invocation.Invocation("", len(command), environment)
    _, stated = invocation.without_env(command, {})
    unknown = [name for name, value in found.variables.items() if value is None]
    for name in adapter_class(profile).reads_variables:
        if name in unknown and name not in stated:
            raise CspError(
                f"CSP needs to know {name}, and cannot tell what {words[0]} sets it to. "
                f"Give the same value in the seat's command: {name}=VALUE {words[0]}"
            )
    return replace(found, variables=stated | found.environment)


def risks_of(profile: Profile, command: list[str]) -> list[str]:
    """Say what the CLI runs with that is risky, including arguments that a wrapper script adds."""
    found = _find(profile, command)
    risks = profile.risks_in([*command, *(found.wrapper_arguments if found else ())])
    return risks if profile.asks_permission else [_NO_PROMPTS, *risks]


def installed_path(profile: Profile, program: str) -> str | None:
    """Return the program's path, unless it is missing or only has the name of the profile's CLI."""
    path = shutil.which(program)
    if path and profile.program_sign:
        return path if profile.program_sign.search(invocation.identity_of(path)) else None
    return path


def for_launch(profile: Profile, adapter: Adapter, command: list[str]) -> list[str]:
    """Return the command with the adapter's arguments in it."""
    program, arguments = _split(profile, command)
    arguments = adapter.arguments(arguments)
    # The adapter has added to the command's own value of a variable, which `env` would put back.
    replaced = tuple(f"{name}=" for name in adapter.environment)
    return [*(word for word in program if not word.startswith(replaced)), *arguments]


def for_resume(profile: Profile, command: list[str], session: str | None) -> list[str]:
    """Return the command that goes on with `session`."""
    if not (profile.resume and session):
        return command
    words = _without(profile, command, profile.session_options)
    return [*words, *(word.replace("{session}", session) for word in profile.resume)]


def keeps_old_briefing(profile: Profile, adapter: Adapter, command: list[str]) -> bool:
    """Whether the command resumes a conversation that this launch's briefing does not reach."""
    if adapter.rereads_briefing:
        return False
    return chooses_a_conversation(profile, [*adapter.context.wrapper_arguments, *command])


def chooses_a_conversation(profile: Profile, command: list[str]) -> bool:
    words = {word.partition("=")[0] for word in command}
    return bool(words & {*profile.session_options, *profile.session_flags})


def for_worker(profile: Profile, command: list[str]) -> list[str]:
    """Return the command that starts a new conversation, in the folder where it is run."""
    words = _without(profile, command, [*profile.session_options, *profile.start_options])
    program, arguments = _split(profile, words)
    pairs = _with_owners(profile, arguments)
    return [*program, *(b for a, b in pairs if a.startswith("-") or not _is_a_folder(b))]


def _find(profile: Profile, command: list[str]) -> invocation.Invocation | None:
    """Find the CLI by its adapter's name first, since a profile may be named after a wrapper."""
    inner = invocation.find(command, [profile.adapter or ""], os.environ)
    return inner or invocation.find(command, profile.programs, os.environ)


def _split(profile: Profile, command: list[str]) -> tuple[list[str], list[str]]:
    """Split the command after the CLI's name, which a runner such as `npx` may precede."""
    if found := _find(profile, command):
        return command[: found.start], command[found.start :]
    names = ["" if "=" in word else Path(word).name for word in command]
    start = next((i + 1 for i, name in enumerate(names) if name in profile.programs), len(command))
    return command[:start], command[start:]


def _without(profile: Profile, command: list[str], options: list[str]) -> list[str]:
    """Leave out these options, the flags that choose a conversation, and an opening prompt."""
    program, arguments = _split(profile, command)
    if program == command and Path(command[0]).name not in _SHELLS:
        program, arguments = command[:1], command[1:]  # a wrapper of another name passes them on
    kept: list[str] = []
    for before, word in _with_owners(profile, arguments):
        is_dropped = word.partition("=")[0] in options or word in profile.session_flags
        follows_a_flag = before.startswith("-") and "=" not in before
        is_a_value = follows_a_flag and before not in profile.session_flags
        if before in options and not word.startswith("-"):
            continue
        # An opening prompt must not be obeyed twice. Only a sentence is surely one.
        if not is_dropped and (is_a_value or not _SENTENCE.match(word)):
            kept.append(word)
    return [*program, *kept]


def _with_owners(profile: Profile, arguments: list[str]) -> Iterator[tuple[str, str]]:
    """Pair each word with the one before it, or with the option whose list it continues."""
    before = ""
    for word in arguments:
        yield before, word
        if word.startswith("-") or before not in profile.list_options:
            before = word


def _is_a_folder(word: str) -> bool:
    return Path(word).is_absolute() and Path(word).is_dir()
