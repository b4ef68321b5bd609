"""What YAML says badly: a CLI's launch flags, and its transcript or event stream."""

import importlib
import os
import re
import shlex
import time
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from csp.protocol.approvals import Verdict
from csp.protocol.errors import CspError
from csp.protocol.sidecar import ReplySource
from csp.protocol.usage import UsageTotals
from csp.sidecar.mcp_launch import McpLaunch
from csp.sidecar.profiles import invocation
from csp.sidecar.profiles.calls import PendingCall
from csp.sidecar.profiles.schema import Profile
from csp.sidecar.routes import KEYBOARD, KeylessCall, Route, Unavailable
from csp.storage import files

MCP_NAME = "csp"
MCP_VARIABLE = "CSP_MCP"  # holds its command, for a CLI that has the server in its own files
MCP_SECONDS = 86_400  # for one call, which may wait for another agent or for the human

_SHELLS = ("sh", "bash", "zsh")  # whose `-c` is their own
_SENTENCE = re.compile(r"[^-/][^\s=]*\s")


class Event(NamedTuple):
    """What a hook, a transcript or an event stream tells of the conversation."""

    # `reply` ends the turn. `said` is the reply if the CLI now stops, unless `unsaid` follows.
    # `added` is posted after that reply. `forgot`: earlier prompts have left the model's context.
    # `refused`: a hook has kept a prompt from the model. The text says why, and quotes that prompt.
    # `billed` only says that there are new `bills`.
    # `note` is for the human at once, while the turn goes on.
    # `ended` and `sent back` say what became of a hook's reply, and have the whole of its text.
    # Then come states, for a CLI that does not report them in band, and the loss of that source.
    means: Literal[
        "prompt",
        "reply",
        "ended",
        "sent back",
        "said",
        "unsaid",
        "added",
        "note",
        "forgot",
        "billed",
        "refused",
        "failure",
        "cancel",
        "working",
        "blocked",
        "idle",
        "lost",
    ]
    text: str = ""
    subagents: tuple[str, ...] = ()  # the ids of those that work on after a reply
    source: ReplySource = "hook"  # of a reply
    scheduled: tuple[str, ...] = ()  # the prompts that it will give itself later
    # Whether a hook sent it back from its last reply. None if no hook can, or that is not told.
    was_sent_back: bool | None = None
    last_lines: int = 0  # of a reply in several parts: how many lines the last one has


@dataclass(frozen=True)
class LaunchContext:
    hook_events: list[str]
    hook_command: str  # for a shell
    briefing: str | None
    scratch: Path  # a private folder that lasts as long as the CLI
    mcp: McpLaunch | None = None
    # The CLI's own environment, which its command can change. Read this, and never os.environ.
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    wrapper_arguments: tuple[str, ...] = ()  # a wrapper script gives these before all others
    is_keyless: bool = False  # prompts may go in without keys

    @property
    def home(self) -> Path:
        return Path(self.environment.get("HOME") or Path.home())

    def take_option(self, arguments: list[str], *flags: str) -> tuple[list[str], list[str]]:
        """Like `take_option`, but the values begin with those that a wrapper script gives."""
        values, rest = take_option(arguments, *flags)
        return [*take_option(list(self.wrapper_arguments), *flags)[0], *values], rest


class RequestUsage(NamedTuple):
    """What one request to a model has used so far. A later bill for it replaces this one."""

    request: str
    model: str
    spending: UsageTotals
    edits: tuple[str, ...] = ()  # files

    @classmethod
    def of(cls, call: PendingCall) -> "RequestUsage":
        return cls(f"call {call.id}", "", UsageTotals(tool_calls=1), tuple(call.files))


