"""What a CLI tells or asks its user in the middle of a turn, without waiting for an answer."""

from csp.gateway.room.messages import routing
from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.protocol.names import HUMAN
from csp.protocol.records import Message
from csp.protocol.sidecar import EndTurn


def post(room: Room, seat: Seat, note: EndTurn) -> None:
    """It is for the human, as if sent by the room's tool: it settles nothing, and wakes nobody."""
    is_private = note.private and not seat.shared
    if note.reply.strip() and not (is_private or routing.has_posted(room, seat.id, note.key)):
        message = Message(
            sender=seat.id, to=[HUMAN], content=note.reply, source="api", key=note.key
        )
        routing.post(room, message)
