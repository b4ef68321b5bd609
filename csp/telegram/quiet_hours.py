"""The hours in which no message makes a sound."""

from csp.config import hours
from csp.config.hours import Hours
from csp.protocol.errors import CspError


def read(text: str) -> Hours | None:
    if text.strip().lower() == "off":
        return None
    if not (found := hours.read(text)):
        raise CspError("Write quiet hours as 22:00-07:00, or 22-7 Europe/Berlin, or off.")
    if found.start == found.end:
        raise CspError("Quiet hours cannot end when they begin. For all day, mute the chat.")
    return found


def in_words(quiet: Hours | None) -> str:
    return f"Quiet hours: {quiet}." if quiet else "There are no quiet hours."
