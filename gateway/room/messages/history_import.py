"""Add what was said elsewhere to the history. It wakes nobody, and is nobody's context."""

import re

from csp.gateway.room.messages import routing
from csp.gateway.room.room import Room
from csp.protocol.messages import ImportedMessage
from csp.protocol.records import Message


def add(room: Room, messages: list[ImportedMessage]) -> int:
    """Return how many were new."""
    for earlier in messages:
        routing.check_content(earlier.content)
    before = room.state.seq
    for earlier in messages:
        sender = _as_a_name(earlier.sender)
        if not routing.has_posted(room, sender, earlier.key):
            message = Message(
                sender=sender,
                to=[_as_a_name(name) for name in earlier.to],
                to_all=not earlier.to,
                content=earlier.content,
                source="import",
                key=earlier.key,
            )
            room.emit(message, earlier.time)
    return room.state.seq - before


def _as_a_name(text: str) -> str:
    """Return a name that is safe to print wherever a seat's would be."""
    return re.sub(r"[^a-z0-9_-]+", "-", text.lower()).strip("-")[:40] or "unknown"
