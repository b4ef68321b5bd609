"""How long a turn may take.

idle      runs towards the warning and the timeout
working   starts that count anew, and runs towards the cap
waiting   on the human: no time counts
"""

import math
from dataclasses import dataclass

from csp.protocol.runs import Pace, Patience


@dataclass
class TurnClock:
    patience: Patience
    since: float
    pace: Pace = "idle"
    idle: float = 0
    worked: float = 0
    has_warned: bool = False
    deadline: str | None = None  # for people, as a timestamp

    def advance(self, time: float, pace: Pace) -> None:
        """Count the time so far at the old pace, and go on at this one."""
        passed, self.since = time - self.since, time
        self.idle += passed if self.pace == "idle" else 0
        self.worked += passed if self.pace == "working" else 0
        self.pace = pace
        if pace != "idle":
            self.extend()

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
