"""What the journal says about usage: running totals, and the seq of each entry."""

from array import array
from dataclasses import dataclass, field

from csp.protocol.records import BudgetSet, Cleared, Record, RunStarted, UsageRecorded
from csp.protocol.usage import Budget, Scope, UsageTotals


@dataclass
class UsageIndex:
    entries: "array[int]" = field(default_factory=lambda: array("Q"))  # their seqs
    spent: dict[Scope, UsageTotals] = field(
        default_factory=lambda: {"room": UsageTotals(), "run": UsageTotals()}
    )
    budgets: dict[Scope, Budget] = field(default_factory=dict)  # in place of the settings'
    run: int | None = None  # the last run in the foreground
    runs: dict[int, UsageTotals] = field(default_factory=dict)  # those in the background
    models: dict[str, str] = field(default_factory=dict)  # each seat's last
    keys: dict[str, str] = field(default_factory=dict)  # a sidecar repeats only its last call

    def apply(self, record: Record) -> None:
        match record:
            case UsageRecorded():
                self.entries.append(record.seq)
                self.keys[record.seat] = record.key
                if record.model:
                    self.models[record.seat] = record.model
                self.spent["room"] += record.spending
                if record.run and record.run == self.run:
                    self.spent["run"] += record.spending
                if record.run in self.runs:
                    self.runs[record.run] += record.spending
            case BudgetSet(scope=scope):
                if record.budget:
                    self.budgets[scope] = record.budget
                if record.reset:
                    self.spent[scope] = UsageTotals()
            case RunStarted() if record.is_in_the_background:
                self.runs[record.seq] = UsageTotals()
            case RunStarted():
                self.run = record.seq
                self.spent["run"] = UsageTotals()
            case Cleared():
                self.spent["room"] = UsageTotals()
                self.budgets = {}