class Adapter:
    """Serves one launch, and by default does nothing. A profile's module has a subclass, `Cli`."""

    takes_briefing = False  # else the briefing goes with the first message
    rereads_briefing = False  # it reads `briefing_file` for each request, so no summary loses it
    reads_usage = False  # else it is estimated
    tells_of_calls = False  # it keeps `calls`
    reads_variables: tuple[
        str, ...
    ] = ()  # of `LaunchContext.environment`, which must thus be known
    without_hooks = "CSP reads its transcript, and answers its dialogs by keys"

    def __init__(self, wiring: LaunchContext) -> None:
        self.wiring = wiring
        self.environment = {MCP_VARIABLE: shlex.join(wiring.mcp.command)} if wiring.mcp else {}
        self.is_ready = True  # False while it knows that the CLI only looks ready
        self.session: str | None = None  # the id of the conversation, once something is in it
        self.transcript = ""  # where `read_turns` finds the conversation, once that is known
        self.calls: dict[str, PendingCall] = {}  # that may be waiting for the human, oldest first
        self.bills: deque[RequestUsage] = (
            deque()
        )  # it adds them, on any thread, and the driver takes them
        self.briefing_file = wiring.scratch / "chat-room.md"
        if self.rereads_briefing:
            self.keep_briefing(wiring.briefing or "")

    def keep_briefing(self, text: str) -> None:
        if files.read_if_present(self.briefing_file) != (text := text + "\n"):
            files.write_private(self.briefing_file, text)

    @property
    def route(self) -> Route:
        """The way by which the CLI can take a prompt now."""
        return KEYBOARD

    @property
    def other_submit_key(self) -> str:
        """What to press in place of the profile's key, if the CLI has not had that bound."""
        return ""

    def carry_out(self, call: KeylessCall) -> None:
        """Do what its route allows, or raise Unavailable. Runs on a thread of its own."""
        raise Unavailable("it takes only keys")

    def keep_amendments(self, text: str) -> None:
        """Keep the changes to the launch's briefing, if the CLI can get them as it compacts."""

    def arguments(self, given: list[str]) -> list[str]:
        return given

    def note_hook(self, payload: dict[str, Any]) -> "Future[str] | None":
        """Return what the hook is to print, if it has to wait for that."""
        self.session = str(payload.get("session_id") or "") or self.session
        return None

    def completed(self, payload: dict[str, Any]) -> dict[str, Any]:
        """Return a hook's JSON with anything that the CLI has left out of it."""
        return payload

    def answer(self, call: PendingCall, verdict: Verdict, text: str) -> None:
        """Give the human's word on a call, or raise CspError. Runs on a thread of its own."""
        raise CspError("Its dialog has gone. Nothing was done.")

    def forget(self, call: PendingCall) -> None:
        """Its dialog has closed."""
        self.calls.pop(call.id, None)

    def note_new_conversation(self) -> None:
        """The human has just entered a command that begins one, as far as their keys tell."""

    def poll(self) -> list[Event]:
        """Return what is new in the transcript. Called whenever the seat is looked at."""
        return []

    def listen(self) -> Iterator[Event]:
        """Yield events as they come. Runs on a thread of its own."""
        return iter(())

    @staticmethod
    def has_conversation(session: str, environment: Mapping[str, str]) -> bool:
        """Whether the CLI can still resume it. Some delete theirs after a month."""
        return True

    @staticmethod
    def setting_against_hooks(environment: Mapping[str, str]) -> str:
        """Name the setting that keeps CSP's hooks from running, if there is one."""
        return ""

    def position(self) -> float:
        """Return how far the transcript has come: by default, the time."""
        return time.time()

    @staticmethod
    def read_turns(transcript: str, position: float) -> Iterator[Event]:
        """Yield each `prompt` since a position, and after it what was `said` or `unsaid`.

        This recovers a reply after a crash, so `said` is only for words that end a turn.
        """
        return iter(())


def kind_of(profile: Profile) -> type[Adapter]:
    if profile.adapter is None:
        return Adapter
    try:
        kind: type[Adapter] = importlib.import_module(
            f"{__package__}.{profile.adapter}.adapter"
        ).Cli
    except (ImportError, AttributeError):
        raise CspError(f"Profile {profile.name}: no adapter {profile.adapter!r} exists.") from None
    return kind


