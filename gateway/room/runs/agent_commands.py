"""Carry out the `@mode` and `@turn` commands in a reply, as far as its seat's role allows."""

from csp.gateway.room.messages import routing
from csp.gateway.room.prompts import prompt_text
from csp.gateway.room.room import Room
from csp.gateway.room.runs import heartbeats, run_control, run_views
from csp.gateway.state.room_state import Seat
from csp.parsing.at_commands import ReplyCommands
from csp.parsing.run_controls import parse_control
from csp.protocol.errors import Refused
from csp.protocol.names import did_you_mean
from csp.protocol.records import Message, Notice
from csp.protocol.runs import NextTurn, StartRun
from csp.protocol.text import one_line

_MAX_CORRECTIONS = 2  # in a row
_MAX_CONTROLS = 5  # in one reply


class _Corrections:
    in_a_row = 0  # how often a seat has been told that its commands were wrong


def execute(room: Room, seat: Seat, reply: ReplyCommands, answered: list[Message]) -> None:
    stalled = next(filter(None, map(heartbeats.stalled_turn, answered)), None)
    told = []
    mistakes = []
    for line in reply.controls[:_MAX_CONTROLS]:
        try:
            told += _carry_out(room, seat, line, stalled)
        except Refused as error:
            mistakes.append(f"`{one_line(line, 100)}` changed nothing. {one_line(str(error), 600)}")
    if seat.role == "orchestrator":
        told += _correct(room, seat, mistakes + _wrong_addresses(room, reply))
    else:  # telling it would cost a turn
        for mistake in mistakes[:1]:
            room.emit(Notice(text=f"{seat.id}: {mistake}"))
    if told:
        content = prompt_text.escape_headers("\n".join(told))
        routing.post(room, Message.internal(seat.id, content))


def _carry_out(room: Room, seat: Seat, line: str, stalled: int | None) -> list[str]:
    method, params = parse_control(line)
    if seat.role not in method.roles:
        raise Refused("Only the human and the orchestrator can control runs.")
    match params:
        case StartRun():
            run_control.start(room, seat, params)
        case NextTurn() if stalled and params.seat is None:
            run = room.state.runs.current
            if run and any(prompt.seq == stalled for prompt in run.open_turns()):  # else too late
                run_control.pass_turn(room, seat, NextTurn(turn=stalled))
        case NextTurn():
            run_control.pass_turn(room, seat, params)
        case _:
            return [run_views.in_words(room)]
    return []


def _wrong_addresses(room: Room, reply: ReplyCommands) -> list[str]:
    seats = prompt_text.roster(room.state)
    return [
        f"`@send.{name}` reached nobody.{did_you_mean(name, seats)} Present: {', '.join(seats)}."
        for name, is_explicit in reply.strangers[:_MAX_CONTROLS]
        if is_explicit
    ]


def _correct(room: Room, seat: Seat, mistakes: list[str]) -> list[str]:
    corrections = room.presence[seat.id].features[_Corrections]
    corrections.in_a_row = corrections.in_a_row + 1 if mistakes else 0
    if corrections.in_a_row <= _MAX_CORRECTIONS:
        return mistakes
    corrections.in_a_row = 0
    room.emit(Notice(text=f"{seat.id} was corrected twice, and is not told again: {mistakes[0]}"))
    return []
