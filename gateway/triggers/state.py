"""What the journal says about triggers."""

from dataclasses import dataclass, field

from csp.gateway.state.room_state import Fold, RoomState
from csp.protocol.records import Record, TriggerFired

_DAY = 86_400


@dataclass
class TriggerState:
    """What one trigger has done so far."""

    mark: str = ""  # of the last event that it has dealt with
    last: TriggerFired | None = None  # that did more than arm it
    times: list[float] = field(default_factory=list)  # at which it fired, in the last day
    marks: set[str] = field(default_factory=set)  # each that has fired it
    waiting: dict[str, TriggerFired] = field(default_factory=dict)  # webhooks by mark, oldest first

    def knows(self, mark: str) -> bool:
        """Whether this webhook, or this turn, has come before."""
        return mark in self.marks or mark in self.waiting

    def fired_in_a_day(self, now: float) -> int:
        return sum(time > now - _DAY for time in self.times)


@dataclass
class TriggerHistory(Fold):
    """The state of each trigger, and the runs that triggers have started."""

    started: dict[int, str] = field(default_factory=dict)  # by run
    _of: dict[str, TriggerState] = field(default_factory=dict)

    def of(self, name: str) -> TriggerState:
        return self._of.get(name) or TriggerState()

    def apply(self, state: RoomState, record: Record) -> None:
        if not isinstance(record, TriggerFired):
            return
        stored = self._of.setdefault(record.trigger, TriggerState())
        stored.mark = record.mark or stored.mark
        stored.last = stored.last if record.outcome == "armed" else record
        if record.outcome == "waits":
            stored.waiting[record.mark] = record
        else:
            stored.waiting.pop(record.mark, None)
        if record.run:
            self.started[record.run] = record.trigger
            now = record.moment.timestamp()
            stored.times = [*(time for time in stored.times if time > now - _DAY), now]
            stored.marks.add(record.mark)
