"""The room as a client shows it: messages and notices in one order, and the conversations."""

from pydantic import Field

from csp.protocol.approvals import ApprovalRequest
from csp.protocol.deliveries import DeliveryCause, DeliveryState
from csp.protocol.messages import MessageView
from csp.protocol.model import Model
from csp.protocol.runs import Tally


class TimelineNotice(Model):
    """What a record that is no part of the conversation has to say to the human."""

    kind: str = Field(description="The record's, or `told`, or `your_turn`.")
    text: str = Field(description="Plain, and enough by itself.")
    is_warning: bool = False
    detail: str = Field(default="", description="A request in full; a turn's question in Markdown.")
    run: int | None = None
    approval: str | None = None
    goal: str | None = None
    tally: Tally | None = None
    seat: str | None = Field(default=None, description="Who has joined, or asks for an approval.")
    mode: str | None = Field(default=None, description="Of a run that starts.")
    headline: str = Field(default="", description="What follows `mode`, or `approval` and `seat`.")
    request: ApprovalRequest | None = Field(default=None, description="Of a new approval.")
    votes: dict[str, int] = Field(default={}, description="Of a run that ends.")
    alerts: bool = Field(default=False, description="Unattended work has stopped, or reports.")


class TimelineItem(Model):
    """Has a message or a remark."""

    seq: int
    timestamp: str
    message: MessageView | None = None
    remark: TimelineNotice | None = None
    voted_for: str | None = Field(default=None, description="Of a ballot: the proposal's author.")


class DeliveryStates(Model):
    seq: int = Field(description="The message's.")
    deliveries: dict[str, DeliveryState]
    reasons: dict[str, str]
    causes: dict[str, DeliveryCause | None] = Field(default={}, description="One for each reason.")
    step: str | None = Field(default=None, description="If the message gives or answers a turn.")


class TimelinePage(Model):
    items: list[TimelineItem] = Field(description="Oldest first.")
    more: bool = Field(description="The span has more, beyond this page.")
    head: int = Field(description="The journal's last `seq` when this was read.")


class TimelineUpdate(Model):
    seq: int = Field(description="All is told up to here. After a break, follow from it.")
    items: list[TimelineItem] = Field(description="Each comes once.")
    marks: list[DeliveryStates] = Field(description="Of earlier messages, as they now are.")
    turns: list[DeliveryStates] = Field(default=[], description="New turns of agents, each once.")


class Conversation(Model):
    """From one `room.clear` to the next."""

    title: str
    after: int
    before: int | None = Field(description="Null for the present one.")
    began: str
    messages: int


class Conversations(Model):
    conversations: list[Conversation] = Field(description="Newest first.")
