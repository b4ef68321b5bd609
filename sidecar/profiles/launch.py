"""Add a profile's hooks and briefing to a command line, for this one launch."""

import importlib
from dataclasses import dataclass
from pathlib import Path

from csp.protocol.errors import CspError
from csp.sidecar.profiles.schema import Profile


@dataclass(frozen=True)
class Wiring:
    """What an adapter's `wire(arguments, wiring)` has to get into the CLI's arguments."""

    hook_events: list[str]
    hook_command: str  # for a shell
    briefing: str | None
    scratch: Path  # a private folder that lasts as long as the CLI


def command_line(profile: Profile, command: list[str], wiring: Wiring) -> list[str]:
    if profile.adapter is None:
        return command
    try:
        wire = importlib.import_module(f"{__package__}.{profile.adapter}").wire
    except (ImportError, AttributeError):
        raise CspError(f"Profile {profile.name}: no adapter {profile.adapter!r} exists.") from None
    # The CLI's own arguments begin after its name, which a runner such as `npx` may precede.
    names = ["" if "=" in word else Path(word).name for word in command]
    start = next((i + 1 for i, name in enumerate(names) if name in profile.programs), len(command))
    return [*command[:start], *wire(command[start:], wiring)]


def take_option(arguments: list[str], *flags: str) -> tuple[list[str], list[str]]:
    """Return the values given for an option, and the arguments without it."""
    values: list[str] = []
    rest: list[str] = []
    words = iter(arguments)
    for word in words:
        flag, has_value, value = word.partition("=")
        if word == "--":
            rest += [word, *words]
        elif flag in flags:
            values.append(value if has_value else next(words, ""))
        else:
            rest.append(word)
    return values, rest
