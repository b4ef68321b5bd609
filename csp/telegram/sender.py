"""Write into one chat, no faster than Telegram asks: a message a second, after a short burst."""

import asyncio
import time
from typing import Any

from csp.storage.logs import log
from csp.telegram import spans
from csp.telegram.api import BotApi, Rejected
from csp.telegram.spans import Part
from csp.telegram.store import BotStore

_BURST = 3
_BAD_REQUEST = 400


class Sender:
    """Sends, edits and deletes the messages of one chat."""

    def __init__(self, api: BotApi, store: BotStore, user: int) -> None:
        self._api = api
        self._store = store
        self._user = user
        self._idle_at = 0.0

    async def wait_for_rate_limit(self) -> None:
        await asyncio.sleep(self._idle_at - (_BURST - 1) - time.monotonic())

    def quiet_seconds(self) -> float:
        hours = self._store.read().quiet
        return hours.seconds_left(time.time()) if hours else 0

    async def send(
        self,
        part: Part,
        rings: bool = False,
        reply_to: int | None = None,
        keyboard: dict[str, Any] | None = None,
    ) -> int:
        """Return its id. One message that Telegram will never take must not hold up the rest."""
        reply = {"message_id": reply_to, "allow_sending_without_reply": True}
        how = {
            "disable_notification": not rings or bool(self.quiet_seconds()),
            "reply_parameters": reply if reply_to else None,
            "reply_markup": keyboard,
        }
        try:
            sent = await self._write("sendMessage", **_content(part), **how)
        except Rejected as error:
            if error.status != _BAD_REQUEST:
                raise
            log.warning("a message was refused", cause=str(error))
            sent = await self._send_simply(part, how)
        with self._store.edit_chat(self._user) as chat:
            chat.sent += 1
        return int(sent["message_id"])

    async def rewrite(self, message_id: int, part: Part) -> None:
        """Replace a message's text, which also removes its buttons."""
        try:
            await self._write("editMessageText", message_id=message_id, **_content(part))
        except Rejected as error:
            if error.status != _BAD_REQUEST:  # else it is deleted, or was changed already
                raise

    async def erase(self, message_id: int) -> None:
        await self._api.attempt("deleteMessage", chat_id=self._user, message_id=message_id)

    async def _send_simply(self, part: Part, how: dict[str, Any]) -> Any:
        try:
            return await self._write(
                "sendMessage", **_content([spans.block(spans.text_of(part))]), **how
            )
        except Rejected as error:
            if error.status != _BAD_REQUEST:
                raise
            notice = spans.Span(f"⚠ A message is left out here. {error}")
        return await self._write("sendMessage", **_content([notice]))

    async def _write(self, method: str, **params: Any) -> Any:
        self._store.chat(self._user)  # raises if they were unpaired a moment ago
        self._idle_at = max(self._idle_at, time.monotonic()) + 1
        return await self._api.call(method, chat_id=self._user, **params)


def _content(part: Part) -> dict[str, Any]:
    return {
        "text": spans.text_of(part).rstrip(),
        "entities": spans.entities_of(part),
        "link_preview_options": {"is_disabled": True},  # else Telegram would fetch an agent's URL
    }
