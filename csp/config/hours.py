"""A part of each day, in a time zone."""

import re
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from csp.protocol.errors import CspError
from csp.protocol.model import Model

_CLOCK = r"([01]?\d|2[0-3])(?::([0-5]\d))?"
_HOURS = re.compile(rf"{_CLOCK} *[-–—] *{_CLOCK}(?: +(\S+))?", re.ASCII)


class Hours(Model):
    start: time
    end: time
    zone: str | None = None  # by default the machine's

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M} {self.zone or 'local time'}"

    def seconds_left(self, now: float) -> float:
        """Return 0 outside these hours."""
        local = datetime.fromtimestamp(now, ZoneInfo(self.zone) if self.zone else None)
        clock = local.time()
        if self.start < self.end:
            is_within = self.start <= clock < self.end
        else:
            is_within = not self.end <= clock < self.start
        day = local.date() + timedelta(days=clock >= self.end)
        end = datetime.combine(day, self.end.replace(fold=local.fold), local.tzinfo)
        return end.timestamp() - now if is_within else 0


def read(text: str) -> Hours | None:
    """Return None if it is not written like 22:00-07:00, or 22-7 Europe/Berlin."""
    if not (found := _HOURS.fullmatch(text.strip())):
        return None
    start, end = (time(int(found[n]), int(found[n + 1] or 0)) for n in (1, 3))
    return Hours(start=start, end=end, zone=found[5] and zone_named(found[5]))


def zone_named(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise CspError(f"{name!r} is not a time zone. Use a name such as Europe/Berlin.") from None
