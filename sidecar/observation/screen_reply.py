"""Read a reply off the screen, for programs that offer nothing better.

The output is replayed when the turn ends. The user's settings limit tmux's history, and emulating
while the output passes would slow the relay.
"""

import re
from collections import Counter, deque
from dataclasses import dataclass
from itertools import accumulate

from csp.protocol.text import plain
from csp.sidecar.screen import View

_MAX_BUFFER_BYTES = 256 * 1024
_SHORTEST_PARTIAL_ECHO = 8
_LONGEST_DROPPED_PIECE = 200
_CUT = "[... earlier output cut ...]"
_RULE = re.compile(r"[\s─━═▀▄╭╮╰╯┌┐└┘│+=_-]*")


class OutputBuffer:
    """A view of the screen, and the output since. The oldest part of a flood is dropped."""

    def __init__(self, view: View, earlier: "OutputBuffer | None" = None) -> None:
        self.view = view
        line = view.line_before_cursor if view.line_based else ""
        # Output that did not end its line stands in front of the prompt, and is no part of it.
        known = earlier.prompt if earlier else ""
        self.prompt: str = known if ends_in_prompt(line, known) else line
        self._chunks: deque[bytes] = deque()
        self._size = 0
        self._dropped = 0
        self._entered_at = 0

    def record(self, output: bytes) -> None:
        self._chunks.append(output)
        self._size += len(output)
        while self._size > _MAX_BUFFER_BYTES and len(self._chunks) > 1:
            dropped = len(self._chunks.popleft())
            self._size -= dropped
            self._dropped += dropped

    def mark_entered(self) -> None:
        """Note that Enter has just been pressed."""
        self._entered_at = self._dropped + self._size

    def shows(self, text: str) -> bool:
        return _letters(text) in _letters(plain(b"".join(self._chunks).decode(errors="replace")))

    def recording(self, echo: str) -> "Recording":
        entered_at = self._entered_at - self._dropped
        return Recording(self.view, self.prompt, b"".join(self._chunks), entered_at, echo)


@dataclass(frozen=True)
class Recording:
    """A turn's output, with all that it takes to replay it and find the reply."""

    before: View
    prompt: str
    output: bytes
    entered_at: int  # negative if the output after Enter is not all there
    echo: str  # the input, if the program was seen to echo it


def reply_in(recording: Recording) -> str:
    """Return what the program added to its screen, less the echo and the next prompt. Slow."""
    from csp.sidecar.screen.emulator import Emulator  # seats with hooks never need pyte

    before = recording.before
    is_whole = recording.entered_at >= 0
    blank = ("",) * len(before.rows)  # output that was cut does not go on from the earlier screen
    empty = View(blank, blank, before.width, alternate=before.alternate)
    emulator = Emulator.showing(before if is_whole else empty)
    emulator.write(recording.output[: max(recording.entered_at, 0)])
    if is_whole:
        emulator.mark_row()
    emulator.write(recording.output[max(recording.entered_at, 0) :])
    if before.line_based and emulator.view().line_based:
        lines, cursor, marked = emulator.lines()
        lines = [*lines[:cursor], _without_prompt(lines[cursor], recording.prompt, before.width)]
        added = lines[marked or 0 :]
        if marked is not None and added:  # the line that was entered
            added[0] = "" if recording.echo else added[0].removeprefix(recording.prompt).lstrip()
    else:
        added = _redrawn_lines(before, *emulator.lines()[:2], recording.echo)
    text = "\n".join(added).strip("\n")
    return text if is_whole else _marked_as_cut(text)


def _marked_as_cut(text: str) -> str:
    """Drop the piece of a line that the cut has left, unless it is long or all that there is."""
    piece, _, rest = text.partition("\n")
    if rest and len(piece) <= _LONGEST_DROPPED_PIECE:
        return f"{_CUT}\n{rest}"
    return f"{_CUT} {text}"  # on a line of its own, the piece could look like an address


def is_same_prompt(one: str, other: str) -> bool:
    return _uncounted(one) == _uncounted(other)


def ends_in_prompt(line: str, prompt: str) -> bool:
    return bool(prompt) and _uncounted(line).endswith(_uncounted(prompt))


def _uncounted(prompt: str) -> str:
    """Make all numbers alike, since a prompt may count, as in `In [3]:`."""
    return re.sub(r"\d+", "0", prompt)


def _without_prompt(last_line: str, prompt: str, width: int) -> str:
    """Keep output that did not end its line. Anything else that fits on a row is a new prompt."""
    pattern = r"\d+".join(map(re.escape, re.split(r"\d+", prompt)))
    end = last_line[-2 * len(prompt) :]  # its numbers may have grown
    if found := re.search(f"{pattern}$", end):
        return last_line.removesuffix(found[0]).rstrip()
    return last_line if len(last_line) > width else ""


def _redrawn_lines(before: View, lines: list[str], cursor: int, echo: str) -> list[str]:
    old, new = _trimmed(list(before.rows[: before.y])), _trimmed(lines[:cursor])
    added = _after_echo(_added(old, new), echo)
    if any(added):
        return added
    others = lines[:cursor] + lines[cursor + 1 :]  # it may print below its input line
    return _after_echo(_not_in(before.rows, others), echo)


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
        return lines
    letters = [_letters(line) for line in lines]
    joined = "".join(letters)
    ends = list(accumulate(map(len, letters)))
    if (start := joined.find(wanted)) >= 0:
        return lines[next(i for i, end in enumerate(ends) if end >= start + len(wanted)) + 1 :]
    for index, end in enumerate(ends):  # its start may have scrolled away
        if _SHORTEST_PARTIAL_ECHO <= end < len(wanted) and wanted.endswith(joined[:end]):
            return lines[index + 1 :]
    return lines


def _letters(text: str) -> str:
    """Drop what a program adds when it wraps an echo: spaces and the sides of a frame."""
    return re.sub(r"[\s│┃|]+", "", text)
