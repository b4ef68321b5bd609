"""Where the journal has a decision or a result, for the daily log."""

from bisect import bisect_right
from dataclasses import dataclass, field

from csp.protocol.approvals import PlanSource
from csp.protocol.records import ApprovalRequested, ApprovalSettled, Record, RunEnded


@dataclass
class DailyLogIndex:
    _places: list[tuple[int, int]] = field(default_factory=list)  # its seq, and any question's
    _gates: dict[str, int] = field(default_factory=dict)

    @property
    def last(self) -> int:
        return self._places[-1][0] if self._places else 0

    def after(self, seq: int) -> list[tuple[int, int]]:
        return self._places[bisect_right(self._places, seq, key=lambda place: place[0]) :]

    def add(self, seq: int, question: int = 0) -> None:
        self._places.append((seq, question))

    def apply(self, record: Record) -> None:
        """Index a result or a decision. Dialogs are left out: their turn may be private."""
        match record:
            case RunEnded(status="complete" | "no_consensus" | "rejected", quiet=False):
                self.add(record.seq)
            case ApprovalRequested(source=PlanSource()):
                self._gates[record.id] = record.seq
            case ApprovalSettled() if (asked := self._gates.pop(record.id, 0)) and record.by:
                self.add(record.seq, asked)
