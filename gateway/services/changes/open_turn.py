"""What is known of a turn that has not ended. No I/O."""

from dataclasses import dataclass, field
from pathlib import Path

from csp.checkpoints.checkpoint import Checkpoint
from csp.gateway.services.changes.authorship import Authorship


@dataclass(eq=False)
class OpenTurn:
    seat: str
    authorship: Authorship
    folder: Path | None = None  # in which the seat works. None if that is on another machine
    start: Checkpoint | None = None
    latest: Checkpoint | None = None  # of its repository, taken for any turn
    neighbours: set[str] = field(default_factory=set)  # the seats that worked there since `latest`
    problem: str = ""  # why its changes cannot be known
    messages: list[int] = field(default_factory=list)
    is_ending: bool = False

    def works_in(self, root: Path) -> bool:
        """Without a checkpoint its repository is not known, so any above its folder counts."""
        if self.start:
            return self.start.root == root
        return self.folder is not None and self.folder.is_relative_to(root)

    def note_neighbour(self, other: "OpenTurn") -> None:
        if self.start and other is not self and other.works_in(self.start.root):
            self.neighbours.add(other.seat)
