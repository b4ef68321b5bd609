"""The status of a room, and the params and results of `room.*` and `journal.*`."""

from pydantic import Field

from csp.protocol.goals import GoalSummary
from csp.protocol.model import Input, Model, Seq, Short
from csp.protocol.runs import ModeView
from csp.protocol.seats import Role, SeatView
from csp.protocol.usage import BudgetStatus


class RoomView(Model):
    """The status of a room."""

    room: str
    url: str
    gateway_pid: int
    journal: str
    shortage: str = Field(default="", description="Why nothing can be stored, such as a full disk.")
    chat_pane: str | None
    mode: ModeView
    seats: list[SeatView] = Field(description="The seats that run a program.")
    guests: dict[str, Role] = Field(description="Seats with no program: the human and API tokens.")
    guarded: int = Field(description="How many messages the loop guard holds.")
    approvals: list[str] = Field(description="The ids of the requests that need approval.")
    usage: BudgetStatus
    goals: list[GoalSummary] = Field(default=[], description="The goals that have not ended.")

    def others_than(self, me: str) -> list[str]:
        """Return the seats that an owner can write to: the programs, and any other owner."""
        owners = (name for name, role in self.guests.items() if role == "owner" and name != me)
        return [*(seat.id for seat in self.seats), *owners]


class Watch(Input):
    chat_pane: Short | None = Field(default=None, description="Only the chat pane sets this.")


class Released(Model):
    released: int


class After(Input):
    after: Seq = 0


class JournalPosition(Model):
    seq: int


class OpenRoom(Model):
    name: str
    url: str


class OpenRooms(Model):
    rooms: list[OpenRoom]
