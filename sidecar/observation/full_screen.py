"""Whether a full-screen program without a profile is at its prompt, and may be sent Enter.

Nothing is known of its dialogs. So it must look as it did at the last delivery, and then show our
text and nothing else that is new.
"""

import re
from typing import NamedTuple

from csp.sidecar.observation import input_box
from csp.sidecar.observation.drawn_text import WORD
from csp.sidecar.observation.screen_reply import is_same_prompt
from csp.sidecar.screen import View

MET_A_DIALOG = "a dialog may have opened just then, and taken our key for an answer: see its pane"
_FRAME = re.compile("[─━═▀▄]{3}")
_FRAME_ROWS = 6
_END_CHARS = 8
_PLACEHOLDER = re.compile(r"(?i)\bpaste")  # as in [Pasted 40 lines]


def is_full_screen(view: View, line_buffered: bool) -> bool:
    """Some programs draw a framed input box, and leave the cursor on the empty row below it."""
    above = view.rows[max(view.y - _FRAME_ROWS, 0) : view.y]
    is_below_a_frame = not view.cursor_row and any(map(_FRAME.search, above))
    return not line_buffered and (not view.line_based or is_below_a_frame)


class PromptPosition(NamedTuple):
    """Where a program waits for input."""

    is_full_screen: bool
    prompt: str  # what stands before the cursor. If nothing does, the screen's last row
    processes: frozenset[int]  # those that it has started

    @classmethod
    def of(cls, view: View, line_buffered: bool, processes: frozenset[int]) -> "PromptPosition":
        prompt = view.before_cursor or re.sub("[─━═▀▄]", "", view.rows[_last_row(view)])
        return cls(is_full_screen(view, line_buffered), " ".join(prompt.split()), processes)

    def looks_unlike(self, usual: "PromptPosition") -> bool:
        return not is_same_prompt(self.prompt, usual.prompt)


class Draft(NamedTuple):
    """The last row of our text in the input. While it is there, Enter has not submitted it."""

    above_cursor: int
    row: str

    @classmethod
    def of(cls, text: str, before: View, view: View) -> "Draft":
        whole = re.sub(r"\W", "", text)
        for y in reversed(range(view.y + 1)):
            row, end = view.rows[y], re.sub(r"\W", "", view.rows[y])[-_END_CHARS:]
            if row not in before.rows and (
                _PLACEHOLDER.search(row) or (end and whole.endswith(end))
            ):
                return cls(view.y - y, row)
        return cls(0, "")

    def is_in(self, view: View) -> bool:
        y = view.y - self.above_cursor
        return bool(self.row) and y >= 0 and view.rows[y] == self.row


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
    rows = (
        row for row in view.rows[: min(view.y, _last_row(view))] if not _PLACEHOLDER.search(row)
    )
    return all(word in known for row in rows for word in WORD.findall(row))


def _last_row(view: View) -> int:
    return max((y for y, row in enumerate(view.rows) if row), default=0)
