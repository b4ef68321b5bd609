"""What a review asks the gateway to do."""

from dataclasses import dataclass

from csp.modes.engine.actions import Operation
from csp.parsing.changes import ChangeQuery


@dataclass(frozen=True)
class ReadChanges(ChangeQuery, Operation):
    """Read the changes from git. The outcome is a `Snapshot`, as JSON."""

    def as_shown(self) -> str:
        return "git diff" if self.is_a_guess else f"git diff {self.commits}"
