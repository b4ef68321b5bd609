"""Read a reply off the screen, for programs that offer nothing better."""

import re
from collections import Counter, deque
from dataclasses import dataclass
from itertools import accumulate

from csp.protocol.text import plain
from csp.sidecar.screen import View

_MAX_TAPE_BYTES = 256 * 1024
_SCROLLBACK = 20_000
_SHORTEST_PARTIAL_ECHO = 8
_RULE = re.compile(r"[\s─━═▀▄╭╮╰╯┌┐└┘│+=_-]*")


class Tape:
    """A view of the screen, and the output since. The oldest part of a flood is dropped."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.cut = False
        self._chunks: deque[bytes] = deque()
        self._size = 0

    def record(self, output: bytes) -> None:
        self._chunks.append(output)
        self._size += len(output)
        while self._size > _MAX_TAPE_BYTES and len(self._chunks) > 1:
            self._size -= len(self._chunks.popleft())
            self.cut = True

    def shows(self, text: str) -> bool:
        return _letters(text) in _letters(plain(b"".join(self._chunks).decode(errors="replace")))

    def recording(self, echo: str) -> "Recording":
        return Recording(self.view, b"".join(self._chunks), self.cut, echo)


@dataclass(frozen=True)
class Recording:
    before: View
    output: bytes
    cut: bool
    echo: str  # the prompt, if the program was seen to echo it


def reply_in(recording: Recording) -> str:
    """Return what the program added to its screen, less the echo and the next prompt. Slow."""
    from csp.sidecar.screen.emulator import Emulator  # seats with hooks never need pyte

    before = recording.before
    emulator = Emulator.showing(before, _SCROLLBACK)
    emulator.write(recording.output)
    lines, cursor = emulator.lines()
    if before.line_based and emulator.view().line_based:
        old, new = list(before.rows[: before.y]), lines[:cursor]
        new.append(_without_prompt(lines[cursor], before.before_cursor))
    else:
        old, new = _trimmed(list(before.rows[: before.y])), _trimmed(lines[:cursor])
    added = _after_echo(_added(old, new), recording.echo)
    if not any(added) and not before.line_based:  # it may print below its input line
        others = lines[:cursor] + lines[cursor + 1 :]
        added = _after_echo(_not_in(before.rows, others), recording.echo)
    text = "\n".join(added).strip("\n")
    return "[... earlier output cut ...]\n" + text.partition("\n")[2] if recording.cut else text


def is_same_prompt(one: str, other: str) -> bool:
    """Prompts may count, as in `In [3]:`."""
    return re.sub(r"\d+", "0", one) == re.sub(r"\d+", "0", other)


def _without_prompt(last_line: str, prompt: str) -> str:
    """Keep output that did not end its line. Anything else there is a new prompt."""
    return last_line.removesuffix(prompt).rstrip() if last_line.endswith(prompt) else ""


def _trimmed(lines: list[str]) -> list[str]:
    """Drop the blank lines and the frame that stand above an input line."""
    while lines and _RULE.fullmatch(lines[-1]):
        lines.pop()
    return lines


def _added(old: list[str], new: list[str]) -> list[str]:
    same = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    if same is None:
        return new[len(old) :]
    old, new = old[same:], new[same:]  # past a fixed header, the rest may have scrolled
    overlap = next((n for n in range(len(old), 0, -1) if old[-n:] == new[:n]), 0)
    return new[overlap:]


def _not_in(old: tuple[str, ...], new: list[str]) -> list[str]:
    remaining = Counter(old)
    added = []
    for line in new:
        remaining[line] -= 1
        if remaining[line] < 0:
            added.append(line)
    return added


def _after_echo(lines: list[str], echo: str) -> list[str]:
    wanted = _letters(echo)
    if not wanted:
        return lines[1:] if echo else lines
    letters = [_letters(line) for line in lines]
    joined, ends = "".join(letters), list(accumulate(map(len, letters)))
    if (start := joined.find(wanted)) >= 0:
        return lines[next(i for i, end in enumerate(ends) if end >= start + len(wanted)) + 1 :]
    for index, end in enumerate(ends):  # its start may have scrolled away
        if _SHORTEST_PARTIAL_ECHO <= end < len(wanted) and wanted.endswith(joined[:end]):
            return lines[index + 1 :]
    return lines


def _letters(text: str) -> str:
    """Drop what a program adds when it wraps an echo: spaces and the sides of a frame."""
    return re.sub(r"[\s│┃|]+", "", text)
