"""The little of the Bot API's types that the bot reads."""

from typing import Any

from pydantic import Field, ValidationError

from csp.protocol.model import Model
from csp.protocol.text import one_line


class User(Model):
    id: int
    first_name: str = ""
    username: str = ""

    @property
    def label(self) -> str:
        return one_line(self.first_name, 64) + (f" (@{self.username})" if self.username else "")


class TelegramChat(Model):
    id: int
    type: str


class Entity(Model):
    type: str
    offset: int
    length: int
    url: str = ""
    language: str = ""


class TelegramMessage(Model):
    message_id: int
    date: int
    chat: TelegramChat
    sender: User | None = Field(default=None, validation_alias="from")
    text: str = ""
    entities: list[Entity] = []
    reply_to_message: "TelegramMessage | None" = None
    forward_origin: dict[str, Any] | None = None


class CallbackQuery(Model):
    id: str
    sender: User = Field(validation_alias="from")
    message: TelegramMessage | None = None
    data: str = ""


class Update(Model):
    update_id: int
    message: TelegramMessage | None = None
    edited_message: TelegramMessage | None = None
    callback_query: CallbackQuery | None = None

    @classmethod
    def read(cls, raw: dict[str, Any]) -> "Update":
        """Parse an update. An unreadable one is returned empty, so that it blocks no others."""
        try:
            return cls.model_validate(raw)
        except ValidationError:
            return cls(update_id=raw["update_id"])

    @property
    def sender(self) -> User | None:
        """The user, but only in a private chat, since others would read along in a group."""
        tap = self.callback_query
        message = tap.message if tap else self.message or self.edited_message
        if message is None or message.chat.type != "private":
            return None
        user = tap.sender if tap else message.sender
        return user if user and user.id == message.chat.id else None
