"""What the journal says about approvals and their rules."""

from dataclasses import dataclass, field

from csp.protocol import records
from csp.protocol.approvals import Approval, Rule

_REMEMBERED = 1000  # of the settled ones, so that a late answer can be told what happened


@dataclass
class ApprovalState:
    open: dict[str, Approval] = field(default_factory=dict)
    settled: dict[str, records.ApprovalSettled] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)
    approvals_made: int = 0  # no id is ever used twice, or an answer could meet another prompt
    rules_made: int = 0

    def apply(self, record: records.Record) -> None:
        match record:
            case records.ApprovalRequested(id=name, seat=seat, request=request):
                self.approvals_made = max(self.approvals_made + 1, _number(name))
                self.open[name] = Approval(
                    id=name,
                    seat=seat,
                    since=record.timestamp,
                    source=record.source,
                    **vars(request),
                )
            case records.ApprovalSettled(id=name):
                self.open.pop(name, None)
                self.settled[name] = record
                if len(self.settled) > _REMEMBERED:
                    del self.settled[next(iter(self.settled))]
            case records.RuleAdded(rule=rule):
                self.rules_made = max(self.rules_made + 1, _number(rule.id))
                self.rules[rule.id] = rule
            case records.RuleRemoved(id=name):
                self.rules.pop(name, None)
            case records.SeatLeft(seat=seat):  # a later seat of that name must not get them
                self.rules = {name: r for name, r in self.rules.items() if r.seat != seat}
            case records.Cleared():
                self.rules.clear()


def _number(name: str) -> int:
    return int(name[1:]) if name[1:].isdecimal() else 0
