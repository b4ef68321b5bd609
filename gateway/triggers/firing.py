"""Decide whether a trigger is due and may fire, and keep the webhooks that may not fire yet.

Those wait in the journal, since many senders never try again.
"""

import re

from csp.config.triggers import Trigger
from csp.gateway.room.room import Room
from csp.gateway.room.usage import budgets
from csp.gateway.triggers import schedule, start_work
from csp.gateway.triggers.start_work import TriggerEvent, key_of
from csp.gateway.triggers.state import TriggerHistory
from csp.protocol.errors import Limited
from csp.protocol.names import SYSTEM
from csp.protocol.records import TriggerFired
from csp.protocol.text import one_line

GRACE_SECONDS = 300  # a time that is this late does not count as missed
MOST_WAITING = 100  # for each trigger
LONGEST_WAIT_DAYS = 7
_RETRY_SECONDS = 60


def blocked_reason(room: Room, name: str, trigger: Trigger, seat: str = "") -> str:
    """Say why it may not start now, if that is so."""
    now = room.clock()
    under_way = (run.started for run in room.state.runs.open.values())
    own = (run.by == SYSTEM and (run.key or "").startswith(key_of(name, seat)) for run in under_way)
    if any(own) and not trigger.webhook:  # each of those has a payload that must not be lost
        return "its last run is still in progress"
    if not schedule.is_active(trigger, now):
        return f"it is active only {trigger.active}"
    if room.state.folds[TriggerHistory].of(name).fired_in_a_day(now) >= trigger.most_a_day:
        return f"it has fired {trigger.most_a_day} times in 24 hours (the most_a_day limit)"
    return budgets.blocked_reason(room)


def due(room: Room, name: str, trigger: Trigger) -> TriggerEvent | None:
    """Return the time that has come, if any. All that were missed count as one."""
    now = room.clock()
    mark = room.state.folds[TriggerHistory].of(name).mark
    is_known = re.fullmatch(r"\d+\.\d+", mark)
    if not (is_known or trigger.at):
        arm(room, name, _as_mark(now))
    elif time := schedule.last_due(trigger, float(mark) if is_known else 0, now):
        event = TriggerEvent(_as_mark(time), f"it was due at {schedule.in_words(trigger, time)}")
        if now - time <= GRACE_SECONDS or trigger.missed == "once":
            return event
        skip(room, name, event, f"{event.reason}, when the room was closed or the machine asleep")
    return None


def arm(room: Room, name: str, mark: str) -> None:
    """Move the trigger's mark without firing it, so that only later events count."""
    room.emit(TriggerFired(trigger=name, outcome="armed", mark=mark, quiet=True))


def skip(room: Room, name: str, event: TriggerEvent, reason: str) -> None:
    """Record that it did not fire. The chat is not told the same reason twice in a row."""
    last = room.state.folds[TriggerHistory].of(name).last
    reason = one_line(reason, 500)
    is_repeated = bool(last and last.reason == reason)
    if is_repeated and not event.mark:
        return
    skipped = TriggerFired(
        trigger=name, outcome="skipped", mark=event.mark, reason=reason, quiet=is_repeated
    )
    room.emit(skipped)


def _as_mark(time: float) -> str:
    return f"{time:.3f}"


def add_to_backlog(room: Room, name: str, event: TriggerEvent, reason: str) -> None:
    """Let a webhook wait, or refuse it if too many do. The chat is told each new reason once."""
    stored = room.state.folds[TriggerHistory].of(name)
    if len(stored.waiting) >= MOST_WAITING:
        reason = f"{MOST_WAITING} of its webhooks wait already, so further ones are refused"
        skip(room, name, event._replace(mark=""), reason)
        raise Limited(f"Not now: {reason}.", _RETRY_SECONDS)
    reason = one_line(reason, 500)
    record = TriggerFired(
        trigger=name,
        outcome="waits",
        mark=event.mark,
        reason=reason,
        data=start_work.as_shown(event.data),
        quiet=any(other.reason == reason for other in stored.waiting.values()),
    )
    room.emit(record)


def next_in_backlog(room: Room, name: str) -> TriggerEvent | None:
    """Return the next webhook to fire, after dropping any that has waited too long."""
    for record in list(room.state.folds[TriggerHistory].of(name).waiting.values()):
        cause = f"its webhook was called at {record.timestamp}"
        event = TriggerEvent(record.mark, cause, record.data)
        if room.clock() - record.moment.timestamp() <= LONGEST_WAIT_DAYS * 86_400:
            return event
        reason = f"{event.reason}, and could not fire within {LONGEST_WAIT_DAYS} days"
        skip(room, name, event, f"{reason}. Record {record.seq} of the journal has its payload")
    return None
