"""Whether a trigger is due, and whether it may start its work now."""

import re

from csp.config.triggers import Trigger
from csp.gateway.room.room import Room
from csp.gateway.room.usage import budgets
from csp.gateway.triggers import schedule
from csp.gateway.triggers.start_work import TriggerEvent, key_of
from csp.gateway.triggers.state import TriggerHistory
from csp.protocol.names import SYSTEM
from csp.protocol.records import TriggerFired
from csp.protocol.text import one_line

GRACE_SECONDS = 300  # this late, a time is not yet missed


def obstacle(room: Room, name: str, trigger: Trigger, seat: str = "") -> str:
    """Say why it may not start now, if that is so."""
    now, under_way = room.clock(), (run.started for run in room.state.runs.open.values())
    own = (run.by == SYSTEM and (run.key or "").startswith(key_of(name, seat)) for run in under_way)
    if any(own) and not trigger.webhook:  # each of those has a payload that must not be lost
        return "what it last started is still under way"
    if not schedule.is_active(trigger, now):
        return f"it is active only {trigger.active}"
    if room.state.folds[TriggerHistory].of(name).fired_in_a_day(now) >= trigger.most_a_day:
        return f"it has fired {trigger.most_a_day} times in 24 hours, which is its most_a_day"
    return budgets.blocked_reason(room)


def due(room: Room, name: str, trigger: Trigger) -> TriggerEvent | None:
    """Return the time that has come, if any. All that were missed count as one."""
    now, mark = room.clock(), room.state.folds[TriggerHistory].of(name).mark
    is_known = re.fullmatch(r"\d+\.\d+", mark)
    if not (is_known or trigger.at):
        arm(room, name, _as_mark(now))
    elif time := schedule.last_due(trigger, float(mark) if is_known else 0, now):
        cause = TriggerEvent(_as_mark(time), f"it was due at {schedule.in_words(trigger, time)}")
        if now - time <= GRACE_SECONDS or trigger.missed == "once":
            return cause
        skip(room, name, cause, f"{cause.reason}, when the room was closed or the machine asleep")
    return None


def arm(room: Room, name: str, mark: str) -> None:
    """Count from here."""
    room.emit(TriggerFired(trigger=name, outcome="armed", mark=mark, quiet=True))


def skip(room: Room, name: str, cause: TriggerEvent, reason: str) -> None:
    last, reason = room.state.folds[TriggerHistory].of(name).last, one_line(reason, 500)
    if (is_old_news := bool(last and last.reason == reason)) and not cause.mark:
        return
    room.emit(
        TriggerFired(
            trigger=name, outcome="skipped", mark=cause.mark, reason=reason, quiet=is_old_news
        )
    )


def _as_mark(time: float) -> str:
    return f"{time:.3f}"
