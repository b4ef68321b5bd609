"""Messages with the fate of their deliveries: the part of the fold that faces also need."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import NamedTuple

from csp.protocol.records import Delivery, DeliveryState, Message, Record, Withheld
from csp.protocol.views import MessageView


class Mark(NamedTuple):
    state: DeliveryState
    reason: str = ""


@dataclass(slots=True)
class Entry:
    message: Message
    marks: dict[str, Mark]
    replies: list[int] = field(default_factory=list)

    def view(self) -> MessageView:
        return MessageView(
            seq=self.message.seq,
            timestamp=self.message.timestamp,
            sender=self.message.sender,
            to=self.message.to,
            content=self.message.content,
            source=self.message.source,
            answers=self.message.answers,
            turn=self.message.turn,
            late=self.message.late,
            deliveries={seat: mark.state for seat, mark in self.marks.items()},
            reasons={seat: mark.reason for seat, mark in self.marks.items() if mark.reason},
        )


class Transcript:
    """May start anywhere in a journal: records about earlier messages are passed over."""

    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}

    def apply(self, record: Record) -> None:
        if isinstance(record, Message):
            self.entries[record.seq] = Entry(record, dict.fromkeys(record.wakes, Mark("queued")))
            for asked in self._known(record.answers):
                asked.marks[record.sender] = Mark("answered")
                asked.replies.append(record.seq)
        elif isinstance(record, Withheld):
            for asked in self._known(record.message.answers):
                asked.marks[record.message.sender] = Mark("answered", "sealed until the reveal")
        elif isinstance(record, Delivery):
            for entry in self._known(record.messages):
                entry.marks[record.seat] = Mark(record.state, record.reason)

    def newest_first(self, after: int = 0) -> Iterator[Entry]:
        """Yield the conversation, which leaves out what the gateway told a single seat."""
        recent = takewhile(lambda entry: entry.message.seq > after, reversed(self.entries.values()))
        return (entry for entry in recent if not entry.message.is_aside)

    def latest(
        self, limit: int | None, after: int = 0, sender: str | None = None, to: str | None = None
    ) -> list[Entry]:
        """Return the last `limit` messages that match, oldest first."""
        matches = (
            entry
            for entry in self.newest_first(after)
            if sender in (None, entry.message.sender) and (to is None or to in entry.message.to)
        )
        return list(islice(matches, limit))[::-1]

    def _known(self, seqs: list[int]) -> list[Entry]:
        return [self.entries[seq] for seq in seqs if seq in self.entries]
