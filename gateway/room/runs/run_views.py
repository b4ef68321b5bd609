"""What anyone may know of a run. Nothing here shows what is sealed."""

from itertools import islice

from csp.gateway.room.room import Room
from csp.gateway.state.run_state import Run
from csp.protocol import runs
from csp.protocol.errors import Refused
from csp.protocol.records import Message, RunEnded, RunStarted, Tallied
from csp.protocol.text import one_line


def mode(room: Room) -> runs.ModeView:
    run = room.state.runs.current
    live = room.live
    if run is None or live is None:
        return runs.ModeView(name=runs.FREEFORM)
    setup = run.started.setup
    progress = live.execution.state
    rounds = setup.params.get("rounds")
    return runs.ModeView(
        name=setup.mode,
        run=run.id,
        topic=one_line(setup.topic or setup.context),
        step=progress.step,
        round=progress.round,
        rounds=rounds if isinstance(rounds, int) else None,
        after_rounds=progress.after_rounds,
        sealed=run.is_sealed,
        holders=[
            runs.TurnHolder(
                seat=prompt.to[0],
                turn=prompt.seq,
                pace=clock.pace,
                deadline=room.timestamp(clock.deadline) if clock.deadline else None,
            )
            for prompt in run.open_turns()
            if (clock := live.clocks.get(prompt.seq))
        ],
    )


def in_words(room: Room) -> str:
    view = mode(room)
    if view.run is None:
        return f"The mode is {runs.FREEFORM}: no run is in progress."
    holders = ", ".join(f"{holder.seat} ({holder.pace})" for holder in view.holders)
    return f'{view.position}, on "{view.topic}". The turn is with {holders or "a command"}.'


def run(room: Room, wanted: int | None) -> runs.RunView:
    known = room.state.runs.record_seqs
    found = next(reversed(known), 0) if wanted is None else wanted
    if found not in known:
        raise Refused("There is no run yet." if wanted is None else f"There is no run #{found}.")
    return _view(room.state.runs.get(found), ballot_choices(room, found), head=room.state.seq)


def latest(room: Room, limit: int) -> runs.RunList:
    numbers = (n for n in reversed(room.state.runs.record_seqs) if not room.policy(n).is_supervised)
    page = list(islice(numbers, limit + 1))
    return runs.RunList(runs=[_summary(room, n) for n in page[:limit]], more=len(page) > limit)


def _summary(room: Room, number: int) -> runs.RunSummary:
    """Read only the ends of the run's records, since it may have many."""
    started = room.record(number)
    assert isinstance(started, RunStarted)
    trail = [] if number in room.state.runs.open else room.state.runs.record_seqs[number]
    endings = (r for r in map(room.record, reversed(trail)) if isinstance(r, RunEnded))
    ended = next(endings, None)
    return runs.RunSummary(
        run=number,
        mode=started.setup.mode,
        topic=one_line(started.setup.topic or started.setup.context),
        status=ended.status if ended else "running",
        began=started.timestamp,
        in_background=started.is_in_the_background,
    )


def _view(run: Run, choices: dict[int, str], head: int) -> runs.RunView:
    turns = []
    passed_over = []
    for task in run.tasks.values():
        if not (task.is_done and task.prompt and (turn := task.prompt.turn)):
            continue
        if task.text is None:
            passed_over.append(runs.PassedOver(seat=task.seat, step=turn.step, reason=task.reason))
        elif not task.is_sealed:
            turns.append(
                runs.TurnView(
                    seat=task.seat,
                    step=turn.step,
                    round=turn.round,
                    content=task.text,
                    label=turn.label,
                    voted_for=choices.get(turn.task),
                )
            )
    ending = run.ended.model_dump(exclude={"seq", "timestamp", "kind", "run"}) if run.ended else {}
    setup = run.started.setup
    known = {"run": run.id, "mode": setup.mode, "topic": setup.topic, "head": head}
    return runs.RunView.model_validate(
        known | ending | {"turns": turns, "passed_over": passed_over}
    )


def ballot_choices(room: Room, run: int) -> dict[int, str]:
    """Return the author that each ballot chose, by action. Its letter differs for each voter."""
    chosen: dict[int, str] = {}
    last_step: list[tuple[runs.TurnRef, str]] = []  # its turns, each with its seat
    for record in map(room.record, room.state.runs.record_seqs.get(run, [])):
        match record:
            case Message(turn=runs.TurnRef() as turn, to=[seat]) if record.is_internal:
                last_step = [(t, s) for t, s in last_step if t.label == turn.label]
                last_step.append((turn, seat))
            case Tallied(tally=tally):
                votes = ((turn.task, tally.choices.get(seat)) for turn, seat in last_step)
                chosen.update((task, author) for task, author in votes if author)
                last_step = []
    return chosen
