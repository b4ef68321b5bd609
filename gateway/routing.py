"""Who wakes whom. Waking a seat costs tokens, so each rule here errs towards silence."""

from collections.abc import Iterable

from csp.gateway import prompts
from csp.gateway.room import Room
from csp.gateway.state import Seat
from csp.protocol import commands, methods
from csp.protocol.errors import Code, Refused
from csp.protocol.names import EVERYONE, HUMAN, SYSTEM, did_you_mean
from csp.protocol.records import Continued, Delivery, Message, Notice
from csp.protocol.text import MAX_MESSAGE_BYTES, one_line, plain

_LITERAL = "{} takes only the human's direct messages"


def send(room: Room, sender: Seat, params: methods.Send) -> Message:
    """Post what a seat says through the API."""
    names, content = params.to, params.content
    if not names:
        names, content = commands.split_addresses(content)
    if earlier := _already_posted(room, sender.id, params.key):
        if earlier.content != content:
            raise Refused(f"That key belongs to another message, #{earlier.seq}: use a new one.")
        return earlier
    _check_content(content)
    is_owner = sender.role == "owner"
    if params.urgent and not is_owner:
        raise Refused("Only an owner can send an urgent message.", Code.FORBIDDEN)
    seats = _resolve(room, sender, names or [EVERYONE])
    for seat in seats:
        if seat.literal and not is_owner:
            raise Refused(_LITERAL.format(seat.id) + ".", Code.FORBIDDEN)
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
    return _post(room, message)


def end_turn(room: Room, seat: Seat, turn: methods.EndTurn) -> None:
    """Post a CLI's reply, settle what it answers, and carry out its commands."""
    if _already_posted(room, seat.id, turn.key) or _already_posted(room, SYSTEM, turn.key):
        return
    reply = _read(room, seat, turn.reply)
    answered = _answered(room, seat, turn)
    private = (turn.private or _continues_private_talk(answered)) and not seat.shared
    if turn.typed and seat.shared and not _already_posted(room, HUMAN, turn.key):
        typed = Message(sender=HUMAN, to=[seat.id], content=turn.typed, source="pane", key=turn.key)
        room.emit(typed)
    elif turn.typed and reply.addressed:
        resume(room)  # "ask codex about it" is a word from the human

    content = reply.addressed_text if private else turn.reply
    if content and reply.says_something:
        _post(room, _route(room, seat, turn, reply, content, answered))
    elif answered:
        room.emit(_without_a_word(seat, reply, answered))
    if not private:
        _point_out_strangers(room, seat, reply)
    if reply.query:
        log = prompts.history(room.state, reply.query)
        source = "pane" if private else "api"
        result = {"sender": SYSTEM, "content": log, "source": source, "key": turn.key}
        _post(room, Message.model_validate({**result, "to": [seat.id], "wakes": [seat.id]}))


def resume(room: Room) -> int:
    """Start the hop count anew, and return how many messages that releases."""
    released = len(room.state.guarded)
    if room.state.hops:
        room.emit(Continued())
    return released


def _post(room: Room, message: Message) -> Message:
    is_hop = bool(message.wakes) and not room.state.is_owner(message.sender)
    guarded = is_hop and room.state.hops >= room.limits.hops
    return room.emit(message.model_copy(update={"guarded": guarded}))


def _already_posted(room: Room, sender: str, key: str | None) -> Message | None:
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


def _resolve(room: Room, sender: Seat, names: Iterable[str]) -> list[Seat]:
    seats: list[Seat] = []
    for name in names:
        if name.lower().removeprefix("@") == EVERYONE:
            listening = (s for s in room.state.programs() if s.exit_status is None)
            seats += [seat for seat in listening if not seat.literal and seat is not sender]
        else:
            seats.append(room.seat(name))
    return list({seat.id: seat for seat in seats}.values())


def _read(room: Room, seat: Seat, text: str) -> commands.Reply:
    if seat.literal:  # a shell prints whatever is in a file, and means none of it
        return commands.Reply(says_something=bool(text.strip()))
    return commands.parse_reply(text, room.state.seats.keys() - {seat.id})


def _answered(room: Room, seat: Seat, turn: methods.EndTurn) -> list[Message]:
    """Return the turn's own messages, and any that an earlier `@working` left open."""
    own = {seq for seq in turn.messages if (m := room.state.mark(seq, seat)) and m[0] != "answered"}
    left_open = set() if turn.private else seat.submitted
    return [room.state.message(seq) for seq in sorted(own | left_open)]


def _continues_private_talk(answered: list[Message]) -> bool:
    """Whether the turn only took in the log that a private answer had asked for."""
    return bool(answered) and all(message.source == "pane" for message in answered)


def _route(
    room: Room,
    seat: Seat,
    turn: methods.EndTurn,
    reply: commands.Reply,
    content: str,
    answered: list[Message],
) -> Message:
    wakeable = {other.id for other in room.state.programs() if not other.literal}
    addressed = [other.id for other in _resolve(room, seat, reply.addressed)]
    askers = [message.sender for message in answered if seat.id in message.asks]
    # Others who read the answer for themselves: the human, a script, an agent that waits.
    readers = [m.sender for m in answered if m.source == "api" and m.sender != SYSTEM]
    wakes = [name for name in dict.fromkeys(askers + addressed) if name in wakeable]
    return Message(
        sender=seat.id,
        to=list(dict.fromkeys(readers + askers + addressed)) or [HUMAN],
        content=content,
        wakes=wakes,
        # Greeting the asker by name is no new question, or every answer would need an answer.
        asks=[name for name in wakes if name not in askers],
        answers=[message.seq for message in answered],
        source=turn.source,
        key=turn.key,
    )


def _without_a_word(seat: Seat, reply: commands.Reply, answered: list[Message]) -> Delivery:
    messages = [message.seq for message in answered]
    if not reply.interim:
        reason = "in its own pane" if reply.says_something else "nothing to add"
        return Delivery(seat=seat.id, messages=messages, state="answered", reason=reason)
    note = one_line(reply.working or "") or ("reading the log" if reply.query else "no details")
    return Delivery(seat=seat.id, messages=messages, state="submitted", reason=f"working: {note}")


def _point_out_strangers(room: Room, seat: Seat, reply: commands.Reply) -> None:
    """Tell the human of addresses that woke nobody. Telling the agent would cost a turn."""
    others = room.state.seats.keys() - {seat.id}
    problems = [
        f"@{name}, who is not here.{hint}"
        for name, explicit in reply.strangers
        if name != seat.id and ((hint := did_you_mean(name, others, "@")) or explicit)
    ]
    problems += [
        f"@{name}, but {_LITERAL.format(name)}."
        for name in reply.addressed
        if name in others and room.state.seats[name].literal
    ]
    for problem in problems[:3]:
        room.emit(Notice(text=one_line(f"{seat.id} addressed {problem}")))
