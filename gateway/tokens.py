"""One secret per seat, each in a file that only the user can read."""

import hashlib
import secrets
from collections.abc import Iterable
from pathlib import Path

from csp import files


class Tokens:
    def __init__(self, folder: Path, seats: Iterable[str]) -> None:
        self._folder = folder
        self._seats: dict[bytes, str] = {}  # by digest, so a look-up's timing says nothing
        for seat in seats:
            self.of(seat)

    def of(self, seat: str) -> str:
        """Return the seat's token, making one if it has none."""
        token = files.read_if_present(self._folder / seat)
        if not token:
            token = "csp_" + secrets.token_urlsafe(32)
            files.write_private(self._folder / seat, token)
        self._seats[_digest(token)] = seat
        return token

    def revoke(self, seat: str) -> None:
        (self._folder / seat).unlink(missing_ok=True)
        self._seats = {digest: name for digest, name in self._seats.items() if name != seat}

    def seat_of(self, token: str) -> str | None:
        return self._seats.get(_digest(token))


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
