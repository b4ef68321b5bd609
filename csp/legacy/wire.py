"""0.1's records, made from ours."""

from datetime import datetime
from typing import Any

from csp.protocol import records
from csp.protocol.messages import MessageView
from csp.protocol.names import EVERYONE, HUMAN, SYSTEM
from csp.protocol.records import Message, Record

Json = dict[str, Any]

BROADCAST = "broadcast"
_OLD_NAMES = {HUMAN: "Human", SYSTEM: "SYSTEM", EVERYONE: BROADCAST}
_NEW_NAMES = {old.lower(): new for new, old in _OLD_NAMES.items()}


def seat(old_name: str) -> str:
    return _NEW_NAMES.get(old_name.lower(), old_name.lower())


def milliseconds(timestamp: str) -> int:
    return round(datetime.fromisoformat(timestamp).timestamp() * 1000)


def message_id(timestamp: str, seq: int) -> str:
    return f"msg-{milliseconds(timestamp)}-{seq}"


def of_message(message: Message | MessageView, reader: str | None = None) -> list[Json]:
    """Convert a message. 0.1 knows one recipient, so there is a record for each."""
    names = [EVERYONE] if message.to_all else [reader] if reader else message.to
    is_a_turn = message.sender == SYSTEM and message.turn is not None
    holder = (message.to[0] if is_a_turn else message.sender) if message.turn else None
    turn = {"turnSignal": "your_turn" if is_a_turn else None, "currentTurn": holder}
    kind = "system" if message.sender == SYSTEM else "direct"
    if message.turn and not is_a_turn:  # it is addressed to the human, and spoken to the room
        names = [EVERYONE]
    return [_record(message, message.sender, to, message.content, kind) | turn for to in names]


def of_record(record: Record, mode: str) -> list[Json]:
    """Convert a journal record. `mode` is that of the last run."""
    system_lines = [
        _record(record, SYSTEM, EVERYONE, text, "system") for text in _system_lines(record, mode)
    ]
    if isinstance(record, Message) and record.source != "import":
        return system_lines + of_message(record)
    return system_lines


def _system_lines(record: Record, mode: str) -> list[str]:
    match record:
        case records.SeatJoined():
            return [f"{record.seat} joined the conversation"]
        case records.SeatLeft() | records.SeatExited():
            return [f"{record.seat} disconnected"]
        case records.RunStarted(setup=setup):
            return [f"Mode: {setup.mode.upper()}", f"Topic: {setup.topic}"]
        case Message() if record.turn and record.is_internal:
            return [f"@{record.to[0]} - Your turn."]
        case records.ActionEnded() if record.seat:
            return [f"[TIMEOUT] @{record.seat} did not respond. Advancing turn."]
        case records.RunEnded():
            return [f"{mode.upper()} complete."]
        case records.Notice():
            return [f"[WARNING] {record.text}"]
    return []


def _record(source: Record | MessageView, sender: str, to: str, content: str, kind: str) -> Json:
    return {
        "id": message_id(source.timestamp, source.seq),
        "timestamp": source.timestamp,
        "from": _OLD_NAMES.get(sender, sender),
        "to": _OLD_NAMES.get(to, to),
        "content": content,
        "type": kind,
    }
