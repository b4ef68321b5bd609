"""API keys and other secrets: in the OS keychain, or in a private file where there is none.

A keychain cannot be listed, so `keys.json` names every key, and where its value is.
"""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Literal, TypeVar

from pydantic import Field

from csp.protocol.errors import CspError
from csp.protocol.model import Model
from csp.protocol.names import did_you_mean, key_name
from csp.storage import files, locations
from csp.storage.stored_json import read_stored

Store = Literal["keychain", "file"]
T = TypeVar("T")

MAX_VALUE_CHARS = 16_384


class _Key(Model):
    store: Store
    value: str | None = Field(default=None, repr=False)


class _Index(Model):
    format: Literal["csp-keys"] = "csp-keys"
    version: Literal[1] = 1
    service: str = ""  # the keychain's name for these keys
    keys: dict[str, _Key] = {}


class KeychainError(CspError):
    pass


def path() -> Path:
    return locations.state_folder() / "keys.json"


def stores() -> dict[str, Store]:
    """Return where each key is, by its name."""
    return {name: key.store for name, key in sorted(_read().keys.items())}


def has(name: str) -> bool:
    return name.upper() in map(str.upper, _read().keys)


def known(name: str) -> str:
    """Return the name as it is stored, whatever its letter case here."""
    names = _read().keys
    if found := next((other for other in names if other.upper() == name.upper()), None):
        return found
    hint = did_you_mean(name, names)
    raise CspError(f"There is no key {name!r}.{hint} Store a key with `csp keys set NAME`.")


def get(name: str) -> str:
    index = _read()
    name = known(name)
    value = index.keys[name].value
    if index.keys[name].store == "keychain":
        value = _in_the_keychain(lambda keyring: keyring.get_password(index.service, name))
    if value is None:
        raise KeychainError(f"The keychain no longer has {name}. Run `csp keys set {name}`.")
    return value


def put(name: str, value: str) -> Store:
    """Store a key, and return where. A keychain that is there but refuses is an error."""
    name = key_name(name)
    if not value or "\0" in value or len(value) > MAX_VALUE_CHARS:
        raise CspError(f"A key must be text of 1 to {MAX_VALUE_CHARS:,} characters.")
    with files.lock(path().with_suffix(".lock")):
        index = _read()
        name = next((other for other in index.keys if other.upper() == name.upper()), name)
        key = _Key(store="keychain") if keychain() else _Key(store="file", value=value)
        if key.store == "keychain":
            _in_the_keychain(lambda keyring: keyring.set_password(index.service, name, value))
            if _in_the_keychain(lambda ring: ring.get_password(index.service, name)) != value:
                raise KeychainError(f"The keychain accepted {name}, but does not give it back.")
        _write(index, index.keys | {name: key})
    return key.store


def remove(name: str) -> str:
    """Return the name as it was stored."""
    with files.lock(path().with_suffix(".lock")):
        index = _read()
        name = known(name)
        where = (index.service, name)
        if index.keys[name].store == "keychain":
            _in_the_keychain(lambda k: k.get_password(*where) and k.delete_password(*where))
        _write(index, {other: key for other, key in index.keys.items() if other != name})
    return name


def keychain() -> str | None:
    """Return the name of this machine's keychain, if it has one."""
    backend = _in_the_keychain(lambda keyring: keyring.get_keyring())
    chosen = next(iter(getattr(backend, "backends", ())), backend)  # the first of a chain
    return str(chosen.name) if chosen.priority > 0 else None  # `fail` has 0, and `null` -1


def _in_the_keychain(action: Callable[[ModuleType], T]) -> T:
    import keyring  # it is large, and a vault in a file never needs it

    try:
        return action(keyring)
    except Exception as error:  # each backend has errors of its own
        raise KeychainError(
            f"The keychain cannot be used ({error or type(error).__name__}). Unlock it, or use a "
            "file instead: set PYTHON_KEYRING_BACKEND=keyring.backends.null.Keyring"
        ) from None


def _read() -> _Index:
    if index := read_stored(path(), _Index, "Fix it, or move it aside and store the keys again."):
        return index
    # Two homes must not share their keys.
    return _Index(service="csp-" + hashlib.sha256(os.fsencode(path())).hexdigest()[:8])


def _write(index: _Index, keys: dict[str, _Key]) -> None:
    stored = index.model_copy(update={"keys": keys})
    files.write_private(path(), stored.model_dump_json(exclude_none=True, indent=2) + "\n")
