"""Time for the pure parts, which never sleep or poll."""

import math

NEVER = -math.inf


class Now:
    """A moment that remembers the earliest later one it was asked about: when to look again."""

    def __init__(self, time: float) -> None:
        self.time = time
        self.next_deadline = math.inf

    def is_past(self, since: float, seconds: float) -> bool:
        deadline = since + seconds
        if deadline > self.time:
            self.next_deadline = min(self.next_deadline, deadline)
        return deadline <= self.time

    def look_again(self, seconds: float = 0) -> None:
        """Ask for another step. One at once lets a machine's new phase name its deadlines."""
        self.next_deadline = min(self.next_deadline, self.time + seconds)
