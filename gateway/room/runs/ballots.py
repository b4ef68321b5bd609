"""Whose proposal each ballot chose. Every voter has letters of its own, so "A" does not say."""

from csp.gateway.room.room import Room
from csp.protocol.records import Message, Tallied
from csp.protocol.runs import TurnRef


def choices(room: Room, run: int) -> dict[int, str]:
    """Return the author that was voted for, by the task number of each ballot of the run."""
    chosen: dict[int, str] = {}
    last_step: list[tuple[TurnRef, str]] = []  # its turns, each with its seat
    for record in map(room.record, room.state.runs.trails.get(run, [])):
        match record:
            case Message(turn=TurnRef() as turn, to=[seat]) if record.is_aside:
                last_step = [(t, s) for t, s in last_step if t.label == turn.label]
                last_step.append((turn, seat))
            case Tallied(tally=tally):
                votes = ((turn.task, tally.choices.get(seat)) for turn, seat in last_step)
                chosen.update((task, author) for task, author in votes if author)
                last_step = []
    return chosen
