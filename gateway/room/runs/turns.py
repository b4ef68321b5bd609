"""One seat's turn in a run: give it, time it, and pass it over. An answer ends it by itself."""

from csp.gateway.room.messages import deliveries
from csp.gateway.room.prompts import prompt_text
from csp.gateway.room.room import Room
from csp.gateway.room.runs.live_run import LiveRun
from csp.gateway.room.runs.turn_clock import TurnClock
from csp.gateway.state.room_state import Seat
from csp.gateway.state.run_state import Run
from csp.modes.engine.actions import AskSeat
from csp.modes.engine.coroutines import Position
from csp.protocol.deliveries import GONE_WRONG
from csp.protocol.errors import Refused
from csp.protocol.names import HUMAN, SYSTEM
from csp.protocol.records import ActionEnded, Message, Notice, TurnTimed
from csp.protocol.runs import Pace, TurnRef, TurnTimeouts
from csp.protocol.seats import AT_A_LIMIT, RETRYING
from csp.protocol.text import MAX_MESSAGE_BYTES, duration, how_it_ended, one_line, within_bytes


def give(room: Room, live: LiveRun, number: int, ask: AskSeat, at: Position) -> None:
    seat = room.state.seats.get(ask.seat)
    turn = TurnRef(
        run=live.id,
        task=number,
        step=at.step,
        round=at.round,
        sealed=ask.sealed,
        after_rounds=live.execution.state.after_rounds,
    )
    text = within_bytes(ask.prompt.strip() or "It is your turn.", MAX_MESSAGE_BYTES)
    wakes = [seat.id] if seat and seat.wakeable and not _absence(room, live, ask.seat) else []
    content = prompt_text.disarm(text) if wakes else text
    room.emit(Message(sender=SYSTEM, to=[ask.seat], wakes=wakes, content=content, turn=turn))


def watch(room: Room, run: Run, live: LiveRun, prompt: Message, ask: AskSeat) -> None:
    """Pass the turn over if it cannot be answered any more, or its time is up."""
    name = prompt.to[0]
    if reason := _absence(room, live, name) or _failure(room, prompt):
        return pass_over(room, prompt, reason)
    if room.state.phase(prompt.seq, room.state.seats[name]) == "answered":
        return pass_over(room, prompt, "it had nothing to add", is_routine=True)
    patience = run.started.patience
    if ask.timeout:
        patience = patience.with_timeout(ask.timeout)
    if name == HUMAN and not ask.timeout:  # they are slow, and cannot be seen to work
        patience = patience.with_timeout(patience.cap)
    if prompt.seq not in live.clocks:
        live.clocks[prompt.seq] = _clock_for(room, run, prompt, patience)
    clock = live.clocks[prompt.seq]
    before = clock.pace, clock.has_warned
    clock.advance(room.uptime(), _pace(room, name) or clock.pace)
    if clock.seconds_left <= 0:
        return pass_over(room, prompt, _overdue(room, name, clock))
    if clock.is_stalled and not clock.has_warned:
        clock.has_warned, left = True, duration(round(clock.seconds_left))
        room.emit(Notice(text=f"{name} has not answered, and is passed over in {left}."))
    if (clock.pace, clock.has_warned) != before:
        _journal(room, prompt, clock)
    return clock.set_deadline(room.clock())


def extend(room: Room, prompt: Message) -> None:
    live = room.live_runs.get(prompt.turn.run) if prompt.turn else None
    if live and (clock := live.clocks.get(prompt.seq)):
        clock.advance(room.uptime(), clock.pace)
        clock.extend()
        _journal(room, prompt, clock)


def pass_over(room: Room, prompt: Message, reason: str, is_routine: bool = False) -> None:
    if turn := prompt.turn:
        policy = room.policy(turn.run)
        quiet = policy.is_supervised or (not policy.is_foreground and is_routine)
        seat, reason = prompt.to[0], one_line(reason)
        room.emit(ActionEnded(run=turn.run, task=turn.task, seat=seat, reason=reason, quiet=quiet))


def withdraw_stale_prompts(room: Room) -> None:
    """A prompt that was never typed would only cost tokens now. A CLI at work is left alone."""
    for seat, asides in room.state.untyped_asides():
        stale = [m.seq for m in asides if m.turn and not room.state.runs.is_open(m.turn)]
        deliveries.move(room, seat, stale, "withdrawn", "its turn is over")


def held_by(room: Room, name: str) -> Message | None:
    """A turn in the background counts once it is in the CLI. The human's are approvals."""
    part, given = room.state.part_of(name), room.state.seats[name].submitted
    held = [
        prompt
        for run in room.state.runs.open.values()
        for prompt in run.open_turns()
        if part in prompt.to and (prompt.seq in given or room.policy(run.id).is_foreground)
    ]
    return min(held, key=lambda prompt: prompt.seq not in given, default=None)


