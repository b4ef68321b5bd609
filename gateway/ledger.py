"""What the journal says about spending: running totals, and where to find each entry."""

from array import array
from dataclasses import dataclass, field

from csp.protocol.records import Budgeted, Cleared, Record, RunStarted, Used
from csp.protocol.usage import Budget, Scope, Spending


@dataclass
class Ledger:
    entries: "array[int]" = field(default_factory=lambda: array("Q"))  # their seqs
    spent: dict[Scope, Spending] = field(
        default_factory=lambda: {"room": Spending(), "run": Spending()}
    )
    budgets: dict[Scope, Budget] = field(default_factory=dict)  # in place of the settings'
    run: int | None = None  # the last that had the floor
    runs: dict[int, Spending] = field(default_factory=dict)  # those in the background
    models: dict[str, str] = field(default_factory=dict)  # each seat's last
    keys: dict[str, str] = field(default_factory=dict)  # a sidecar repeats only its last call

    def apply(self, record: Record) -> None:
        match record:
            case Used():
                self.entries.append(record.seq)
                self.keys[record.seat] = record.key
                if record.model:
                    self.models[record.seat] = record.model
                self.spent["room"] += record.spending
                if record.run and record.run == self.run:
                    self.spent["run"] += record.spending
                if record.run in self.runs:
                    self.runs[record.run] += record.spending
            case Budgeted(scope=scope):
                if record.budget:
                    self.budgets[scope] = record.budget
                if record.reset:
                    self.spent[scope] = Spending()
            case RunStarted() if record.is_in_the_background:
                self.runs[record.seq] = Spending()
            case RunStarted():
                self.run, self.spent["run"] = record.seq, Spending()
            case Cleared():
                self.spent["room"], self.budgets = Spending(), {}
