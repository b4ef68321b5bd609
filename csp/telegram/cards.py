"""Keep one chat's cards in step with the approvals. Each method makes at most one change.

A tap is looked up by its message, so a button that is on no card of this room answers nothing.
"""

import time

from csp.protocol import methods
from csp.protocol.approvals import Approval
from csp.protocol.model import Nothing
from csp.telegram import buttons, render
from csp.telegram.room import RoomClient
from csp.telegram.sender import Sender
from csp.telegram.store import Card, Store

_BURIED_UNDER = 8  # messages


class Cards:
    def __init__(self, client: RoomClient, store: Store, pen: Sender, user: int) -> None:
        self._client, self._store, self._pen, self._user = client, store, pen, user
        self._waiting: dict[tuple[str, str], Approval] = {}
        self._head = 0

    async def update(self) -> bool:
        """Post one that is new, or close one that is settled. Return whether there was any."""
        self._head = await self._client.head()
        listed = await self._client.call(methods.LIST_APPROVALS, Nothing())
        self._waiting = {(approval.id, approval.since): approval for approval in listed.approvals}
        cards = {(card.approval, card.since): card for card in self._store.chat(self._user).cards}
        for key, approval in self._waiting.items():
            if key not in cards:
                await self._post(approval, rings=True)
                return True
        for key, card in cards.items():
            if key not in self._waiting and (outcome := await self._outcome(card)):
                await self._close(card, outcome)
                return True
        return False

    async def resurface(self) -> bool:
        """Move one to the end of the chat, if it is buried, or was hushed and may now ring."""
        chat = self._store.chat(self._user)
        for card in chat.cards:
            may_ring = card.is_hushed and not self._pen.quiet_seconds()
            # With many cards, they would bury each other for ever.
            is_buried = chat.sent - card.place >= _BURIED_UNDER + len(chat.cards) - 1
            approval = self._waiting.get((card.approval, card.since))
            if approval and (may_ring or is_buried):
                await self._post(approval, rings=card.is_hushed, instead_of=card)
                await self._pen.erase(card.message_id)
                return True
        return False

    async def _post(self, approval: Approval, rings: bool, instead_of: Card | None = None) -> None:
        is_hushed = rings and bool(self._pen.quiet_seconds())
        keyboard = buttons.keyboard(approval)
        message_id = await self._pen.send(render.card(approval), rings, keyboard=keyboard)
        with self._store.edit_chat(self._user) as chat:
            card = Card(
                approval=approval.id,
                since=approval.since,
                summary=approval.summary,
                message_id=message_id,
                place=chat.sent,
                seq=self._head,
                is_hushed=is_hushed,
            )
            chat.cards = [*(other for other in chat.cards if other != instead_of), card]

    async def _outcome(self, card: Card) -> str | None:
        """There is none while an answer is on its way to the seat, which may yet turn it down."""
        if card.seq > self._head:
            return f"{card.approval} has gone"
        async for item in self._client.items(after=card.seq):
            if item.remark and item.remark.approval == card.approval:
                if item.remark.kind == "settled":
                    return item.remark.text
                if item.timestamp != card.since:  # else it came just after the head was read
                    return f"{card.approval} has gone"
        return None

    async def _close(self, card: Card, outcome: str) -> None:
        await self._pen.rewrite(card.message_id, render.closed_card(card.summary, outcome))
        with self._store.edit_chat(self._user) as chat:
            chat.cards = [other for other in chat.cards if other != card]
            chat.last_closed = time.time()