def check_is_meant(held: Message | None, meant: int) -> None:
    """A "yes" that was begun for one question must not answer another."""
    if held and held.seq != meant:
        raise Refused(
            "The run has asked you something since you began this, so it was not sent. "
            "If it is your answer, send it again."
        )
    if meant and not held:
        raise Refused("Your turn is over, so this was not sent. Send it again to say it anyway.")


def is_answered_by_a_send(room: Room, seat: Seat, prompt: Message) -> bool:
    """A CLI answers with its reply. After `@working` it may never be woken to give another."""
    mark = room.state.mark(prompt.seq, seat)
    return mark is None or mark.cause == "working"


def as_answer(room: Room, prompt: Message, message: Message, last_lines: int = 0) -> Message:
    """It wakes nobody, whoever it addresses: the mode says who speaks next."""
    is_late = prompt.turn is not None and not room.state.runs.is_open(prompt.turn)
    answers = sorted({prompt.seq, *message.answers})
    changes = {"to": [HUMAN], "to_all": False, "wakes": [], "asks": [], "answers": answers}
    decided = decided_by_tool(room, prompt)
    words = {
        "content": "\n\n".join(filter(None, [decided, message.content])),
        "last_lines": 0 if decided else last_lines,
    }
    return message.model_copy(update=changes | words | {"turn": prompt.turn, "late": is_late})


def decided_by_tool(room: Room, prompt: Message) -> str:
    """Return, as text, what the seat has decided by tool in this turn.

    It is read together with the reply, so a reply that contradicts it makes a mixed answer.
    """
    turn = prompt.turn
    return room.state.runs.get(turn.run).tasks[turn.task].decision_text if turn else ""


def _absence(room: Room, live: LiveRun, name: str) -> str:
    seat = room.state.seats.get(name)
    if seat is None or (seat.kind in ("shell", "guest") and name != HUMAN):
        return "it has left the room"
    if seat.exit_status is not None:
        return f"it {how_it_ended(seat.exit_status)}"
    is_lost = seat.role == "orchestrator" and live.watch.is_lost
    return "it does not answer its heartbeats" if is_lost else ""


def _failure(room: Room, prompt: Message) -> str:
    seat = room.state.seats[prompt.to[0]]
    mark = room.state.mark(prompt.seq, seat)
    if mark is None:
        return "it was away" if seat.wakeable else ""
    return (mark.reason or mark.state) if mark.state in GONE_WRONG else ""


def _pace(room: Room, name: str) -> Pace | None:
    """None for a sidecar that has only just connected, and has yet to say."""
    if name == HUMAN:
        return "idle"
    if room.presence[name].sidecar and not room.presence[name].has_reported:
        return None
    state, detail = deliveries.condition(room, room.state.seats[name])
    is_in_the_queue = any(a.seat == name for a in room.state.approvals.open.values())
    is_held = state == "idle" and deliveries.blocked_reason(room, room.state.seats[name])
    if state in ("asking", "paused") or is_in_the_queue or is_held:
        return "waiting"
    is_set_back = detail.startswith((RETRYING, AT_A_LIMIT))
    return "working" if state in ("busy", "starting") and not is_set_back else "idle"


def _overdue(room: Room, name: str, clock: TurnClock) -> str:
    if clock.is_capped:
        return f"it worked for {duration(clock.patience.cap)}, which is the most for one turn"
    state, detail = (
        deliveries.condition(room, room.state.seats[name]) if name != HUMAN else ("", "")
    )
    cause = f" ({detail or state})" if state not in ("", "idle") else ""
    return f"no answer in {duration(clock.patience.timeout)}{cause}"


def _clock_for(room: Room, run: Run, prompt: Message, patience: TurnTimeouts) -> TurnClock:
    """A new turn's clock, or after a restart, the one that it had."""
    clock = TurnClock(patience, room.uptime())
    if timed := prompt.turn and run.tasks[prompt.turn.task].timed:
        clock.pace, clock.has_warned = timed.pace, timed.has_warned
        clock.idle, clock.worked = timed.idle, timed.worked
    if prompt.seq <= room.replayed:
        clock.catch_up(room.clock() - (timed or prompt).moment.timestamp())
    return clock


def _journal(room: Room, prompt: Message, clock: TurnClock) -> None:
    if turn := prompt.turn:
        idle, worked = round(clock.idle, 3), round(clock.worked, 3)
        room.emit(
            TurnTimed(
                run=turn.run,
                task=turn.task,
                pace=clock.pace,
                idle=idle,
                worked=worked,
                has_warned=clock.has_warned,
            )
        )
