"""The human's keys that wait for a delivery to end.

They are let go at the pace they were typed, less the long pauses. A CLI that got them in one burst
would take Enter for a line break, or a `!` for the first key in an empty box.
"""

from collections import deque
from typing import NamedTuple

from csp.seat.clock import NEVER, Now

_MAX_GAP_SECONDS = 0.05
_AFTER_ESCAPE_SECONDS = 0.6  # sooner, a CLI may read the two keys as one with Alt


class Read(NamedTuple):
    data: bytes
    keys: list[bytes]


class HeldKeys:
    def __init__(self) -> None:
        self._reads: deque[tuple[float, Read]] = deque()  # each with the pause before it
        self._added_at = self._released_at = NEVER

    def __bool__(self) -> bool:
        return bool(self._reads)

    def add(self, read: Read, time: float) -> None:
        follows_escape = self._reads and self._reads[-1][1].data.endswith(b"\x1b")
        longest = _AFTER_ESCAPE_SECONDS if follows_escape else _MAX_GAP_SECONDS
        self._reads.append((min(time - self._added_at, longest), read))
        self._added_at = time

    def take_due(self, now: Now) -> list[Read]:
        due = []
        while self._reads and now.is_past(self._released_at, self._reads[0][0]):
            due.append(self._reads.popleft()[1])
            self._released_at = now.time
        return due

    def take_all(self) -> list[Read]:
        reads = [read for _, read in self._reads]
        self._reads.clear()
        return reads
