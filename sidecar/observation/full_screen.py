"""Whether a full-screen program without a profile is at its prompt, and may be sent Enter.

Nothing is known of its dialogs. So it must look as it did at the last delivery, and then show our
text and nothing else that is new.
"""

import re
from typing import NamedTuple

from csp.protocol.text import plain
from csp.sidecar.observation import input_box
from csp.sidecar.screen import View

MET_A_DIALOG = (
    "a dialog may have opened at that moment, and taken CSP's key as its answer: see its pane"
)
_FRAME = re.compile("[─━═▀▄]{3}")
_FRAME_ROWS = 6
_LINE = re.compile("[─━═▀▄▔▁]")  # until its first key, Textual has the cursor on the input's frame
_END_CHARS = 8
_PLACEHOLDER = re.compile(r"(?i)\bpaste")  # as in [Pasted 40 lines]
_WORD = re.compile(r"[^\W\d_]+")
# A move of the cursor, or a run of the letters that stand for lines in a frame.
_GAP = re.compile(r"\x1b\[[0-?]*[ -/]*[@-ln-~]|\x1b[78DEM]|\x1b\(0[^\x1b]*|\x0e[^\x0f]*|\x08")
_MAX_BYTES = 4 * 1024 * 1024  # a program may draw its whole input again for each letter


class PromptPosition(NamedTuple):
    """Where a program waits for input."""

    is_full_screen: bool
    prompt: str  # what stands before the cursor. If nothing does, the screen's last row
    processes: frozenset[int]  # those that it has started

    @classmethod
    def of(cls, view: View, line_buffered: bool, processes: frozenset[int]) -> "PromptPosition":
        # Some programs draw a framed input box, and leave the cursor on the empty row below it.
        above = view.rows[max(view.y - _FRAME_ROWS, 0) : view.y]
        is_below_a_frame = not view.cursor_row and any(map(_FRAME.search, above))
        is_full_screen = not line_buffered and (not view.line_based or is_below_a_frame)
        prompt = _LINE.sub("", view.before_cursor or view.rows[_last_row(view)])
        return cls(is_full_screen, " ".join(prompt.split()), processes)


class Draft(NamedTuple):
    """The last row of our text in the input. While it is there, Enter has not submitted it."""

    above_cursor: int
    row: str

    @classmethod
    def of(cls, text: str, before: View, view: View) -> "Draft":
        whole = re.sub(r"\W", "", text)
        for y in reversed(range(view.y + 1)):
            row = view.rows[y]
            end = re.sub(r"\W", "", row)[-_END_CHARS:]
            is_ours = _PLACEHOLDER.search(row) or (end and whole.endswith(end))
            if is_ours and row not in before.rows:
                return cls(view.y - y, row)
        return cls(0, "")

    def is_in(self, view: View) -> bool:
        y = view.y - self.above_cursor
        return bool(self.row) and y >= 0 and view.rows[y] == self.row


class DrawnText:
    """What a program has drawn since a key, which it may take away again between two looks."""

    def __init__(self, before: View, typed: str = "") -> None:
        self._known = [*before.rows, typed]
        self._output = bytearray()
        self._lines: set[str] = set()

    def record(self, output: bytes) -> None:
        if len(self._output) < _MAX_BYTES:
            self._output += output

    def gone_from(self, view: View) -> list[str]:
        """Return the lines with a word that was not there before, and is not there now."""
        known = "\n".join([*self._known, *view.rows])
        last = max(self._output.rfind(b"\x1b"), 0)  # that sequence may be cut short
        self._lines |= _lines_in(self._output[:last])
        del self._output[:last]
        lines = self._lines | _lines_in(self._output)
        return [line for line in lines if not all(word in known for word in _WORD.findall(line))]


def _lines_in(output: bytearray) -> set[str]:
    return set(plain(_GAP.sub("\n", output.decode(errors="ignore"))).split("\n"))


def echoes(mark: str, before: View, view: View) -> bool:
    """Whether this one character has appeared in the input, and no words have above it."""
    ends = re.compile(re.escape(mark) + r"\W*$")
    rows = (view.before_cursor, *(row for row in view.rows if row not in before.rows))
    return any(map(ends.search, rows)) and _has_no_other_words(mark, before, view)


def shows_only(text: str, before: View, view: View) -> bool:
    """Whether `text` has appeared, and no other words have where a dialog could be.

    The rows below the cursor and the last one are a footer, whose hints change with a draft.
    """
    placeholders = [row for row in view.rows if _PLACEHOLDER.search(row)]
    has_appeared = (
        input_box.cursor_follows(view, text)
        or input_box.times_shown(view, text) > input_box.times_shown(before, text)
        or len(placeholders) > sum(bool(_PLACEHOLDER.search(row)) for row in before.rows)
    )
    return has_appeared and _has_no_other_words(text, before, view)


def _has_no_other_words(text: str, before: View, view: View) -> bool:
    known = "\n".join([*before.rows, text])
    above = view.rows[: min(view.y, _last_row(view))]
    rows = (row for row in above if not _PLACEHOLDER.search(row))
    return all(word in known for row in rows for word in _WORD.findall(row))


def _last_row(view: View) -> int:
    return max((y for y, row in enumerate(view.rows) if row), default=0)
