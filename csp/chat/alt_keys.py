"""Make Textual report Esc followed at once by a key as Alt with that key, whichever it is.

That is how a terminal sends Alt, and how tmux passes on an Esc that is followed within its
`escape-time`. Left alone, Textual drops the Esc before Enter and punctuation, and takes Alt-B
for Ctrl-Left. Alt-Enter would then send, and vi's `Esc $` would type a dollar sign.
"""

from typing import Any, NamedTuple, cast

from textual._ansi_sequences import ANSI_SEQUENCES_KEYS

_BEGIN_A_LONGER_SEQUENCE = "[O"


class _Key(NamedTuple):
    value: str  # all that the parser asks of a key


def teach_the_parser() -> None:
    names = {chr(code): chr(code) for code in range(32, 127)} | {"\r": "enter", "\x12": "ctrl+r"}
    sequences = cast(dict[str, Any], ANSI_SEQUENCES_KEYS)
    for character, name in names.items():
        if character not in _BEGIN_A_LONGER_SEQUENCE:
            sequences[f"\x1b{character}"] = (_Key(f"alt+{name}"),)


def without_alt(key: str) -> str | None:
    """Return the key that came after the Esc, if it was one that has no sequence of its own."""
    rest = key.removeprefix("alt+")
    if rest != key and rest.startswith("shift+") and len(rest) == len("shift+o"):
        return rest[-1].upper()
    return rest if rest != key and (len(rest) == 1 or rest in ("enter", "ctrl+r")) else None
