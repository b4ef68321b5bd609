"""The timeline as one seat may see it: by the page, or as what some records change."""

import functools
from collections.abc import Callable, Iterable

from csp.gateway.room.messages import seals
from csp.gateway.room.room import Room
from csp.gateway.room.runs import run_views
from csp.gateway.room.views import paging
from csp.gateway.state.room_state import Seat
from csp.gateway.state.timeline_index import ConversationStart
from csp.protocol import remarks
from csp.protocol.model import PageRequest
from csp.protocol.records import Delivery, Message, Record, SealedMessage
from csp.protocol.text import one_line
from csp.protocol.timeline import (
    Conversation,
    DeliveryStates,
    TimelineItem,
    TimelinePage,
    TimelineUpdate,
)

_TITLE_CHARS = 80


def page(room: Room, reader: Seat, span: PageRequest) -> TimelinePage:
    records = map(room.record, room.state.timeline.within(span))
    shown = _items(room, reader, records)
    items, has_more = paging.take(shown, span, _chars_of)
    return TimelinePage(items=items, more=has_more, head=room.state.seq)


def update(room: Room, reader: Seat, records: list[Record]) -> TimelineUpdate:
    items = list(_items(room, reader, records))
    marked = {seq for record in records for seq in _marked_by(record) if seq < records[0].seq}
    marks = [
        DeliveryStates(
            seq=seq,
            deliveries={seat: mark.state for seat, mark in card.marks},
            reasons={seat: mark.reason for seat, mark in card.marks if mark.reason},
            causes={seat: mark.cause for seat, mark in card.marks if mark.reason},
        )
        for seq in sorted(marked)
        if (card := room.state.transcript.card(seq)) and not card.is_aside
    ]
    return TimelineUpdate(seq=records[-1].seq, items=items, marks=marks)


def conversations(room: Room) -> list[Conversation]:
    chapters = room.state.timeline.conversations
    ends: list[int | None] = [chapter.after for chapter in chapters[1:]]
    return [
        _conversation(chapter, room.record(chapter.opener), end)
        for chapter, end in zip(chapters, [*ends, None], strict=True)
        if chapter.opener
    ][::-1]


def _conversation(chapter: ConversationStart, opener: Record, end: int | None) -> Conversation:
    remark = remarks.of(opener)
    words = opener.content if isinstance(opener, Message) else remark.text if remark else ""
    return Conversation(
        title=one_line(words[: 20 * _TITLE_CHARS], _TITLE_CHARS),
        after=chapter.after,
        before=end,
        began=opener.timestamp,
        messages=chapter.messages,
    )


def _items(room: Room, reader: Seat, records: Iterable[Record]) -> Iterable[TimelineItem]:
    choices_in = functools.cache(functools.partial(run_views.ballot_choices, room))
    return filter(None, (_item(room, reader, record, choices_in) for record in records))


def _item(
    room: Room, reader: Seat, record: Record, choices_in: Callable[[int], dict[int, str]]
) -> TimelineItem | None:
    if not seals.may_see(reader, record):
        return None
    if isinstance(record, Message) and not record.is_aside:
        message = room.state.transcript.entry(record).view()
        turn = record.turn
        author = choices_in(turn.run).get(turn.task) if turn and turn.sealed else None
        return TimelineItem(
            seq=record.seq, timestamp=record.timestamp, message=message, voted_for=author
        )
    remark = remarks.of(record)
    return (
        TimelineItem(seq=record.seq, timestamp=record.timestamp, remark=remark) if remark else None
    )


def _chars_of(item: TimelineItem) -> int:
    return len(item.message.content if item.message else item.remark.detail if item.remark else "")


def _marked_by(record: Record) -> Iterable[int]:
    match record:
        case Message(answers=seqs) | Delivery(messages=seqs):
            return seqs
        case SealedMessage(message=message):
            return message.answers
    return ()
