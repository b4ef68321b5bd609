"""A token bucket: so many at once, and then so many a minute."""

import math


class TokenBucket:
    def __init__(self, per_minute: int) -> None:
        self._size, self._per_second = per_minute, per_minute / 60
        self._level, self._time = float(per_minute), -math.inf

    def take(self, time: float) -> int:
        """Return 0, or else the whole seconds until there is one to take."""
        self._level = min(self._size, self._level + (time - self._time) * self._per_second)
        self._time = time
        if self._level < 1:
            return math.ceil((1 - self._level) / self._per_second)
        self._level -= 1
        return 0
