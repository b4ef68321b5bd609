"""What a run has only while the gateway runs. All of it can be made again from the journal."""

import math
from dataclasses import dataclass, field

from csp.gateway.room.runs.turn_clock import TurnClock
from csp.modes.engine.actions import CommandAction
from csp.modes.engine.execution import Execution
from csp.protocol.sidecar import Heartbeat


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
    """The environment of whoever started the foreground run. It may hold secrets."""

    variables: dict[str, str] | None = None
