"""The bot's settings and its place in both streams: one private file in the room's folder.

`csp telegram` changes it while the bot runs, so the bot keeps no copy: an account that is
unpaired gets no further message.
"""

import contextlib
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from csp.config import hours
from csp.config.hours import Hours
from csp.protocol.errors import CspError
from csp.storage import files
from csp.storage.home import RoomHome
from csp.storage.stored_json import read_stored
from csp.telegram.api import TELEGRAM
from csp.telegram.pairing import PairingCode


class ApprovalCard(BaseModel):
    """A message whose buttons answer an approval."""

    approval: str
    since: str  # the approval's: after `csp repair`, its id can be another's
    summary: str
    message_id: int
    place: int  # the chat's `sent`, with it
    seq: int  # it is settled after this
    is_hushed: bool  # by the quiet hours


class TrackedMessage(BaseModel):
    """A message that was written in this chat, and whose deliveries have not all ended."""

    seq: int
    message_id: int
    told: list[str] = []  # the problems that the chat has been told of


class PairedChat(BaseModel):
    """What is stored of one paired user's chat."""

    name: str
    username: str = ""
    paired: str
    seq: int | None = None  # all is sent up to here
    partly: tuple[int, int] = (0, 0)  # an item's seq, and how many of its parts are sent
    address: list[str] = []
    cards: list[ApprovalCard] = []
    asked: tuple[int, int] = (0, 0)  # the human's last turn, and the message that told of it
    last_closed: float = 0  # when a card last lost its buttons
    sent: int = 0  # how many messages. Their ids do not tell, as all chats share them
    written: list[TrackedMessage] = []
    knows_of_the_guard: bool = False
    has_blocked: bool = False


class BotState(BaseModel):
    """All that the bot's file holds."""

    format: Literal["csp-telegram"] = "csp-telegram"
    version: Literal[1] = 1
    is_on: bool = False
    turned_on: float = 0  # what was written while it was off is refused
    api: str = TELEGRAM
    key: str = "TELEGRAM_BOT_TOKEN"
    bot: int | None = None
    username: str = ""
    quiet: Hours | None = None
    offer: PairingCode | None = None
    chats: dict[int, PairedChat] = {}  # by the user's id, which is also that of the private chat
    offset: int | None = None
    offset_stored: float = 0
    begun: int | None = None  # the update of a command that may have taken effect
    pid: int | None = None
    problem: str | None = None  # empty while it listens, and null until that is known

    def describe_quiet_hours(self) -> str:
        return f"Quiet hours: {self.quiet}." if self.quiet else "There are no quiet hours."


class Unpaired(CspError):
    """The user was unpaired while the bot was at work for them."""


class BotStore:
    """Reads and edits the bot's file."""

    def __init__(self, room: RoomHome) -> None:
        self.room = room
        self.path = room.bot_settings
        self.running_lock = room.path / "telegram.lock"

    def read(self) -> BotState:
        stored = read_stored(self.path, BotState, "Fix the file, or move it away and pair again.")
        return stored or BotState()

    @contextlib.contextmanager
    def edit(self) -> Iterator[BotState]:
        """Lock, read and then store the state. Never await inside: the lock blocks the loop."""
        with files.lock(self.room.path / "telegram-edit.lock"):
            state = self.read()
            before = state.model_copy(deep=True)
            yield state
            if state != before:
                files.write_private(self.path, state.model_dump_json(indent=2) + "\n")

    def set_quiet_hours(self, text: str) -> str:
        """Change them, unless the text is empty, and describe them."""
        with self.edit() as state:
            if text:
                state.quiet = parse_quiet_hours(text)
        return state.describe_quiet_hours()

    def chat(self, user: int) -> PairedChat:
        return _chat_in(self.read(), user)

    @contextlib.contextmanager
    def edit_chat(self, user: int) -> Iterator[PairedChat]:
        with self.edit() as state:
            yield _chat_in(state, user)


def _chat_in(state: BotState, user: int) -> PairedChat:
    if user not in state.chats:
        raise Unpaired(f"{user} is no longer paired.")
    return state.chats[user]


def parse_quiet_hours(text: str) -> Hours | None:
    if text.strip().lower() == "off":
        return None
    if not (found := hours.read(text)):
        raise CspError("Write quiet hours as 22:00-07:00, or 22-7 Europe/Berlin, or off.")
    if found.start == found.end:
        raise CspError("Quiet hours cannot end when they begin. For all day, mute the chat.")
    return found
