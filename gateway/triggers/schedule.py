"""When a trigger is due. Times are seconds since 1970, so a change of the clocks moves none."""

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import tzlocal

from csp.config import hours
from csp.config.triggers import Trigger

_LOOK_AHEAD = 366 * 86_400  # for a time within the active hours


def times(trigger: Trigger, after: float) -> Iterator[float]:
    """Yield each time after this one at which it is due and active."""
    zone = zone_of(trigger)
    if trigger.at:
        time = (trigger.at if trigger.at.tzinfo else trigger.at.replace(tzinfo=zone)).timestamp()
        if time > after and is_active(trigger, time):
            yield time
    elif trigger.cron:
        from cronsim import CronSim

        last = after
        for due in CronSim(trigger.cron, datetime.fromtimestamp(after, zone)):
            # Begun in the hour that comes twice, it can give a time of the first.
            if due.timestamp() > after and is_active(trigger, due.timestamp()):
                yield (last := due.timestamp())
            elif due.timestamp() > last + _LOOK_AHEAD:
                return


def last_due(trigger: Trigger, after: float, now: float) -> float | None:
    """Return the latest of the times in this span."""
    for span in (3600, 86_400, now - after):  # a long absence need not be gone through
        found = None
        for time in times(trigger, max(after, now - span)):
            if time > now:
                break
            found = time
        if found or now - span <= after:
            return found
    return None


def is_active(trigger: Trigger, time: float) -> bool:
    active = trigger.active and hours.read(trigger.active)
    return not active or active.model_copy(update={"zone": trigger.timezone}).seconds_left(time) > 0


def in_words(trigger: Trigger, time: float) -> str:
    return datetime.fromtimestamp(time, zone_of(trigger)).isoformat(" ", "minutes")


def zone_of(trigger: Trigger) -> tzinfo:
    """Return the trigger's time zone, or the one that the machine is in now."""
    try:
        return ZoneInfo(trigger.timezone) if trigger.timezone else tzlocal.reload_localzone()
    except ZoneInfoNotFoundError:  # TZ holds a rule such as JST-9, which names no zone
        return datetime.now().astimezone().tzinfo or UTC
