"""The one-time codes of sign-in links. A restart forgets them, so none can be used twice."""

import secrets
from collections.abc import Callable
from typing import NamedTuple

from csp.gateway.auth.tokens import digest_of
from csp.protocol.access import CreateLink

_MAX_CODES = 100  # a further one pushes out the oldest


class LoginCode(NamedTuple):
    wanted: CreateLink
    seat: str
    expires: float


class LoginLinks:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._logins: dict[str, LoginCode] = {}  # by digest, so a look-up's timing says nothing

    def issue(self, wanted: CreateLink, seat: str) -> tuple[str, LoginCode]:
        code = secrets.token_urlsafe(16)
        login = LoginCode(wanted, seat, self._clock() + wanted.seconds)
        self._logins = dict([*self._logins.items(), (digest_of(code), login)][-_MAX_CODES:])
        return code, login

    def void(self, seat: str | None) -> None:
        """Void the codes for one seat, or else all."""
        self._logins = {key: t for key, t in self._logins.items() if seat not in (None, t.seat)}

    def redeem(self, code: str) -> CreateLink | None:
        login = self._logins.pop(digest_of(code), None)
        return login.wanted if login and self._clock() < login.expires else None
