"""What YAML says badly: a CLI's launch flags, and its transcript or event stream."""

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from csp.protocol.errors import CspError
from csp.sidecar.profiles.schema import Profile

_SENTENCE = re.compile(r"[^-/][^\s=]*\s")


class Event(NamedTuple):
    """What a hook, a transcript or an event stream tells of the conversation."""

    # `reply` ends the turn. `said` is the reply if the CLI now stops, unless `unsaid` follows.
    # Then come states, for a CLI that does not report them in band, and the loss of that source.
    means: Literal[
        "prompt",
        "reply",
        "said",
        "unsaid",
        "failure",
        "cancel",
        "working",
        "blocked",
        "idle",
        "lost",
    ]
    text: str = ""
    subagents: tuple[str, ...] = ()  # the ids of those that work on after a reply


@dataclass(frozen=True)
class Wiring:
    hook_events: list[str]
    hook_command: str  # for a shell
    briefing: str | None
    scratch: Path  # a private folder that lasts as long as the CLI


class Adapter:
    """Serves one launch, and by default does nothing. A profile's module has a subclass, `Cli`."""

    takes_briefing = False  # else the briefing goes with the first message

    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self.environment: dict[str, str] = {}
        self.is_ready = True  # False while it knows that the CLI only looks ready
        self.session: str | None = None  # the id of the conversation, once something is in it

    def arguments(self, given: list[str]) -> list[str]:
        return given

    def note_hook(self, payload: dict[str, Any]) -> None:
        self.session = str(payload.get("session_id") or "") or self.session

    def note_new_conversation(self) -> None:
        """The human has just entered a command that begins one, as far as their keys tell."""

    def poll(self) -> list[Event]:
        """Return what is new in the transcript. Called whenever the seat is looked at."""
        return []

    def listen(self) -> Iterator[Event]:
        """Yield events as they come. Runs on a thread of its own."""
        return iter(())


def load(profile: Profile, wiring: Wiring) -> Adapter:
    if profile.adapter is None:
        return Adapter(wiring)
    try:
        kind: type[Adapter] = importlib.import_module(f"{__package__}.{profile.adapter}").Cli
    except (ImportError, AttributeError):
        raise CspError(f"Profile {profile.name}: no adapter {profile.adapter!r} exists.") from None
    return kind(wiring)


def command_line(profile: Profile, adapter: Adapter, command: list[str]) -> list[str]:
    # The CLI's own arguments begin after its name, which a runner such as `npx` may precede.
    names = ["" if "=" in word else Path(word).name for word in command]
    start = next((i + 1 for i, name in enumerate(names) if name in profile.programs), len(command))
    return [*command[:start], *adapter.arguments(command[start:])]


def resuming(profile: Profile, command: list[str], session: str | None) -> list[str]:
    """Return the command that goes on with `session`."""
    if not (profile.resume and session):
        return command
    _, words = take_option(command, *profile.session_options)
    # An opening prompt must not be obeyed twice. Only a sentence is surely one.
    kept = [b for a, b in pairwise(["-", *words]) if a.startswith("-") or not _SENTENCE.match(b)]
    return [*kept, *(word.replace("{session}", session) for word in profile.resume)]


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


class Tail:
    """Reads the whole lines that are added to a file, which need not exist yet."""

    def __init__(self, path: Path, from_start: bool) -> None:
        self._path = path
        self._offset = 0 if from_start or not path.exists() else path.stat().st_size

    def lines(self) -> list[str]:
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset)
                *whole, _ = file.read().split(b"\n")
        except FileNotFoundError:
            return []
        self._offset += sum(len(line) + 1 for line in whole)
        return [line.decode(errors="replace") for line in whole]
