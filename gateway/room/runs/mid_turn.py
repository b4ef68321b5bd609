"""What a seat can do about its turn before that ends: ask for time, vote, and decide."""

from collections.abc import Callable, Collection

from csp.gateway.room.messages import deliveries, routing
from csp.gateway.room.room import Room
from csp.gateway.room.runs import turns
from csp.gateway.state.room_state import Seat
from csp.modes.engine.actions import AnswerOptions, AskSeat
from csp.protocol.errors import Refused
from csp.protocol.records import DecisionMade, Message
from csp.protocol.runs import TurnRef, Vote, Working


def turn_end_test(room: Room, seat: Seat) -> Callable[[], bool]:
    """Return a test of whether the turn that the seat is in now is over.

    A CLI may leave a tool's call open when its turn is interrupted, and then never read it.
    """

    def is_in_a_turn() -> bool:
        presence = room.presence.get(seat.id)
        return presence is not None and presence.state not in ("idle", "typing")

    began_in_one = is_in_a_turn()
    return lambda: began_in_one and not is_in_a_turn()


def note_work(room: Room, seat: Seat, working: Working) -> None:
    if prompt := turns.held_by(room, seat.id):
        turns.extend(room, prompt)
    asked = [seq for seq in sorted(seat.submitted) if not room.state.message(seq).turn]
    deliveries.keep_working(room, seat, asked, working.note)


def vote(room: Room, seat: Seat, wanted: Vote) -> None:
    """Take a vote, which answers the turn at once, or a decision, which awaits the reply."""
    prompt = turns.held_by(room, seat.id)
    turn = prompt.turn if prompt and prompt.seq in seat.submitted else None
    task = room.live_runs[turn.run].execution.actions.get(turn.task) if turn else None
    form = task.options if isinstance(task, AskSeat) else AnswerOptions()
    if turn and form.decisions:
        _decide(room, turn, form.decisions, wanted)
    elif prompt and (letters := form.letters.get(seat.id)):
        _mark_ballot(room, seat, prompt, letters, wanted)
    else:
        raise Refused(f"{seat.id} has not been asked for a vote or a decision.")


def _decide(room: Room, turn: TurnRef, options: Collection[str], wanted: Vote) -> None:
    from csp.modes.answers import decisions  # slow to load, and only runs need it

    option = decisions.option_named(wanted.choice, options)
    if option is None:
        raise Refused(f"Choose one of: {', '.join(options)}.")
    routing.check_content(f"{option} {wanted.reason}")
    room.emit(DecisionMade(run=turn.run, task=turn.task, option=option, reason=wanted.reason))


def _mark_ballot(
    room: Room, seat: Seat, prompt: Message, letters: Collection[str], wanted: Vote
) -> None:
    choice = wanted.choice.upper().removeprefix("PROPOSAL").strip()
    if choice not in (*letters, "ABSTAIN"):
        raise Refused(f"Choose one of: {', '.join(letters)}, or abstain.")
    content = f"{wanted.reason}\n\nVOTE: {choice}".strip()
    routing.check_content(content)
    ballot = Message(sender=seat.id, to=[], content=content)
    routing.post(room, turns.as_answer(room, prompt, ballot))
