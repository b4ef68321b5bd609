"""Whom a message wakes, and the loop guard. Waking a seat costs tokens."""

from collections.abc import Iterable

from csp.gateway.room import Room
from csp.gateway.state import Seat
from csp.protocol import commands, methods
from csp.protocol.errors import Code, Refused
from csp.protocol.names import EVERYONE
from csp.protocol.records import Continued, Message
from csp.protocol.text import MAX_MESSAGE_BYTES, plain

LITERAL_RULE = "{} takes only the human's direct messages"


def send(room: Room, sender: Seat, params: methods.Send) -> Message:
    """Post what a seat says through the API."""
    names, content = params.to, params.content
    if not names:
        names, content = commands.split_addresses(content)
    if earlier := already_posted(room, sender.id, params.key):
        if earlier.content != content:
            raise Refused(f"That key belongs to another message, #{earlier.seq}: use a new one.")
        return earlier
    _check_content(content)
    is_owner = sender.role == "owner"
    if params.urgent and not is_owner:
        raise Refused("Only an owner can send an urgent message.", Code.FORBIDDEN)
    seats = resolve(room, sender, names or [EVERYONE])
    for seat in seats:
        if seat.literal and not is_owner:
            raise Refused(LITERAL_RULE.format(seat.id) + ".", Code.FORBIDDEN)
        if seat is sender and seat.wakeable:
            raise Refused(f"{sender.id} cannot send a message to itself.")
    wakes = [seat.id for seat in seats if seat.wakeable]
    message = Message(
        sender=sender.id,
        to=[seat.id for seat in seats],
        content=content,
        wakes=wakes,
        asks=wakes if sender.wakeable and params.answer_wakes else [],
        urgent=params.urgent,
        key=params.key,
    )
    return post(room, message)


def resume(room: Room) -> int:
    """Start the hop count anew, and return how many messages that releases."""
    released = len(room.state.guarded)
    if room.state.hops:
        room.emit(Continued())
    return released


def post(room: Room, message: Message) -> Message:
    """Emit a message, held by the loop guard if it is one hop too many."""
    is_hop = bool(message.wakes) and not room.state.is_owner(message.sender)
    guarded = is_hop and room.state.hops >= room.limits.hops
    return room.emit(message.model_copy(update={"guarded": guarded}))


def already_posted(room: Room, sender: str, key: str | None) -> Message | None:
    seq = None if key is None else room.state.keys.get((sender, key))
    return None if seq is None else room.state.message(seq)


def _check_content(content: str) -> None:
    if (size := len(content.encode())) > MAX_MESSAGE_BYTES:
        raise Refused(
            f"The message is {size:,} bytes and the limit is {MAX_MESSAGE_BYTES:,}. "
            "Put it in a file and send the path."
        )
    if not plain(content).strip():
        raise Refused("The message is empty.")


def resolve(room: Room, sender: Seat, names: Iterable[str]) -> list[Seat]:
    seats: list[Seat] = []
    for name in names:
        if name.lower().removeprefix("@") == EVERYONE:
            listening = (s for s in room.state.programs() if s.exit_status is None)
            seats += [seat for seat in listening if not seat.literal and seat is not sender]
        else:
            seats.append(room.seat(name))
    return list({seat.id: seat for seat in seats}.values())
