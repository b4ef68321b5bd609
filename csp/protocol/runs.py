"""The words of a run, which its records and its views share."""

from typing import Literal

from pydantic import Field

from csp.protocol.goals import GoalInput
from csp.protocol.limits import MAX_PAGE
from csp.protocol.model import Input, Model

FREEFORM = "freeform"  # the mode of a room in which nothing runs

RunStatus = Literal["complete", "no_consensus", "rejected", "failed", "cancelled"]
Pace = Literal["idle", "working", "waiting"]


class SeatAnswer(Model):
    seat: str
    content: str


class Tally(Model):
    votes: dict[str, int] = Field(description="By the proposal's author, most first.")
    choices: dict[str, str | None] = Field(description="A voter -> the author it chose, if any.")
    quorum: int
    winner: str | None

    def voters_for(self, author: str | None) -> list[str]:
        return [voter for voter, choice in self.choices.items() if choice == author]

    @property
    def verdict(self) -> str:
        cast = sum(self.votes.values())
        if self.winner:
            return f"{self.winner} wins"
        return "a tie" if cast >= self.quorum else f"no quorum: {cast} of {self.quorum} votes"


class RunSetup(Model):
    """All that decides how a run plays, so that a restart can play it again."""

    mode: str
    sources: dict[str, str]  # the text of that mode, and of each one it calls
    topic: str
    context: str
    params: dict[str, bool | int | str]
    cast: dict[str, list[str]]  # role -> seats
    seed: str
    goal: GoalInput | None = None


class TurnRef(Model):
    """Marks a prompt, and the answer to it."""

    run: int
    task: int
    step: str
    round: int
    sealed: bool
    after_rounds: bool = Field(
        default=False, description="Its step follows a loop, and `round` is that loop's last."
    )

    @property
    def label(self) -> str:
        is_in_a_later_round = self.round > 1 and not self.after_rounds
        return f"{self.step}, round {self.round}" if is_in_a_later_round else self.step


class RunSummary(Model):
    run: int
    mode: str
    topic: str = Field(description="Its start, as one line.")
    status: RunStatus | Literal["running"]
    began: str
    in_background: bool = Field(description="A trigger started it.")


class ListRuns(Input):
    limit: int = Field(default=20, ge=0, le=MAX_PAGE)


class RunList(Model):
    runs: list[RunSummary] = Field(description="Newest first, without those of goals.")
    more: bool


class TurnTimeouts(Input):
    """Seconds. docs/modes.md says how they count."""

    warn: float = Field(gt=0, le=86_400)
    timeout: float = Field(gt=0, le=86_400)
    cap: float = Field(gt=0, le=86_400)

    def with_timeout(self, seconds: float) -> "TurnTimeouts":
        return TurnTimeouts(warn=seconds * 0.75, timeout=seconds, cap=max(self.cap, seconds))
