"""The one rule for when a call is made again, and the errors with which a client gives up."""

import time
from collections.abc import Mapping

from csp.protocol.errors import CspError, Unreachable
from csp.protocol.names import did_you_mean
from csp.storage.home import RoomHome

RESTART_SECONDS = 10.0  # how long a gateway may take to come back
PAUSE_SECONDS = 0.05  # between attempts


class RoomClosed(CspError):
    """The room has no gateway, and none is on its way."""

    def __init__(self, room: RoomHome) -> None:
        others = [] if room.project() else [other.name for other in RoomHome.every()]
        hint = did_you_mean(room.name, others)
        super().__init__(f"Room {room.name} is not open.{hint} `csp up` opens it.")


class CutOff(Unreachable):
    """The connection ended after the request was sent, so the call may have taken effect."""


class Retries:
    """Decides, for one call, whether a failed attempt is followed by another.

    A request that was never sent is always safe to send. One that was cut off is sent again only
    if the method table says that it may be repeated. Either way, attempts end after `seconds`.
    """

    def __init__(
        self,
        room: RoomHome,
        method: str,
        params: Mapping[str, object],
        seconds: float,
        is_long: bool = False,
    ) -> None:
        """A call that `is_long` may outlast many gateways, and has `seconds` after each."""
        self._room = room
        self._method = method
        self._params = params
        self._seconds = seconds
        self._is_long = is_long
        self._deadline: float | None = None

    def check(self, error: Unreachable) -> None:
        """Return if the call is to be made again, and otherwise raise what the caller is told."""
        if isinstance(error, CutOff):
            if not self._is_repeatable():
                raise error
            error = unreachable(self._room, error.__cause__ or "it hung up")
            if self._is_long:
                self._deadline = None
        # From the first failure, since a gateway that hung has kept the call waiting.
        self._deadline = self._deadline or time.monotonic() + self._seconds
        if time.monotonic() >= self._deadline:
            raise error

    def _is_repeatable(self) -> bool:
        from csp.protocol.methods import METHODS  # slow to load, and `csp send` seldom needs it

        return self._method in METHODS and METHODS[self._method].is_repeatable(self._params)


def unreachable(room: RoomHome, cause: object) -> Unreachable:
    return Unreachable(
        f"The gateway of room {room.name} does not answer ({cause}). Try `csp doctor`."
    )


def cut_off(room: RoomHome) -> CutOff:
    return CutOff(
        f"The gateway of room {room.name} disconnected during the call, which may have taken "
        "effect. Check the room before you try again."
    )


def token_refused(room: RoomHome) -> str:
    return f"Room {room.name} no longer accepts this token. Ask for a new invitation."
