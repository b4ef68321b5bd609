"""`csp.toml`: the user's, then the project's on top once the user has trusted it."""

import contextlib
import hashlib
import ipaddress
import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationError, model_validator

from csp.config.chat_colours import ChatColours, Theme, ThemeName, theme_named
from csp.config.chat_keys import ChatKeys, spelled
from csp.config.mcp_servers import ServerConfig, ServerName
from csp.config.patterns import matching
from csp.config.provider_config import ProviderConfig
from csp.config.timeouts import Timeouts
from csp.config.triggers import Trigger, TriggerName
from csp.parsing import parse_hints
from csp.parsing.addresses import HOST, check_url
from csp.protocol.errors import CspError
from csp.protocol.model import AnyCase, Input, describe, keys_of
from csp.protocol.names import HUMAN, check_key_name
from csp.protocol.seats import RoutingRule, SeatTraits
from csp.protocol.usage import Budgets, RunBudget
from csp.security import audit
from csp.storage import files, home, locations

TURN_VARIABLES = {"turn_warn": "CSP_TURN_WARN_MS", "turn": "CSP_TURN_TIMEOUT_MS"}
FILE_NAME = "csp.toml"
_MERGED_TABLES = ["timeouts", "budget", "servers", "presets", "goals", "triggers"]
_MERGED_TABLES += ["memory", "providers", "search"]
_CASE_MATTERS = ("env", "headers")  # in the names of these tables' entries
# Ctrl with h, i, j or m is Backspace, Tab or Enter, and every CLI needs c and d.
_HOTKEY = matching(
    r"none|ctrl\+[abefgkln-z\]\\]|alt\+[a-z0-9]",
    'write "ctrl+]", "ctrl+g", "alt+m" or "none". Ctrl cannot go with c, d, h, i, j or m',
)
_HOST = matching(HOST, 'write a name such as "box.example.net", with no scheme, path or *')
_ORIGIN = matching(
    f"[a-z][a-z0-9+.-]*://{HOST}",
    'write an origin such as "http://localhost:3000", with no path or *',
)
_NO_LAST_SLASH = AfterValidator(lambda text: text.removesuffix("/"))


def _check_listen(text: str) -> str:
    try:
        parts = urlsplit(f"//{text}")
        ipaddress.ip_address(parts.hostname or "")
        if not (parts.port and re.fullmatch(HOST, text.lower())):
            raise ValueError
    except ValueError:
        raise ValueError('write an IP address and a port, such as "0.0.0.0:8766"') from None
    return text.lower()


def _check_command(command: str | list[str] | None) -> str | list[str] | None:
    return parse_hints.check_command(command) if isinstance(command, str) else command


class SeatConfig(SeatTraits):
    command: Annotated[str | list[str] | None, AfterValidator(_check_command)] = None
    profile: str | None = None
    keys: list[Annotated[str, AfterValidator(check_key_name)]] = []
    flags: list[str] = []  # after the command, whichever that is
    persona: str = Field(default="", max_length=8000)


class Remote(Input):
    listen: Annotated[str, AfterValidator(lambda text: text and _check_listen(text))] = ""
    url: Annotated[str, AfterValidator(lambda text: text and check_url(text))] = ""
    certificate: str = ""
    key: str = ""

    @property
    def address(self) -> tuple[str, int]:
        host, _, port = self.listen.rpartition(":")
        return host.strip("[]"), int(port)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.key and not self.certificate:
            raise ValueError("key is set, so certificate is required")
        if self.certificate and not self.listen:
            raise ValueError("certificate is set, so listen is required")
        if self.listen and self.url.startswith("http:"):
            raise ValueError("listen serves only TLS, so url must start with https://")
        if self.listen and not self.url and ipaddress.ip_address(self.address[0]).is_unspecified:
            example = f"https://box.example.net:{self.address[1]}"
            raise ValueError(f'set the address that other machines use: url = "{example}"')
        return self


