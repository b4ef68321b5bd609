"""Keep the orchestrator posted during a run, at no cost, and notice when it is gone.

A heartbeat goes to its sidecar. Its model is woken only by a nudge: once for each stalled turn.
"""

import math

from csp.gateway.room.messages import deliveries, routing
from csp.gateway.room.prompts import prompt_text
from csp.gateway.room.room import Room
from csp.gateway.room.runs import run_views
from csp.gateway.room.runs.live_run import LiveRun, TurnWatch
from csp.gateway.state.room_state import Seat
from csp.gateway.state.run_state import Run
from csp.protocol.names import SYSTEM
from csp.protocol.records import Message, Notice
from csp.protocol.runs import SeatAnswer
from csp.protocol.sidecar import Heartbeat
from csp.protocol.text import one_line

_MAX_MISSES = 2
_RECENT_MESSAGES = 10
_NUDGE_KEY = "stall-"  # and then the stalled turn


def beat(room: Room, run: Run, live: LiveRun) -> None:
    watch = live.watch
    seat = room.state.seats.get("".join(run.started.setup.cast["orchestrator"]))
    if seat and watch.is_lost and _is_back(room, seat, watch):
        watch.is_lost, watch.misses = False, 0
    if seat is None or watch.is_lost:
        watch.due = math.inf
        return
    if not room.uptime() < watch.due < math.inf:
        _send(room, run, watch, seat)
    if not (watch.is_lost or _is_nudge_open(room, seat, watch)):
        _nudge(room, run, live, seat)


def _send(room: Room, run: Run, watch: TurnWatch, seat: Seat) -> None:
    watch.due = room.uptime() + room.settings.timeouts.orchestrator
    watch.misses = watch.misses + 1 if _is_unanswered(room, seat, watch) else 0
    if watch.misses >= _MAX_MISSES:
        watch.is_lost, watch.due = True, math.inf
        text = f"The orchestrator {seat.id} has missed two heartbeats. The run goes on without it."
        room.emit(Notice(text=text))
        return
    watch.sent = _snapshot(room, run, number=watch.sent.number + 1 if watch.sent else 1)


def note_answer(room: Room, seat: Seat, number: int) -> None:
    if room.live and seat.role == "orchestrator":
        room.live.watch.answered = number


def stalled_turn(message: Message) -> int | None:
    """Return the turn that a nudge is about."""
    is_nudge = message.sender == SYSTEM and (message.key or "").startswith(_NUDGE_KEY)
    return int((message.key or "").removeprefix(_NUDGE_KEY)) if is_nudge else None


def withdraw_stale_nudges(room: Room) -> None:
    run = room.state.runs.current
    is_heeded = run and room.live and not room.live.watch.is_lost
    wanted = [None, *(prompt.seq for prompt in run.open_turns())] if run and is_heeded else [None]
    for seat, asides in room.state.untyped_asides():
        if stale := [aside.seq for aside in asides if stalled_turn(aside) not in wanted]:
            deliveries.move(room, seat, stale, "withdrawn", "the stall is over")


def _is_nudge_open(room: Room, seat: Seat, watch: TurnWatch) -> bool:
    mark = room.state.mark(watch.nudge, seat) if watch.nudge else None
    return mark is not None and mark.state not in ("answered", "cancelled")


def _is_unanswered(room: Room, seat: Seat, watch: TurnWatch) -> bool:
    is_sidecar_silent = watch.sent is not None and watch.answered < watch.sent.number
    return is_sidecar_silent or _is_nudge_open(room, seat, watch)


def _is_back(room: Room, seat: Seat, watch: TurnWatch) -> bool:
    mark = room.state.mark(watch.nudge, seat) if watch.nudge else None
    return not _is_unanswered(room, seat, watch) and (mark is None or mark.state == "answered")


def _snapshot(room: Room, run: Run, number: int) -> Heartbeat:
    recent = map(room.state.message, room.state.transcript.latest(_RECENT_MESSAGES))
    return Heartbeat(
        number=number,
        mode=run_views.mode(room),
        elapsed=round(room.clock() - run.started.moment.timestamp()),
        recent=[
            SeatAnswer(seat=message.sender, content=one_line(message.content)) for message in recent
        ],
    )


def _nudge(room: Room, run: Run, live: LiveRun, seat: Seat) -> None:
    for prompt in run.open_turns():
        clock, key = live.clocks.get(prompt.seq), f"{_NUDGE_KEY}{prompt.seq}"
        if clock:
            clock.advance(room.uptime(), clock.pace)
        is_news = seat.id not in prompt.to and not routing.has_posted(room, SYSTEM, key)
        if clock and clock.is_stalled and is_news:
            text = f"The run has stalled on {prompt.to[0]}. {run_views.in_words(room)}"
            nudge = Message.aside(seat.id, prompt_text.disarm(text), key=key)
            live.watch.nudge = routing.post(room, nudge).seq
            return
