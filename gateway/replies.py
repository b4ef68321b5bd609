"""What follows from a CLI's reply: what is posted, what it settles, and whom it wakes."""

from csp.gateway import prompts, routing
from csp.gateway.room import Room
from csp.gateway.state import Seat
from csp.protocol.commands import Query, Reply, parse_reply
from csp.protocol.methods import EndTurn
from csp.protocol.names import HUMAN, SYSTEM, did_you_mean
from csp.protocol.records import Delivery, Message, Notice
from csp.protocol.text import one_line

_MAX_NOTICES = 3


def end_turn(room: Room, seat: Seat, turn: EndTurn) -> None:
    if any(routing.already_posted(room, sender, turn.key) for sender in (seat.id, SYSTEM)):
        return
    own = [room.state.message(seq) for seq in turn.messages if _is_open(room, seat, seq)]
    aside = _is_aside(seat, turn, own)
    # A reply for the room also answers what an earlier `@working` left open.
    left_open = set() if aside else seat.submitted - set(turn.messages)
    answered = sorted([*own, *map(room.state.message, left_open)], key=lambda m: m.seq)
    private = aside and not seat.shared
    reply = _read(room, seat, turn.reply, private)
    is_interim = reply.interim or turn.interim

    if turn.typed and seat.shared and not routing.already_posted(room, HUMAN, turn.key):
        room.emit(
            Message(sender=HUMAN, to=[seat.id], content=turn.typed, source="pane", key=turn.key)
        )
    elif turn.typed and reply.addressed:
        routing.resume(room)  # "ask codex about it" is a word from the human

    content = reply.addressed_text if private else turn.reply
    is_posted = bool(content) and reply.says_something
    if is_posted:
        routing.post(room, _route(room, seat, turn, reply, content, [] if is_interim else answered))
    messages = [message.seq for message in answered]
    if messages and is_interim:
        reason = f"working: {_what_is_left(reply, turn)}"
        room.emit(Delivery(seat=seat.id, messages=messages, state="submitted", reason=reason))
    elif messages and not is_posted:
        reason = "in its own pane" if reply.says_something else "nothing to add"
        room.emit(Delivery(seat=seat.id, messages=messages, state="answered", reason=reason))
    if not private:
        _point_out_strangers(room, seat, reply)
    if reply.query:
        _send_log(room, seat, reply.query, turn.key, private)


def _is_open(room: Room, seat: Seat, seq: int) -> bool:
    mark = room.state.mark(seq, seat)
    return mark is not None and mark.state != "answered"


def _is_aside(seat: Seat, turn: EndTurn, own: list[Message]) -> bool:
    """Whether the turn belongs to the human's own talk with the CLI."""
    if own:  # such a talk can ask for the log, which then comes as a delivery
        return all(message.source == "pane" for message in own)
    was_promised = any(seq not in turn.messages for seq in seat.submitted)  # by `@working`
    return turn.private and not (turn.follow_up and was_promised)


def _read(room: Room, seat: Seat, text: str, private: bool) -> Reply:
    if seat.literal:  # a shell prints whatever is in a file, and means none of it
        return Reply(says_something=bool(text.strip()))
    # In private, `@human` is just a greeting. Only waking an agent is a reason to post.
    names = _agents(room) if private else set(room.state.seats)
    return parse_reply(text, names - {seat.id})


def _agents(room: Room) -> set[str]:
    return {seat.id for seat in room.state.programs() if not seat.literal}


def _route(
    room: Room, seat: Seat, turn: EndTurn, reply: Reply, content: str, answered: list[Message]
) -> Message:
    addressed = [other.id for other in routing.resolve(room, seat, reply.addressed)]
    askers = [message.sender for message in answered if seat.id in message.asks]
    # These read the answer for themselves: the human, a script, an agent in `csp send --wait`.
    readers = [
        message.sender
        for message in answered
        if message.source == "api" and message.sender != SYSTEM and seat.id not in message.asks
    ]
    woken = [*askers, *(name for name in addressed if name not in readers)]
    wakes = [name for name in dict.fromkeys(woken) if name in _agents(room)]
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


def _what_is_left(reply: Reply, turn: EndTurn) -> str:
    if note := one_line(reply.working or ""):
        return note
    return "reading the log" if reply.query else "a subagent runs" if turn.interim else "no details"


def _send_log(room: Room, seat: Seat, query: Query, key: str, private: bool) -> None:
    message = Message(
        sender=SYSTEM,
        to=[seat.id],
        wakes=[seat.id],
        content=prompts.history(room.state, query),
        source="pane" if private else "api",
        key=key,
    )
    routing.post(room, message)


def _point_out_strangers(room: Room, seat: Seat, reply: Reply) -> None:
    """Tell the human of addresses that woke nobody. Telling the agent would cost a turn."""
    others = room.state.seats.keys() - {seat.id}
    problems = [
        f"@{name}, who is not here.{hint}"
        for name, explicit in reply.strangers
        if name != seat.id and ((hint := did_you_mean(name, others, "@")) or explicit)
    ]
    problems += [
        f"@{name}, but {routing.LITERAL_RULE.format(name)}."
        for name in reply.addressed
        if name in others and room.state.seats[name].literal
    ]
    for problem in problems[:_MAX_NOTICES]:
        room.emit(Notice(text=one_line(f"{seat.id} addressed {problem}")))
