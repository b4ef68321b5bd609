"""How long a turn may take.

idle      runs towards the warning and the timeout
working   starts that count anew, and runs towards the cap
waiting   on the human: no time counts
"""

import math
from dataclasses import dataclass

from csp.protocol.runs import Pace, TurnTimeouts

_RESTART_SECONDS = 10.0


@dataclass
class TurnClock:
    patience: TurnTimeouts
    since: float
    pace: Pace = "idle"
    idle: float = 0
    worked: float = 0
    has_warned: bool = False
    deadline: float | None = None  # for people, by their clock

    def advance(self, time: float, pace: Pace) -> None:
        """Count the time so far at the old pace, and go on at this one."""
        self._count(time - self.since)
        self.since, self.pace = time, pace
        if pace != "idle":
            self.extend()

    def catch_up(self, seconds: float) -> None:
        """Count the time across a restart, but leave enough for a reply that waited to come in.

        Far more than the turn had left was no restart, but a sleep or a change of the clock.
        """
        if 0 < seconds < self.seconds_left + _RESTART_SECONDS:
            reprieve = min(_RESTART_SECONDS, self.patience.timeout / 4)
            self._count(max(0, min(seconds, self.seconds_left - reprieve)))

    def set_deadline(self, now: float) -> None:
        """It moves only by a second or more, since every move is shown."""
        deadline = now + self.seconds_left
        if math.isinf(deadline):
            self.deadline = None
        elif self.deadline is None or abs(deadline - self.deadline) >= 1:
            self.deadline = deadline

    def _count(self, seconds: float) -> None:
        self.idle += seconds if self.pace == "idle" else 0
        self.worked += seconds if self.pace == "working" else 0

    def extend(self) -> None:
        """What was idle counts as work, or a seat that flickers could hold a turn for ever."""
        self.worked, self.idle, self.has_warned = self.worked + self.idle, 0, False

    @property
    def is_stalled(self) -> bool:
        return self.idle >= self.patience.warn

    @property
    def is_capped(self) -> bool:
        return self.worked >= self.patience.cap

    @property
    def seconds_left(self) -> float:
        if self.is_capped:
            return 0
        if self.pace == "working":
            return self.patience.cap - self.worked
        return self.patience.timeout - self.idle if self.pace == "idle" else math.inf

    @property
    def next_event(self) -> float:
        awaits_warning = self.pace == "idle" and not self.is_stalled
        to_warning = self.patience.warn - self.idle if awaits_warning else math.inf
        return self.since + min(to_warning, self.seconds_left)
