"""How commands read a time, and write one."""

import argparse
import re
from datetime import date, datetime, time, timedelta

HELP = "30m, 2h, 7d, 14:00, or 2026-01-31 [14:00]"

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def moment(text: str) -> datetime:
    """Read how long ago, a time of today, or a date. Without a zone, a date is in local time."""
    try:
        if ago := re.fullmatch("([0-9]+) ?([smhdw])", text.lower()):
            return datetime.now().astimezone() - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        if clock := re.fullmatch("([0-9]{1,2}):([0-9]{2})", text):
            return datetime.combine(date.today(), time(int(clock[1]), int(clock[2]))).astimezone()
        return datetime.fromisoformat(text.upper()).astimezone()
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time. Write {HELP}") from None


def local(timestamp: str) -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")