def event_of_hook(profile: Profile, payload: dict[str, Any]) -> Event | None:
    hook = profile.hooks.get(str(payload.get("hook_event_name")))
    if hook is None or any(payload.get(field) for field in profile.hook_ignores):
        return None
    return Event(
        hook.means,
        str(payload.get(hook.text) or ""),
        hook.subagents_in(payload),
        scheduled=hook.scheduled_in(payload),
        was_sent_back=bool(payload[hook.sent_back]) if hook.sent_back in payload else None,
    )


def invocation_of(profile: Profile, command: list[str]) -> invocation.Invocation:
    """Return how the command runs the CLI. Stop if a variable that the adapter reads is unknown."""
    words, environment = invocation.without_env(command, os.environ)
    found = _find(profile, command) or invocation.Invocation("", len(command), environment)
    _, stated = invocation.without_env(command, {})
    unknown = [name for name, value in found.variables.items() if value is None]
    for name in kind_of(profile).reads_variables:
        if name in unknown and name not in stated:
            raise CspError(
                f"CSP needs to know {name}, and cannot tell what {words[0]} sets it to. "
                f"Give the same value in the seat's command: {name}=VALUE {words[0]}"
            )
    return replace(found, variables=stated | found.environment)


def risks_of(profile: Profile, command: list[str]) -> list[str]:
    """Say what each risky argument does, also one that a wrapper script adds."""
    found = _find(profile, command)
    return profile.risks_in([*command, *(found.wrapper_arguments if found else ())])


def command_line(profile: Profile, adapter: Adapter, command: list[str]) -> list[str]:
    program, arguments = _split(profile, command)
    arguments = adapter.arguments(arguments)
    # The adapter has added to the command's own value of a variable, which `env` would put back.
    replaced = tuple(f"{name}=" for name in adapter.environment)
    return [*(word for word in program if not word.startswith(replaced)), *arguments]


def resuming(profile: Profile, command: list[str], session: str | None) -> list[str]:
    """Return the command that goes on with `session`."""
    if not (profile.resume and session):
        return command
    words = _without(profile, command, profile.session_options)
    return [*words, *(word.replace("{session}", session) for word in profile.resume)]


def keeps_old_briefing(profile: Profile, adapter: Adapter, command: list[str]) -> bool:
    """Whether the command resumes a conversation that this launch's briefing does not reach."""
    if adapter.rereads_briefing:
        return False
    words = {word.partition("=")[0] for word in (*adapter.wiring.wrapper_arguments, *command)}
    return bool(words & {*profile.session_options, *profile.session_flags})


def as_a_worker(profile: Profile, command: list[str]) -> list[str]:
    """Return the command that starts a new conversation, in the folder where it is run."""
    words = _without(profile, command, [*profile.session_options, *profile.start_options])
    program, arguments = _split(profile, words)
    pairs = pairwise(["", *arguments])
    return [*program, *(b for a, b in pairs if a.startswith("-") or not _is_a_folder(b))]


def _find(profile: Profile, command: list[str]) -> invocation.Invocation | None:
    """A profile that extends another may be named after the wrapper, and not after the CLI."""
    inner = invocation.find(command, [profile.adapter or ""], os.environ)
    return inner or invocation.find(command, profile.programs, os.environ)


def _split(profile: Profile, command: list[str]) -> tuple[list[str], list[str]]:
    """The CLI's own arguments begin after its name, which a runner such as `npx` may precede."""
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
    for before, word in pairwise(["", *arguments]):
        is_dropped = word.partition("=")[0] in options or word in profile.session_flags
        is_a_value = (
            before.startswith("-") and "=" not in before and before not in profile.session_flags
        )
        if before in options and not word.startswith("-"):
            continue
        # An opening prompt must not be obeyed twice. Only a sentence is surely one.
        if not is_dropped and (is_a_value or not _SENTENCE.match(word)):
            kept.append(word)
    return [*program, *kept]


def _is_a_folder(word: str) -> bool:
    return Path(word).is_absolute() and Path(word).is_dir()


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
