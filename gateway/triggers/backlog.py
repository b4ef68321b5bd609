"""The webhooks that may not fire yet. They wait in the journal, as many senders never try again."""

from csp.gateway.room.room import Room
from csp.gateway.triggers import firing, start_work
from csp.gateway.triggers.start_work import TriggerEvent
from csp.gateway.triggers.state import TriggerHistory
from csp.protocol.errors import Limited
from csp.protocol.records import TriggerFired
from csp.protocol.text import one_line

MOST_WAITING = 100  # for each trigger
LONGEST_WAIT_DAYS = 7
_RETRY_SECONDS = 60


def add(room: Room, name: str, cause: TriggerEvent, obstacle: str) -> None:
    """Have it wait, or refuse it if too many do. The chat is told once of each new obstacle."""
    past = room.state.folds[TriggerHistory].of(name)
    if len(past.waiting) >= MOST_WAITING:
        reason = f"{MOST_WAITING} of its webhooks wait already, so further ones are refused"
        firing.skip(room, name, cause._replace(mark=""), reason)
        raise Limited(f"Not now: {reason}.", _RETRY_SECONDS)
    reason = one_line(obstacle, 500)
    record = TriggerFired(
        trigger=name,
        outcome="waits",
        mark=cause.mark,
        reason=reason,
        data=start_work.as_shown(cause.data),
        quiet=any(other.reason == reason for other in past.waiting.values()),
    )
    room.emit(record)


def oldest(room: Room, name: str) -> TriggerEvent | None:
    """Return the next one to fire, after dropping any that has waited too long."""
    for record in list(room.state.folds[TriggerHistory].of(name).waiting.values()):
        cause = TriggerEvent(
            record.mark, f"its webhook was called at {record.timestamp}", record.data
        )
        if room.clock() - record.moment.timestamp() <= LONGEST_WAIT_DAYS * 86_400:
            return cause
        reason = f"{cause.reason}, and could not fire within {LONGEST_WAIT_DAYS} days"
        firing.skip(
            room, name, cause, f"{reason}. Record {record.seq} of the journal has its payload"
        )
    return None
