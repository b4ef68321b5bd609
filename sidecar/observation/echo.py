"""Find the text that CSP pasted on a program's screen, so that it is never taken for a dialog.

A message may say "press enter" or "[y/N]". It may also quote a question that the program then
really asks. So only the whole text counts as its echo, and never a few of its words.
"""

import re
from collections.abc import Iterator

from csp.sidecar.observation.input_box import fingerprint
from csp.sidecar.screen import View

_SHORTEST_ECHO = 10  # letters. A shell's `y` is also part of `[y/N]`
_ANCHOR_LETTERS = 16
_LEADING_SIGNS = re.compile(r"[^0-9A-Za-z\n]*")


class Echo:
    """One pasted text. It is compared by its letters, since a program may wrap and frame it."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self._letters = fingerprint(text)

    def rows_without(self, view: View) -> list[str]:
        """Return the screen's rows, with spaces wherever the text is shown."""
        rows = list(view.rows)
        if len(self._letters) < _SHORTEST_ECHO:
            return rows
        shown, places = _letters_on(view)
        for start, end in self._spans(shown, view.width):
            top, first_column = places[start]
            bottom, last_column = places[end - 1]
            for y in range(top, bottom + 1):
                left = first_column if y == top else 0
                right = last_column + 1 if y == bottom else len(rows[y])
                rows[y] = rows[y][:left] + " " * (right - left) + rows[y][right:]
        return rows

    def label_in(self, view: View) -> str:
        """Return what the program wrote in front of the text, on the row where the text starts."""
        shown, places = _letters_on(view)
        starts = list(_occurrences(self._letters[:_ANCHOR_LETTERS], shown))
        if not starts:
            return ""
        # A prompt repeats its own header, and earlier prompts on the screen have it too.
        best = max(reversed(starts), key=lambda at: _common_length(shown[at:], self._letters))
        row, column = places[best]
        leading = _LEADING_SIGNS.match(self.text)
        return self.rows_without(view)[row][:column].removesuffix(leading[0] if leading else "")

    def _spans(self, shown: str, width: int) -> Iterator[tuple[int, int]]:
        for start in _occurrences(self._letters, shown):
            yield start, start + len(self._letters)
        anchor = self._letters[-_ANCHOR_LETTERS:]
        for start in _occurrences(anchor, shown):
            end = start + len(anchor)
            if end > width and self._letters.endswith(shown[:end]):  # its start has scrolled away
                yield 0, end


def _letters_on(view: View) -> tuple[str, list[tuple[int, int]]]:
    """Return the letters, and the row and column of each."""
    letters = []
    places = []
    for y, row in enumerate(view.rows):
        for x, character in enumerate(row):
            if character != " " and (kept := fingerprint(character)):
                letters.append(kept)
                places += [(y, x)] * len(kept)
    return "".join(letters), places


def _occurrences(part: str, whole: str) -> Iterator[int]:
    start = whole.find(part) if part else -1
    while start >= 0:
        yield start
        start = whole.find(part, start + 1)


def _common_length(one: str, other: str) -> int:
    differences = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