class ChatSettings(Input):
    vi: bool = Field(default=False, description="Edit the input as in vi.")
    theme: ThemeName = Field(
        default="midtones",
        description="`midtones` suits light and dark terminals. `terminal` uses your own palette.",
    )
    keys: ChatKeys = Field(default=ChatKeys(), description="The keys for each action.")
    colours: ChatColours = Field(default=ChatColours(), description="Changes to the theme.")

    @property
    def base(self) -> Theme:
        return theme_named(self.theme)

    @property
    def roles(self) -> ChatColours:
        return self.colours.over(self.base.roles)

    @model_validator(mode="after")
    def _check_escape(self) -> Self:
        if self.vi and (action := self.keys.actions.get("escape", "interrupt")) != "interrupt":
            raise ValueError(f"with vi, escape leaves insert mode. Give {action} another key")
        return self


class MemorySettings(Input):
    chars: int = Field(default=3000, ge=0, le=16_000)
    log: bool = True


class SearchSettings(Input):
    model: str = Field(default="Xenova/all-MiniLM-L6-v2", max_length=1000)


class GoalSettings(Input):
    mode: str = "autopilot"
    check: str = ""
    setup: str = ""
    sandbox: bool = True
    budget: RunBudget = RunBudget(turns=100)


class Routing(Input):
    confirm: bool = False
    rules: list[RoutingRule] = []


class Config(Input):
    hop_limit: int = Field(default=8, ge=1)
    context_chars: int = Field(default=16_000, ge=0)
    port: int = Field(default=8765, ge=0, le=65_535)
    allowed_hosts: list[Annotated[str, AnyCase, _HOST]] = []
    allowed_origins: list[Annotated[str, AnyCase, _NO_LAST_SLASH, _ORIGIN]] = []
    rate_limit: int = Field(default=120, ge=1)
    hotkey: Annotated[str, AfterValidator(spelled), _HOTKEY] = "ctrl+]"
    mouse: bool = True
    mcp: bool = True
    notify: Annotated[Literal["bell", "desktop", "none"], AnyCase] = "bell"
    chat: ChatSettings = Field(default=ChatSettings(), description="Also for API seats' panes.")
    remote: Remote = Remote()
    budget: Budgets = Budgets()
    goals: GoalSettings = GoalSettings()
    memory: MemorySettings = MemorySettings()
    providers: dict[str, ProviderConfig] = {}
    routing: Routing = Routing()
    search: SearchSettings = SearchSettings()
    triggers: dict[TriggerName, Trigger] = {}
    servers: dict[ServerName, ServerConfig] = {}
    presets: dict[str, SeatConfig] = {}  # like seats, but added only when they are named
    timeouts: Timeouts = Timeouts()
    seats: dict[str, SeatConfig] = {}

    def seat(self, name: str) -> SeatConfig:
        known = self.presets | self.seats
        return next((known[one] for one in names_of(name) if one in known), SeatConfig())


def names_of(seat: str) -> list[str]:
    """Return the names whose settings a seat has: `reviewer-2` and `reviewer-w1` use `reviewer`."""
    agent = re.sub(r"-w[0-9]+b?\Z", "", seat.lower())
    return [seat.lower(), agent, re.sub(r"-[0-9]+\Z", "", agent)]


def user_file() -> Path:
    return locations.config_folder() / FILE_NAME


def project_file() -> Path:
    return home.project_root() / FILE_NAME


def load() -> Config:
    """Return the settings in force. A project's seats replace the user's; the rest is merged."""
    user, project = _text_of(user_file()), _text_of(project_file())
    settings = _parse(user_file(), user or "")
    if project is not None and _stamp(project_file(), project).exists():
        own = _parse(project_file(), project)
        merged = {table: settings.get(table, {}) | own.get(table, {}) for table in _MERGED_TABLES}
        chat = _merged_deeply(settings.get("chat", {}), own.get("chat", {}))
        # `csp init` writes empty tables, which must not wipe out the user's.
        own = {key: value for key, value in own.items() if value != {} or key == "seats"}
        settings |= own | merged | {"chat": chat}
    settings["timeouts"] = settings.get("timeouts", {}) | _turn_timeouts()
    try:
        return Config.model_validate(settings)
    except ValidationError as error:  # each file is valid by itself
        raise CspError(f"{project_file()}, on top of {user_file()}: {describe(error)}") from None


