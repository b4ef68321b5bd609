"""Find what a reply repeats. A model that has sent a message by tool often says it again."""

from itertools import islice

from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.parsing.at_commands import split_addresses
from csp.protocol.records import Message

_LOOK_BACK = 200  # messages


def sent_in_this_turn(room: Room, seat: Seat, begun_by: list[int]) -> list[Message]:
    sent = []
    for seq, metadata in islice(
        room.state.transcript.conversation(max(begun_by, default=0)), _LOOK_BACK
    ):
        if metadata.sender == seat.id and metadata.source != "api":  # its last reply
            break
        if metadata.sender == seat.id:
            sent.append(room.state.message(seq))
    return sent


def find_duplicate(reply: str, sent: list[Message]) -> Message | None:
    words = _words(split_addresses(reply.strip())[1]) if sent else ""
    return next((message for message in sent if _words(message.content) == words), None)


def already_told(reply: str, sent: list[Message]) -> set[str]:
    """Return those for whom the reply has nothing but `@name` and the words that they were sent."""
    said: dict[str, list[str]] = {}
    for line in reply.split("\n") if sent else []:
        names, text = split_addresses(line)
        for name in names:
            said.setdefault(name, []).append(_words(text))
    mentions = reply.casefold()
    return {
        name
        for message in sent
        for name in message.wakes
        if said.get(name) == [_words(message.content)] and mentions.count(f"@{name}") <= 1
    }


def _words(text: str) -> str:
    return " ".join(text.split()).casefold()
