"""Approval cards: the messages whose buttons answer an approval.

A tap is looked up by its message, so a button that is on no card of this room answers nothing.
"""

import time
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from csp.protocol import methods
from csp.protocol.approvals import Approval, DecideApproval
from csp.protocol.errors import CspError
from csp.protocol.model import Nothing
from csp.protocol.text import one_line
from csp.telegram import render
from csp.telegram.room_client import RoomClient
from csp.telegram.sender import Sender
from csp.telegram.store import ApprovalCard, BotStore

_BURIED_UNDER = 8  # messages
_MAX_OPTIONS = 12
_LABELS = {"allow": "Approve", "deny": "Deny"}


class ApprovalCards:
    """Keeps one chat's cards in step with the approvals, with at most one change a call."""

    def __init__(self, client: RoomClient, store: BotStore, sender: Sender, user: int) -> None:
        self._client = client
        self._store = store
        self._sender = sender
        self._user = user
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
        """Move a card to the chat's end, if it is far up, or was silent and may now ring."""
        chat = self._store.chat(self._user)
        for card in chat.cards:
            may_ring = card.is_hushed and not self._sender.quiet_seconds()
            # With many cards, they would bury each other for ever.
            is_buried = chat.sent - card.place >= _BURIED_UNDER + len(chat.cards) - 1
            approval = self._waiting.get((card.approval, card.since))
            if approval and (may_ring or is_buried):
                await self._post(approval, rings=card.is_hushed, instead_of=card)
                await self._sender.erase(card.message_id)
                return True
        return False

    async def _post(
        self, approval: Approval, rings: bool, instead_of: ApprovalCard | None = None
    ) -> None:
        is_hushed = rings and bool(self._sender.quiet_seconds())
        message_id = await self._sender.send(
            render.card(approval), rings, keyboard=_keyboard(approval)
        )
        with self._store.edit_chat(self._user) as chat:
            card = ApprovalCard(
                approval=approval.id,
                since=approval.since,
                summary=approval.summary,
                message_id=message_id,
                place=chat.sent,
                seq=self._head,
                is_hushed=is_hushed,
            )
            chat.cards = [*(other for other in chat.cards if other != instead_of), card]

    async def _outcome(self, card: ApprovalCard) -> str | None:
        """Return how it was settled, or None while the seat may still refuse the answer."""
        if card.seq > self._head:
            return f"{card.approval} has gone"
        async for item in self._client.items(after=card.seq):
            if item.remark and item.remark.approval == card.approval:
                if item.remark.kind == "settled":
                    return item.remark.text
                if item.timestamp != card.since:  # else it came just after the head was read
                    return f"{card.approval} has gone"
        return None

    async def _close(self, card: ApprovalCard, outcome: str) -> None:
        await self._sender.rewrite(card.message_id, render.closed_card(card.summary, outcome))
        with self._store.edit_chat(self._user) as chat:
            chat.cards = [other for other in chat.cards if other != card]
            chat.last_closed = time.time()


class _Button(NamedTuple):
    label: str
    data: str
    means: DecideApproval


def _keyboard(approval: Approval) -> dict[str, Any]:
    rows = [[{"text": b.label, "callback_data": b.data} for b in row] for row in _rows(approval)]
    return {"inline_keyboard": [row for row in rows if row]}


def decision_for(approval: Approval, data: str) -> DecideApproval:
    for button in chain(*_rows(approval)):
        if button.data == data:
            return button.means
    raise CspError(f"{approval.id} has no such button.")


def _rows(approval: Approval) -> Iterator[list[_Button]]:
    name = approval.id
    verdicts = approval.verdicts
    if "answer" in verdicts:
        for number, option in enumerate(approval.options[:_MAX_OPTIONS], 1):
            chosen = DecideApproval(id=name, verdict="answer", text=option[:10_000])
            yield [_Button(one_line(option, 50) or "…", f"option {number}", chosen)]
    yield [
        _Button(_LABELS[v], v, DecideApproval(id=name, verdict=v)) for v in verdicts if v in _LABELS
    ]
    if "allow" in verdicts and approval.tool:
        always = DecideApproval(id=name, verdict="allow", reach="same")
        yield [_Button("Always approve exactly this", "always", always)]
