"""Stop a flood of messages, and leave the human room to speak."""

import math

from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.protocol.errors import Limited
from csp.protocol.limits import MAX_WAITING, MAX_WAITING_FOR_OWNERS

_FULL_QUEUE_SECONDS = 10


class TokenBucket:
    """Allows so many at once, and then so many a minute."""

    def __init__(self, per_minute: int) -> None:
        self._size = per_minute
        self._per_second = per_minute / 60
        self._level = float(per_minute)
        self._time = -math.inf

    def take(self, time: float) -> int:
        """Return 0, or else the whole seconds until there is one to take."""
        self._level = min(self._size, self._level + (time - self._time) * self._per_second)
        self._time = time
        if self._level < 1:
            return math.ceil((1 - self._level) / self._per_second)
        self._level -= 1
        return 0


class _Buckets(dict[str, TokenBucket]):
    """How many more messages each sender may send."""


def without_full_queues(room: Room, sender: Seat, wakes: list[str]) -> list[str]:
    """Leave out seats whose queue is full, so that one of them cannot stop a message to all."""
    return [name for name in wakes if len(room.state.seats[name].waiting) < _queue_limit(sender)]


def check(room: Room, sender: Seat, wakes: list[str]) -> None:
    """Count one more message of this sender's, or refuse it."""
    most = _queue_limit(sender)
    for name in wakes:
        if len(room.state.seats[name].waiting) >= most:
            cause = f"{most:,} messages wait for {name} already, which is the limit."
            raise Limited(f"{cause} `csp explain {name}` says why.", _FULL_QUEUE_SECONDS)
    if sender.role == "owner":
        return
    rate = room.settings.rate_limit
    if wait := room.features[_Buckets].setdefault(sender.id, TokenBucket(rate)).take(room.uptime()):
        cause = f"{sender.id} is over its rate limit of {rate} messages a minute."
        raise Limited(f"{cause} Nothing was stored: try again in {wait} s.", wait)


def _queue_limit(sender: Seat) -> int:
    return MAX_WAITING_FOR_OWNERS if sender.role == "owner" else MAX_WAITING
