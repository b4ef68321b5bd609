"""The table `[servers.NAME]` of `csp.toml`: how to reach an MCP server, and who may call what."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from csp.config.patterns import matching
from csp.parsing.addresses import is_loopback
from csp.protocol.model import Input
from csp.protocol.names import HUMAN, SYSTEM, check_key_name
from csp.protocol.tools import Policy, Risk, Tool

SEPARATOR = "__"  # no server's name contains it, so the first one ends that name
_DEFAULT_POLICY: dict[str, Policy] = {"read": "allow", "write": "ask", "danger": "ask"}
_KEY = re.compile(r"\$\{(\w+)\}")
_SERVER_NAME = matching(
    r"(?=.{1,20}\Z)[a-z][a-z0-9]*(?:[_-][a-z0-9]+)*",
    'name a server like "files" or "web-search". Start with a letter, '
    "and use up to 20 letters or digits, with a single - or _ between them",
)
_VARIABLE = matching(r"[^=\0]+", "a variable's name cannot be empty, or contain =")
_HEADER = matching(
    r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", 'name a header like "X-Api-Key", with no space or colon'
)


def _check_template(text: str) -> str:
    if "${" in _KEY.sub(lambda key: check_key_name(key[1]), text):
        raise ValueError("write a key from `csp keys` as ${NAME}")
    return text


def _words(command: str | list[str]) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else command


def _check_command(command: str | list[str]) -> str | list[str]:
    if not any(_words(command)[:1]):
        raise ValueError("name the program to run")
    return command


def _check_url(text: str) -> str:
    if "${" in text:
        raise ValueError("a URL is logged, so it cannot contain a key. Send the key in `headers`")
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or " " in text:
        raise ValueError('write a URL such as "https://example.net/mcp"')
    return text


ServerName = Annotated[str, _SERVER_NAME]
_Template = Annotated[str, AfterValidator(_check_template)]
_Lower = Annotated[str, AfterValidator(str.lower)]


class ServerTool(Tool):
    """CSP may shorten or respell `name` for model APIs. A rule must still apply to the tool."""

    own_name: str = Field(exclude=True)


class ServerConfig(Input):
    command: Annotated[str | list[str], AfterValidator(_check_command)] | None = None
    env: dict[Annotated[str, _VARIABLE], _Template] = {}
    keys: list[Annotated[str, AfterValidator(check_key_name)]] = []
    url: Annotated[str, AfterValidator(_check_url)] | None = None
    headers: dict[Annotated[str, _HEADER], _Template] = {}
    timeout: float = Field(default=60, gt=0, le=86_400)
    seats: list[_Lower] | None = None
    risk: dict[_Lower, Risk] = {}
    policy: dict[_Lower, Policy] = {}
    seat_policy: dict[_Lower, dict[_Lower, Policy]] = {}

    @model_validator(mode="after")
    def _check_transport(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give either `command` or `url`")
        if self.url is None:
            if self.headers:
                raise ValueError("`headers` needs `url`. With `command`, use `env` or `keys`")
        elif self.env or self.keys:
            raise ValueError("`env` and `keys` need `command`. With `url`, use `headers`")
        elif _exposes_secrets(self.url, self.headers):
            raise ValueError("plain http would expose the headers, login or query. Use https")
        return self

    @property
    def arguments(self) -> list[str]:
        return _words(self.command or [])

    @property
    def keys_needed(self) -> list[str]:
        texts = [*self.env.values(), *self.headers.values()]
        return sorted({*self.keys, *(name for text in texts for name in _KEY.findall(text))})

    def environment_with(self, secrets: Mapping[str, str]) -> dict[str, str]:
        return _fill(self.env, secrets) | {name: secrets[name] for name in self.keys}

    def headers_with(self, secrets: Mapping[str, str]) -> dict[str, str]:
        return _fill(self.headers, secrets)

    def risk_of(self, tool: Tool) -> Risk:
        """Return the tier that `risk` gives the tool, or else the one it came with."""
        return self.risk.get(_best_match(self.risk, tool) or "*", tool.risk)

    def policy_for(self, seats: Sequence[str], tool: Tool) -> Policy:
        """Decide by the most specific rule. `seats` are the caller's names, most specific first.

        A seat's table goes before the server's, and in each: name, longest glob, tier, `*`.
        """
        names = [seat.lower() for seat in seats]
        if self.seats is not None and {*self.seats, HUMAN, SYSTEM}.isdisjoint(names):
            return "deny"
        for table in (*(self.seat_policy.get(name, {}) for name in names), self.policy):
            # A tool that calls itself "read" must not get the policy of that tier.
            named = _best_match((key for key in table if key not in _DEFAULT_POLICY), tool)
            for key in (named, tool.risk, "*"):
                if key in table:
                    return table[key]
        return _DEFAULT_POLICY[tool.risk]


def _best_match(keys: Iterable[str], tool: Tool) -> str | None:
    """Return the key that names the tool, or else the longest glob that fits it, but never `*`."""
    own = tool.own_name if isinstance(tool, ServerTool) else tool.name.partition(SEPARATOR)[2]
    names = (tool.name.lower(), own.lower())
    prefix = f"{tool.server}{SEPARATOR}"  # a key may be copied from `csp tools list`
    fitting = [
        key
        for key in keys
        if key != "*" and (key in names or fnmatchcase(own.lower(), key.removeprefix(prefix)))
    ]
    return max(fitting, key=lambda key: (key in names, len(key.removeprefix(prefix))), default=None)


def _fill(templates: Mapping[str, str], secrets: Mapping[str, str]) -> dict[str, str]:
    return {name: _KEY.sub(lambda key: secrets[key[1]], text) for name, text in templates.items()}


def _exposes_secrets(address: str, headers: Mapping[str, str]) -> bool:
    """Any header may be a secret, whether it comes from the vault or not."""
    url = urlsplit(address)
    if url.scheme == "https" or not (headers or url.query or "@" in url.netloc):
        return False
    return not is_loopback(url.hostname or "")
