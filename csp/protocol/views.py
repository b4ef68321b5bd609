"""What the gateway shows of its state."""

from typing import Literal

from pydantic import Field

from csp.protocol.goals import GoalSummary
from csp.protocol.model import Model
from csp.protocol.names import HUMAN
from csp.protocol.records import DeliveryState, Role, Source, Via
from csp.protocol.runs import Pace, RunStatus, SeatAnswer, TurnRef
from csp.protocol.terminals import Access, Order
from csp.protocol.usage import BudgetStatus

SeatState = Literal["starting", "idle", "typing", "busy", "asking", "unknown", "paused", "offline"]
AT_A_LIMIT = "waiting for its usage limit to reset"  # how the detail of such a seat begins
RETRYING = "retrying after a rate limit or an API error"  # the detail of a seat that is `busy` so
MAX_PARTIAL_CHARS = 12_000


class MessageView(Model):
    seq: int
    timestamp: str
    sender: str = Field(validation_alias="from", serialization_alias="from")
    to: list[str]
    to_all: bool
    content: str
    source: Source
    is_markdown: bool
    answers: list[int]
    turn: TurnRef | None = Field(description="The turn of a run that it answers.")
    late: bool
    urgent: bool
    deliveries: dict[str, DeliveryState]
    reasons: dict[str, str]


class SeatView(Model):
    id: str
    role: Role
    profile: str
    state: SeatState
    detail: str = Field(description="The state in a few words, such as a dialog's question.")
    paused: bool = Field(default=False, description="Its messages are held, whatever its state.")
    activity: SeatState = Field(
        default="unknown", description="The state that it would have if it were not paused."
    )
    evidence: list[str] = Field(description="The signs that decided the state.")
    delivery: str = Field(default="", description="How its messages go in, and why.")
    since: str
    pane: str | None
    pid: int | None = Field(description="The sidecar's process, if that is on this machine.")
    via: Via | None = Field(default=None, description="How it came in from another machine.")
    goal: str | None = Field(default=None, description="The one that it is a worker of.")
    waiting: int
    held: str = Field(description="Why the first waiting message is held, if it is.")
    shared: bool
    literal: bool = Field(description="Takes only the human's direct messages.")
    grants: dict[str, Access] = Field(description="The agents that may see it, or type into it.")


class TurnHolder(Model):
    seat: str
    turn: int = Field(description="The turn's id.")
    pace: Pace = Field(description="`waiting` is on the human.")
    deadline: str | None = Field(description="When it is passed over, if nothing changes.")


class ModeView(Model):
    name: str
    run: int | None = None
    topic: str = ""
    step: str = ""
    round: int = 0
    rounds: int | None = None
    after_rounds: bool = Field(default=False, description="The step follows the last round.")
    sealed: bool = False
    holders: list[TurnHolder] = []

    @property
    def humans_turn(self) -> int:
        """Its id, or 0. Any owner can answer it."""
        return next((holder.turn for holder in self.holders if holder.seat == HUMAN), 0)

    @property
    def position(self) -> str:
        rounds = f"round {self.round}" + (f" of {self.rounds}" if self.rounds else "")
        is_in_a_round = (self.rounds or self.round > 1) and not self.after_rounds
        parts = [self.name, self.step, rounds if is_in_a_round else ""]
        return " · ".join(filter(None, [*parts, "sealed" if self.sealed else ""]))


class ModeSummary(Model):
    name: str
    origin: str
    description: str
    options: list[str]
    hints: dict[str, str] = Field(default={}, description="For each option, a word of help.")
    is_for_goals: bool = False


class TurnView(Model):
    seat: str
    step: str
    round: int
    content: str
    label: str = Field(default="", description="The step, with its round if it has several.")
    voted_for: str | None = Field(default=None, description="Of a ballot: the proposal's author.")


class PassedOver(Model):
    seat: str
    step: str
    reason: str


class RunView(Model):
    run: int
    mode: str
    topic: str
    status: RunStatus | Literal["running"] = "running"
    reason: str = ""
    result: str = Field(default="", description="Markdown.")
    winner: SeatAnswer | None = None
    tally: dict[str, int] = Field(default={}, description="Votes, for each author who got any.")
    turns: list[TurnView] = Field(description="The answers so far, but for those still sealed.")
    passed_over: list[PassedOver]
    head: int = Field(description="The journal's last `seq` when this was read.")


class Heartbeat(Model):
    number: int
    mode: ModeView
    elapsed: int = Field(description="Seconds since the run began.")
    recent: list[SeatAnswer]


class RoomView(Model):
    room: str
    url: str
    gateway_pid: int
    journal: str
    shortage: str = Field(default="", description="Why nothing can be stored, as on a full disk.")
    chat_pane: str | None
    mode: ModeView
    seats: list[SeatView] = Field(description="The seats that run a program.")
    guests: dict[str, Role] = Field(description="The seats that do not: the human, API tokens.")
    guarded: int = Field(description="How many messages the loop guard holds.")
    approvals: list[str] = Field(description="The ids of those that wait for the human.")
    usage: BudgetStatus
    goals: list[GoalSummary] = Field(default=[], description="Those that have not ended.")

    def others_than(self, me: str) -> list[str]:
        """Return whom an owner can write to: the programs, and any other owner."""
        owners = (name for name, role in self.guests.items() if role == "owner" and name != me)
        return [*(seat.id for seat in self.seats), *owners]


class Partials(Model):
    replies: dict[str, str] = Field(description="By seat: the start of one that is being written.")


class TokenView(Model):
    id: str
    seat: str
    role: Role
    scopes: list[str] | None = Field(description="Null: all that the role may do.")
    created: str
    expires: str | None
    device: str = Field(description="What its browser said that it runs on, if it is of one.")
    connections: int


class Mail(Model):
    """Tells a sidecar whether to claim a prompt."""

    version: int = Field(description="0 if nothing can be claimed; else it changes with the room.")
    forced: bool = Field(default=False, description="Deliver although the screen is unknown.")
    urgent: int | None = Field(description="The newest urgent message that waits.")
    heartbeat: Heartbeat | None = Field(default=None, description="The orchestrator's newest.")
    orders: list[Order] = []
    lent: int = Field(default=0, description="The seq of the newest grant of its terminal.")


class Prompt(Model):
    """One or more messages, worded for a seat's CLI."""

    messages: list[int]
    text: str
    roster: list[str] = Field(description="Who the seat knows to be present once it has read this.")
    briefing: str | None = Field(default=None, description="As of now, for a CLI that rereads it.")
    amendments: str = Field(default="", description="All changes to the briefing of its launch.")
