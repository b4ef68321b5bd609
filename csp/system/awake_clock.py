"""A clock that stands still while the gateway does.

A laptop's sleep stops the monotonic clock by itself. A paused virtual machine or a stopped process
does not, and every turn would be overdue at once. So during a run the gateway looks at this clock
each second, and whatever it comes late by is not counted.
"""

import asyncio
import contextlib
import math
from collections.abc import Callable

_TICK_SECONDS = 1.0
_SLACK_SECONDS = 0.5  # this late is only a busy machine


class AwakeClock:
    def __init__(self, monotonic: Callable[[], float]) -> None:
        self._monotonic = monotonic
        self._skipped = 0.0
        self._latest = math.inf  # it cannot be later than this before the next look

    def __call__(self) -> float:
        time = self._monotonic() - self._skipped
        self._skipped += max(time - self._latest, 0)
        return min(time, self._latest)

    def pause_towards(self, due: float) -> float | None:
        """Return the seconds until the next look. With nothing due there is none."""
        now = self()
        pause = None if math.isinf(due) else min(max(due - now, 0.001), _TICK_SECONDS)
        self._latest = math.inf if pause is None else now + pause + _SLACK_SECONDS
        return pause


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    """Like `asyncio.wait_for`, but the time for which the gateway is frozen does not count."""
    clock = AwakeClock(asyncio.get_running_loop().time)
    due = clock() + seconds
    while not event.is_set():
        if clock() >= due:
            raise TimeoutError
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(event.wait(), clock.pause_towards(due))
