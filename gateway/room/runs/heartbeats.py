"""Keep the orchestrator informed during a run, at no cost, and notice when it is gone.

A heartbeat goes to its sidecar. Its model is woken only by an alert, once for each stalled turn.
"""

import math

from csp.gateway.room.messages import deliveries, routing
from csp.gateway.room.prompts import prompt_text
from csp.gateway.room.room import Room
from csp.gateway.room.runs import run_views
from csp.gateway.room.runs.live_run import HeartbeatState, LiveRun
from csp.gateway.state.room_state import Seat
from csp.gateway.state.run_state import Run
from csp.protocol.names import SYSTEM
from csp.protocol.records import Message, Notice
from csp.protocol.runs import SeatAnswer
from csp.protocol.sidecar import Heartbeat, HeartbeatAck
from csp.protocol.text import one_line

_MAX_MISSES = 2
_RECENT_MESSAGES = 10
_ALERT_KEY = "stall-"  # and then the stalled turn


def send_what_is_due(room: Room, run: Run, live: LiveRun) -> None:
    state = live.heartbeats
    seat = room.state.seats.get("".join(run.started.setup.cast["orchestrator"]))
    if seat and state.is_lost and _is_back(room, seat, state):
        state.is_lost = False
        state.misses = 0
    if seat is None or state.is_lost:
        state.due = math.inf
        return
    if not room.uptime() < state.due < math.inf:
        _send(room, run, state, seat)
    if not (state.is_lost or _is_alert_open(room, seat, state)):
        _alert(room, run, live, seat)


def _send(room: Room, run: Run, state: HeartbeatState, seat: Seat) -> None:
    state.due = room.uptime() + room.settings.timeouts.orchestrator
    state.misses = state.misses + 1 if _is_unanswered(room, seat, state) else 0
    if state.misses >= _MAX_MISSES:
        state.is_lost = True
        state.due = math.inf
        text = f"The orchestrator {seat.id} missed two heartbeats. The run continues without it."
        room.emit(Notice(text=text))
        return
    state.sent = _snapshot(room, run, number=state.sent.number + 1 if state.sent else 1)


def acknowledge(room: Room, seat: Seat, ack: HeartbeatAck) -> None:
    if room.live and seat.role == "orchestrator":
        room.live.heartbeats.answered = ack.number


def stalled_turn(message: Message) -> int | None:
    """Return the turn that the message is an alert about, if it is one."""
    is_alert = message.sender == SYSTEM and (message.key or "").startswith(_ALERT_KEY)
    return int((message.key or "").removeprefix(_ALERT_KEY)) if is_alert else None


def withdraw_stale_alerts(room: Room) -> None:
    run = room.state.runs.current
    is_listening = run and room.live and not room.live.heartbeats.is_lost
    stalled = run.open_turns() if run and is_listening else []
    wanted = [None, *(prompt.seq for prompt in stalled)]
    for seat, prompts in room.state.unclaimed_internal_messages():
        if stale := [prompt.seq for prompt in prompts if stalled_turn(prompt) not in wanted]:
            deliveries.move(room, seat, stale, "withdrawn", "the stall is over")


def _is_alert_open(room: Room, seat: Seat, state: HeartbeatState) -> bool:
    status = room.state.delivery_status(state.alert, seat) if state.alert else None
    return status is not None and status.state not in ("answered", "cancelled")


def _is_unanswered(room: Room, seat: Seat, state: HeartbeatState) -> bool:
    is_sidecar_silent = state.sent is not None and state.answered < state.sent.number
    return is_sidecar_silent or _is_alert_open(room, seat, state)


def _is_back(room: Room, seat: Seat, state: HeartbeatState) -> bool:
    status = room.state.delivery_status(state.alert, seat) if state.alert else None
    return not _is_unanswered(room, seat, state) and (status is None or status.state == "answered")


def _snapshot(room: Room, run: Run, number: int) -> Heartbeat:
    recent = map(room.state.message, room.state.transcript.latest(_RECENT_MESSAGES))
    return Heartbeat(
        number=number,
        mode=run_views.mode(room),
        elapsed=round(room.clock() - run.started.moment.timestamp()),
        recent=[SeatAnswer(seat=said.sender, content=one_line(said.content)) for said in recent],
    )


def _alert(room: Room, run: Run, live: LiveRun, seat: Seat) -> None:
    for prompt in run.open_turns():
        clock = live.clocks.get(prompt.seq)
        key = f"{_ALERT_KEY}{prompt.seq}"
        if clock:
            clock.advance(room.uptime(), clock.pace)
        is_news = seat.id not in prompt.to and not routing.has_posted(room, SYSTEM, key)
        if clock and clock.is_stalled and is_news:
            text = f"The run has stalled on {prompt.to[0]}. {run_views.in_words(room)}"
            alert = Message.internal(seat.id, prompt_text.escape_headers(text), key=key)
            live.heartbeats.alert = routing.post(room, alert).seq
            return
