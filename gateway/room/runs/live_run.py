"""What a run has only while the gateway runs. All of it can be made again from the journal."""

import math
from dataclasses import dataclass, field

from csp.modes.engine.actions import CommandAction
from csp.modes.engine.execution import Execution
from csp.protocol.runs import Pace, TurnTimeouts
from csp.protocol.sidecar import Heartbeat

_RESTART_SECONDS = 10.0


@dataclass
class TurnClock:
    """Counts the seconds for which a turn has been idle, and working.

    Idle time runs towards the warning and the timeout. Work restarts that count, and runs towards
    the cap. While the seat waits for the human, no time counts.
    """

    timeouts: TurnTimeouts
    since: float
    pace: Pace = "idle"
    idle: float = 0
    worked: float = 0
    has_warned: bool = False
    deadline: float | None = None  # for people, by their clock

    def advance(self, time: float, pace: Pace) -> None:
        """Count the time so far at the old pace, and go on at this one."""
        self._count(time - self.since)
        self.since = time
        self.pace = pace
        if pace != "idle":
            self.extend()

    def catch_up(self, seconds: float) -> None:
        """Count the time across a restart, but leave enough for a reply that waited to come in.

        Far more than the turn had left was no restart, but a sleep or a change of the clock.
        """
        if 0 < seconds < self.seconds_left + _RESTART_SECONDS:
            grace = min(_RESTART_SECONDS, self.timeouts.timeout / 4)
            self._count(max(0, min(seconds, self.seconds_left - grace)))

    def set_deadline(self, now: float) -> None:
        """Update the deadline, but only by a second or more, since every change is shown."""
        deadline = now + self.seconds_left
        if math.isinf(deadline):
            self.deadline = None
        elif self.deadline is None or abs(deadline - self.deadline) >= 1:
            self.deadline = deadline

    def _count(self, seconds: float) -> None:
        self.idle += seconds if self.pace == "idle" else 0
        self.worked += seconds if self.pace == "working" else 0

    def extend(self) -> None:
        """Restart the idle count. It is added to the work, or a seat could hold a turn for ever."""
        self.worked += self.idle
        self.idle = 0
        self.has_warned = False

    @property
    def is_stalled(self) -> bool:
        return self.idle >= self.timeouts.warn

    @property
    def is_capped(self) -> bool:
        return self.worked >= self.timeouts.cap

    @property
    def seconds_left(self) -> float:
        if self.is_capped:
            return 0
        if self.pace == "working":
            return self.timeouts.cap - self.worked
        return self.timeouts.timeout - self.idle if self.pace == "idle" else math.inf

    @property
    def next_event(self) -> float:
        awaits_warning = self.pace == "idle" and not self.is_stalled
        to_warning = self.timeouts.warn - self.idle if awaits_warning else math.inf
        return self.since + min(to_warning, self.seconds_left)


@dataclass
class HeartbeatState:
    """The orchestrator's heartbeats."""

    due: float = math.inf
    sent: Heartbeat | None = None
    answered: int = 0  # the number of the last one that its sidecar answered
    alert: int | None = None  # the message that last woke its model
    misses: int = 0
    is_lost: bool = False


@dataclass
class LiveRun:
    """An open run's steps in progress, with the clocks of its turns."""

    id: int
    execution: Execution
    clocks: dict[int, TurnClock] = field(default_factory=dict)  # by the seq of the turn's prompt
    commands: dict[int, CommandAction] = field(default_factory=dict)  # by number
    heartbeats: HeartbeatState = field(default_factory=HeartbeatState)

    @property
    def next_event(self) -> float:
        return min([self.heartbeats.due, *(clock.next_event for clock in self.clocks.values())])


class StarterEnvironment:
    """The environment of the caller that started the foreground run. It may hold secrets."""

    variables: dict[str, str] | None = None
