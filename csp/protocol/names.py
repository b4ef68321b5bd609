"""The names of seats and keys."""

import re
from collections.abc import Iterable

from csp.protocol.errors import Refused

HUMAN = "human"
SYSTEM = "csp"  # the sender of what the gateway itself tells a seat
EVERYONE = "all"
AUTO = "auto"  # whichever seat the rules choose
_RESERVED = frozenset({HUMAN, SYSTEM, EVERYONE, AUTO, "send", "query", "working", "system"})
_SEAT_ID = re.compile(r"[a-z][a-z0-9_-]{0,31}")


def seat_id(name: str) -> str:
    """Return the id that `name` asks for, or refuse a name that no seat can have."""
    wanted = name.lower()
    if not _SEAT_ID.fullmatch(wanted):
        raise Refused(
            f"{name!r} is not a valid seat name: start with a letter from a to z, then use up to "
            "31 letters, digits, - or _"
        )
    if wanted in _RESERVED:
        raise Refused(f"{name!r} is a reserved word: give the seat another name")
    return wanted


def as_addressed(name: str) -> str:
    """Return the name that `@Name` or `name` stands for. No seat need have it."""
    return name.lower().removeprefix("@")


def key_name(name: str) -> str:
    """Check a key's name. The error does not repeat it, since it may be the key's value."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name):
        raise Refused(
            "A key is named like an environment variable, such as OPENAI_API_KEY: up to 64 "
            "letters, digits or _, and not starting with a digit"
        )
    return name


def check_key_name(name: str) -> str:
    """Like `key_name`, for a model's validator."""
    try:
        return key_name(name)
    except Refused as error:
        raise ValueError(str(error)) from None


def first_free(wanted: str, taken: Iterable[str]) -> str:
    """Return `wanted`, or else the first of `wanted-2`, `wanted-3`, ... that is not taken."""
    used = set(taken)
    candidate = wanted
    number = 1
    while candidate in used:
        number += 1
        candidate = f"{wanted}-{number}"
    return candidate


def closest(word: str, known: Iterable[str]) -> str | None:
    """Return the known word that `word` is probably a misspelling of."""
    import difflib  # only errors pay for it

    words = list(known)
    swapped = [other for other in words if sorted(other) == sorted(word)]  # too short to be close
    return next(iter(swapped or difflib.get_close_matches(word, words, n=1, cutoff=0.7)), None)


def did_you_mean(word: str, known: Iterable[str], prefix: str = "") -> str:
    """Return a sentence to append to an error, or nothing if no known word is close."""
    match = closest(word, known)
    return f" Did you mean {prefix}{match}?" if match else ""
