"""Read a person's answer to a numbered list of agents. No I/O."""

import re

from csp.protocol.errors import WrongUsage
from csp.protocol.names import did_you_mean

ALL = "all"
_FILLERS = (
    "and",
    "code",
    "cli",
    "github",
    "openai",
    "google",
)  # people type a product's whole name
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


def picked(answer: str, names: list[str]) -> list[str]:
    """Return the names that `1 3`, `1-3`, `Ann and Bob` or `all` stand for, in the typed order."""
    text = re.sub(r"(?<=[0-9])\s*[-–]\s*(?=[0-9])", "-", answer.lower())
    words = [word.strip("@#.()[]'\"`") for word in re.split(r"[\s,;+&/]+", text)]
    meant = [word for word in words if word in names or word not in ("", *_FILLERS)]
    if not meant:
        raise WrongUsage("Choose at least one agent.")
    return list(dict.fromkeys(name for word in meant for name in _meant_by(word, names)))


def _meant_by(word: str, names: list[str]) -> list[str]:
    if word in names:
        return [word]
    if word == ALL:
        return names
    if numbers := _RANGE.fullmatch(word):
        first, last = sorted([int(numbers[1]), int(numbers[2] or numbers[1])])
        if first < 1 or last > len(names):
            raise WrongUsage(f"{word} is not in the list. The numbers are 1 to {len(names)}.")
        return names[first - 1 : last]
    raise WrongUsage(f"{word[:40]!r} is not in the list.{did_you_mean(word, names)}")
