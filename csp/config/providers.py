"""From `api:PROVIDER/MODEL` to an address and a key. This needs no extra, so `csp up` can check."""

import functools
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from csp.config.csp_toml import Config
from csp.config.provider_config import PREFIX, ProviderConfig, check_address, names_a_model
from csp.protocol.errors import CspError
from csp.protocol.names import did_you_mean
from csp.security import vault

_OLLAMAS_PORT = 11434
_LOOPBACK_FOR = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}  # these mean any address


class _Provider(ProviderConfig):
    url_variables: list[str] = []
    model: str | None = None


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    url: str
    settings: ProviderConfig

    def __str__(self) -> str:
        return f"{self.provider}/{self.model}"


def find(word: str, config: Config) -> Endpoint:
    """Read PROVIDER/MODEL, with or without its prefix, and refuse what could not be called."""
    name, _, model = (word[len(PREFIX) :] if names_a_model(word) else word).partition("/")
    name = name.lower()
    known = _known(config)
    if name not in known:
        raise CspError(
            f"There is no provider {name!r}.{did_you_mean(name, known)} Write PROVIDER/MODEL with "
            f"one of {', '.join(known)}, or add [providers.NAME] with a url to csp.toml."
        )
    provider = known[name]
    if not re.fullmatch(r"[!-~]{1,200}", model := model or provider.model or ""):
        raise CspError(f"The model is missing. Write {PREFIX}{name}/MODEL")
    if provider.key and not _has(provider.key):
        raise CspError(f"{name} needs a key. Run `csp keys set {provider.key}`.")
    own = config.providers.get(name)
    return Endpoint(name, model, (own and own.url) or _url_of(name, provider), provider)


def for_command(command: list[str], config: Config) -> Endpoint:
    if not names_a_model(command[0]) or command[1:]:
        raise CspError(f"Write an API seat as {PREFIX}PROVIDER/MODEL, with nothing after it.")
    return find(command[0], config)


def with_a_key(config: Config) -> list[str]:
    """Return `api:PROVIDER/MODEL` for each provider whose key is available."""
    ready = ((name, p) for name, p in _known(config).items() if p.model and p.key and _has(p.key))
    return [f"{PREFIX}{name}/{provider.model}" for name, provider in ready]


def seat_name(word: str) -> str:
    """`api:ollama/llama3:8b` gets the seat name `llama3-8b`."""
    model = word[len(PREFIX) :].rstrip("/").rpartition("/")[2].lower()
    return re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9]+", "-", model))[:28].strip("-") or "model"


def _has(key: str) -> bool:
    return vault.has(key) or bool(os.environ.get(key))


def _known(config: Config) -> dict[str, _Provider]:
    changes = {name: own.model_dump(exclude_unset=True) for name, own in config.providers.items()}
    return {
        name: _Provider.model_validate(_built_in().get(name, {}) | changes.get(name, {}))
        for name in _built_in() | changes
    }


@functools.cache
def _built_in() -> dict[str, dict[str, object]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _url_of(name: str, provider: _Provider) -> str:
    for variable in filter(os.environ.get, provider.url_variables):
        url = os.environ[variable].strip()
        try:
            return check_address(_as_ollama_reads(url) if provider.protocol == "ollama" else url)
        except ValueError as error:
            raise CspError(f"{variable}: {error}.") from None
    if provider.url is None:
        ways = [*provider.url_variables, f"`url` under [providers.{name}] in csp.toml"]
        raise CspError(f"{name} needs an address. Set {' or '.join(ways)}.")
    return provider.url


def _as_ollama_reads(value: str) -> str:
    """It may lack its scheme, host or port. It also tells the server where to listen."""
    scheme, _, rest = value.strip("\"' ").rpartition("://")
    place, slash, path = rest.partition("/")
    if place.count(":") > 1 and "[" not in place:
        place = f"[{place}]"
    host = place
    port = ""
    if found := re.fullmatch(r"(.*):(\d*)", place):
        host, port = found.groups()
    port = port or ("" if scheme else str(_OLLAMAS_PORT))
    return f"{scheme or 'http'}://{_LOOPBACK_FOR.get(host, host)}{port and f':{port}'}{slash}{path}"
