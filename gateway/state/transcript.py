"""Messages with the fate of their deliveries: the part of the fold that faces also need.

A room can have a long past, so for each message only a card stays in memory, and like cards are
one object. The words are read back from the journal when they are wanted.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

from csp.protocol.deliveries import TRANSITIONS, DeliveryCause, DeliveryState
from csp.protocol.messages import MessageView
from csp.protocol.records import Delivery, Message, Record, SealedMessage, Source

Recall = Callable[[int], Record]  # by seq

_SHARED_CARDS = 4096


class DeliveryStatus(NamedTuple):
    state: DeliveryState
    reason: str = ""
    cause: DeliveryCause | None = None


_ANSWERED = DeliveryStatus(TRANSITIONS["reply"].target, cause="reply")
_SEALED = _ANSWERED._replace(reason="sealed until the reveal")


class MessageMetadata(NamedTuple):
    """Enough of a message to select it by."""

    sender: str
    to: tuple[str, ...]
    is_aside: bool
    source: Source
    run: int | None  # of the turn that it gives or answers
    marks: tuple[tuple[str, DeliveryStatus], ...]  # by seat

    def mark(self, seat: str) -> DeliveryStatus | None:
        return next((mark for name, mark in self.marks if name == seat), None)


@dataclass(frozen=True, slots=True)
class TranscriptEntry:
    message: Message
    marks: dict[str, DeliveryStatus]
    replies: tuple[int, ...] = ()

    def view(self) -> MessageView:
        return MessageView(
            seq=self.message.seq,
            timestamp=self.message.timestamp,
            sender=self.message.sender,
            to=self.message.to,
            to_all=self.message.to_all,
            content=self.message.content,
            source=self.message.source,
            is_markdown=self.message.is_markdown,
            answers=self.message.answers,
            turn=self.message.turn,
            late=self.message.late,
            urgent=self.message.urgent,
            deliveries={seat: mark.state for seat, mark in self.marks.items()},
            reasons={seat: mark.reason for seat, mark in self.marks.items() if mark.reason},
            causes={seat: mark.cause for seat, mark in self.marks.items() if mark.reason},
        )


class Transcript(Mapping[int, TranscriptEntry]):
    """May start anywhere in a journal: records about earlier messages are passed over."""

    def __init__(self, recall: Recall | None = None) -> None:
        self._recall = recall
        self._cards: list[MessageMetadata | None] = []  # by seq
        self._replies: dict[int, tuple[int, ...]] = {}
        self._at_hand: dict[int, Message] = {}

    def __getitem__(self, seq: int) -> TranscriptEntry:
        if seq not in self:
            raise KeyError(seq)
        return self.entry(self.message(seq))

    def __contains__(self, seq: object) -> bool:
        return isinstance(seq, int) and self.card(seq) is not None

    def __iter__(self) -> Iterator[int]:
        return (seq for seq, card in enumerate(self._cards) if card)

    def __len__(self) -> int:
        return len(self._cards) - self._cards.count(None)

    def entry(self, message: Message) -> TranscriptEntry:
        card = self.card(message.seq)
        return TranscriptEntry(
            message, dict(card.marks if card else ()), self._replies.get(message.seq, ())
        )

    def card(self, seq: int) -> MessageMetadata | None:
        return self._cards[seq] if 0 <= seq < len(self._cards) else None

    def message(self, seq: int) -> Message:
        found = self._at_hand.get(seq) or (self._recall and self._recall(seq))
        if not isinstance(found, Message):
            raise KeyError(seq)
        return found

    def apply(self, record: Record) -> None:
        if record.kind == "message":
            self._add(record)
        elif record.kind == "delivery":
            self._mark_delivery(record)
        elif record.kind == "withheld":
            self._mark_withheld(record)

    def shed(self, stored: int) -> None:
        """Let go of the messages up to this seq, which can now be recalled."""
        for seq in list(takewhile(lambda seq: seq <= stored, self._at_hand)):
            del self._at_hand[seq]

    def conversation(
        self, after: int = 0, before: int | None = None, oldest_first: bool = False
    ) -> Iterator[tuple[int, MessageMetadata]]:
        """Yield all but what the gateway told a single seat, by default the newest first."""
        end = len(self._cards) if before is None else min(before, len(self._cards))
        span = range(after + 1, end)
        for seq in span if oldest_first else reversed(span):
            if (card := self._cards[seq]) and not card.is_aside:
                yield seq, card

    def latest(
        self, limit: int | None, after: int = 0, sender: str | None = None, to: str | None = None
    ) -> list[int]:
        """Return the seqs of the last `limit` messages that match, oldest first."""
        return list(islice(matching(self.conversation(after), sender, to), limit))[::-1]

    def _add(self, message: Message) -> None:
        self._cards += [None] * (message.seq + 1 - len(self._cards))
        self._cards[message.seq] = _new_card(
            message.sender,
            tuple(message.to),
            message.is_aside,
            message.source,
            message.turn.run if message.turn else None,
            tuple(message.wakes),
        )
        self._at_hand[message.seq] = message
        for asked in message.answers:
            if self._mark(asked, message.sender, _ANSWERED):
                self._replies[asked] = (*self._replies.get(asked, ()), message.seq)

    def _mark_delivery(self, delivery: Delivery) -> None:
        status = DeliveryStatus(delivery.state, delivery.reason, delivery.cause)
        for seq in delivery.messages:
            if self._mark(seq, delivery.seat, status) and delivery.reply:
                self._replies[seq] = (*self._replies.get(seq, ()), delivery.reply)

    def _mark_withheld(self, withheld: SealedMessage) -> None:
        for seq in withheld.message.answers:
            self._mark(seq, withheld.message.sender, _SEALED)

    def _mark(self, seq: int, seat: str, status: DeliveryStatus) -> bool:
        if card := self.card(seq):
            self._cards[seq] = _marked(card, seat, status)
        return card is not None


def matching(
    cards: Iterator[tuple[int, MessageMetadata]], sender: str | None, to: str | None
) -> Iterator[int]:
    return (seq for seq, card in cards if sender in (None, card.sender) and to in (None, *card.to))


@functools.lru_cache(_SHARED_CARDS)
def _new_card(
    sender: str,
    to: tuple[str, ...],
    is_aside: bool,
    source: Source,
    run: int | None,
    wakes: tuple[str, ...],
) -> MessageMetadata:
    marks = tuple((seat, DeliveryStatus("queued")) for seat in wakes)
    return MessageMetadata(sender, to, is_aside, source, run, marks)


@functools.lru_cache(_SHARED_CARDS)
def _marked(card: MessageMetadata, seat: str, status: DeliveryStatus) -> MessageMetadata:
    pairs = {pair[0]: pair for pair in card.marks} | {seat: _pair(seat, status)}
    return card._replace(marks=tuple(pairs.values()))


@functools.lru_cache(_SHARED_CARDS)
def _pair(seat: str, status: DeliveryStatus) -> tuple[str, DeliveryStatus]:
    return seat, status
