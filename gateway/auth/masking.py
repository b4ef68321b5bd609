"""Keep a mask of the vault's keys, as they are now."""

import asyncio
import math
import os
import time
from collections.abc import Callable

from csp.protocol.errors import CspError
from csp.security import vault
from csp.security.masks import Mask
from csp.system.tasks import start_task

_KEYCHAIN_SECONDS = 3.0  # it may be asking for a password, and the room must go on
_MAX_PAUSE = 600.0  # between tries of a locked keychain, each of which may open its prompt

_Reading = tuple[dict[str, str], str]  # the keys, and why some are missing


class Masking:
    """Reads the keys again whenever the vault changes, and lets no keychain block the room."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.latest = Mask({})
        self._warn = warn
        self._file = os.fspath(vault.path())
        self._version: tuple[int, int] | None = None
        self._keys: dict[str, str] = {}
        self._problem = ""
        self._retry_at = math.inf
        self._pause = 0.0
        self._lock = asyncio.Lock()  # fair, so calls go on in the order in which they came

    async def mask(self) -> Mask:
        async with self._lock:
            version = self._current_version()
            if version != self._version or time.monotonic() >= self._retry_at:
                self._retry_at = math.inf
                reading = start_task(asyncio.to_thread(_read_keys))
                reading.add_done_callback(self._take)
                if (await asyncio.wait([reading], timeout=_KEYCHAIN_SECONDS))[1]:
                    self._note("The keychain does not answer.")
                self._version = version
            return self.latest

    def text(self, text: str) -> str:
        return self.latest.text(text)

    def _current_version(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self._file)
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns

    def _take(self, reading: "asyncio.Future[_Reading]") -> None:
        if reading.cancelled():
            return
        keys, problem = reading.result()
        self._keys = self._keys | keys if problem else keys
        self.latest = Mask(self._keys)
        self._retry_at = time.monotonic() + self._pause if problem else math.inf
        self._pause = min(2 * self._pause + 0.5, _MAX_PAUSE) if problem else 0
        self._note(problem)

    def _note(self, problem: str) -> None:
        if problem and not self._problem:
            self._warn(f"Some keys cannot be masked. {problem}")
        self._problem = problem


def _read_keys() -> _Reading:
    keys = {}
    problem = ""
    try:
        for name in vault.stores():
            try:
                keys[name] = vault.get(name)
            except vault.KeychainError as error:
                problem = str(error)
    except (CspError, OSError) as error:
        problem = str(error)
    return keys, problem
