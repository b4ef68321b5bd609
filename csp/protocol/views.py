"""What the gateway shows of its state."""

from typing import Literal

from pydantic import Field

from csp.protocol.model import Model
from csp.protocol.records import DeliveryState, Role, Source

SeatState = Literal["starting", "idle", "typing", "busy", "asking", "unknown", "paused", "offline"]


class MessageView(Model):
    seq: int
    timestamp: str
    sender: str = Field(validation_alias="from", serialization_alias="from")
    to: list[str]
    content: str
    source: Source
    answers: list[int]
    deliveries: dict[str, DeliveryState]
    reasons: dict[str, str]


class SeatView(Model):
    id: str
    role: Role
    profile: str
    state: SeatState
    detail: str = Field(description="The state in a few words, such as a dialog's question.")
    evidence: list[str] = Field(description="The signs that decided the state.")
    since: str
    pane: str | None
    pid: int | None = Field(description="The sidecar's process.")
    waiting: int
    held: str = Field(description="Why the first waiting message is held, if it is.")
    shared: bool
    literal: bool = Field(description="Takes only the human's direct messages.")


class ModeView(Model):
    name: str


class RoomView(Model):
    room: str
    url: str
    gateway_pid: int
    journal: str
    chat_pane: str | None
    mode: ModeView
    seats: list[SeatView] = Field(description="The seats that run a program.")
    guests: dict[str, Role] = Field(description="The seats that do not: the human, API tokens.")
    guarded: int = Field(description="How many messages the loop guard holds.")


class Mail(Model):
    """Tells a sidecar whether to claim a prompt."""

    version: int = Field(description="0 if nothing can be claimed; else it changes with the room.")
    forced: bool = Field(default=False, description="Deliver although the screen is unknown.")
    urgent: int | None = Field(description="The newest urgent message that waits.")


class Prompt(Model):
    """One or more messages, worded for a seat's CLI."""

    messages: list[int]
    text: str
    roster: list[str] = Field(description="Who the seat knows to be present once it has read this.")
