"""The one-time codes that are out. A restart forgets them, so none can be used twice."""

import hashlib
import secrets
from collections.abc import Callable
from typing import NamedTuple

from csp.protocol.access import CreateLink

_MOST = 100  # a further one pushes out the oldest


class LoginCode(NamedTuple):
    wanted: CreateLink
    seat: str
    expires: float


class LoginLinks:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._tickets: dict[bytes, LoginCode] = {}  # by digest, so a look-up's timing says nothing

    def issue(self, wanted: CreateLink, seat: str) -> tuple[str, LoginCode]:
        code = secrets.token_urlsafe(16)
        ticket = LoginCode(wanted, seat, self._clock() + wanted.seconds)
        self._tickets = dict([*self._tickets.items(), (_digest(code), ticket)][-_MOST:])
        return code, ticket

    def void(self, seat: str | None) -> None:
        """Those to one seat, or else all."""
        self._tickets = {key: t for key, t in self._tickets.items() if seat not in (None, t.seat)}

    def redeem(self, code: str) -> CreateLink | None:
        ticket = self._tickets.pop(_digest(code), None)
        return ticket.wanted if ticket and self._clock() < ticket.expires else None


def _digest(code: str) -> bytes:
    return hashlib.sha256(code.encode(errors="replace")).digest()