def _merged_deeply(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    shared = (key for key in under.keys() & over.keys() if isinstance(over[key], dict))
    return under | over | {key: _merged_deeply(under[key], over[key]) for key in shared}


def untrusted_warning() -> str | None:
    """Say why the project's file is being ignored, if it is."""
    if not project_file().is_file() or is_trusted(project_file()) or project_file() == user_file():
        return None
    return (
        f"{project_file()} is new or changed, and it can name commands to run. "
        "Read it, then run `csp trust`."
    )


def read_project() -> Config:
    return Config.model_validate(_parse(project_file(), files.read_settings(project_file())))


def trust(path: Path) -> None:
    """Let a project's file take effect for as long as it stays as it is now."""
    stamp = _stamp(path, files.read_settings(path))
    with audit.recording("allowed", HUMAN, "trust", str(path)):
        files.write_private(stamp, str(path))


def carry_trust(old_project: Path, new_project: Path) -> None:
    """Keep trusting the files of a project that has moved, if they are unchanged."""
    for mark in list((locations.state_folder() / "trusted").glob("[!.]*")):
        old = Path(files.read_if_present(mark) or "")
        if old.is_relative_to(old_project):
            new = new_project / old.relative_to(old_project)
            with contextlib.suppress(CspError, OSError):  # then it needs `csp trust` again
                if _stamp(old, text := files.read_settings(new)) == mark:
                    files.write_private(_stamp(new, text), str(new))


def is_trusted(path: Path) -> bool:
    try:
        return _stamp(path, files.read_settings(path)).exists()
    except CspError:  # it cannot be read, so it never was
        return False


def _stamp(path: Path, text: str) -> Path:
    digest = hashlib.sha256(os.fsencode(path) + b"\0" + text.encode()).hexdigest()
    return locations.state_folder() / "trusted" / digest


def _turn_timeouts() -> dict[str, float]:
    seconds = {}
    for key, name in TURN_VARIABLES.items():
        if value := os.environ.get(name):
            if not (re.fullmatch("[0-9]{1,8}", value) and 0 < int(value) <= 86_400_000):
                raise CspError(f"{name} must be milliseconds, from 1 to 86400000, not {value!r}.")
            seconds[key] = int(value) / 1000
    return seconds


def _text_of(path: Path) -> str | None:
    return files.read_settings(path) if path.is_file() else None


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        settings: dict[str, Any] = _lower_keys(tomllib.loads(text))
        Config.model_validate(settings)
    except ValidationError as error:
        raise CspError(f"{path}: {describe(error, keys_of(Config))}") from None
    except tomllib.TOMLDecodeError as error:
        raise CspError(f"{path}: {error}.{parse_hints.advice_on_toml(text, str(error))}") from None
    except ValueError as error:
        raise CspError(f"{path}: {error}") from None
    return settings


def _lower_keys(table: Any, path: tuple[str, ...] = ()) -> Any:
    if isinstance(table, list):
        return [_lower_keys(item, path) for item in table]
    if not isinstance(table, dict) or (len(path) == 3 and path[-1] in _CASE_MATTERS):
        return table
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        name = "colours" if (*path, key.lower()) == ("chat", "colors") else key.lower()
        _set_once(lowered, name, _lower_keys(value, (*path, name)))
    return lowered


def _set_once(table: dict[str, Any], key: str, value: object) -> None:
    """`[Chat]` and `[chat.keys]` are parts of one table."""
    if key not in table:
        table[key] = value
    elif isinstance(value, dict) and isinstance(table[key], dict):
        for inner, item in value.items():
            _set_once(table[key], inner, item)
    else:
        raise ValueError(f"{key} is set twice, in different letter case. Keep one")
