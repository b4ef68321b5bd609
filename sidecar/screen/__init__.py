"""What the wrapped program has drawn, and the emulator that can tell. No I/O."""

from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import Protocol

from wcwidth import wcswidth, wcwidth


@dataclass(frozen=True)
class View:
    """One look at the screen. Rows have no trailing spaces."""

    rows: tuple[str, ...] = ("",)
    solid: tuple[str, ...] = ("",)  # the same rows with faint text, such as hints, blanked out
    width: int = 80
    x: int = 0
    y: int = 0
    alternate: bool = False

    @property
    def cursor_row(self) -> str:
        return self.rows[self.y]

    @property
    def before_cursor(self) -> str:
        cells = 0
        for index, character in enumerate(self.cursor_row):
            cells += max(wcwidth(character), 0)
            if cells > self.x:
                return self.cursor_row[:index].rstrip()
        return self.cursor_row

    @property
    def without_hints(self) -> tuple[str, ...]:
        """The rows without the faint text after the cursor. Before it, such text is no hint."""
        before = self.before_cursor
        cursor_row = before + self.solid[self.y][len(before) :]
        return (*self.rows[: self.y], cursor_row, *self.solid[self.y + 1 :])

    @property
    def line_before_cursor(self) -> str:
        """Like `before_cursor`, with the full rows above it, from which it has probably wrapped."""
        full = takewhile(lambda row: wcswidth(row) >= self.width, reversed(self.rows[: self.y]))
        return "".join([*reversed(list(full)), self.before_cursor])

    def columns(self, left: int, right: int) -> "View":
        """Return a strip of the screen, without whatever is drawn beside it."""

        def cut(row: str) -> str:
            starts = accumulate((max(wcwidth(character), 0) for character in row), initial=0)
            inside = (c for c, x in zip(row, starts, strict=False) if left <= x < right)
            return "".join(inside).rstrip()

        rows, solid = tuple(map(cut, self.rows)), tuple(map(cut, self.solid))
        return View(rows, solid, right - left, self.x - left, self.y, self.alternate)

    @property
    def line_based(self) -> bool:
        """Whether the program just prints and reads at the bottom, as a shell does."""
        return not self.alternate and not any(self.rows[self.y + 1 :])


class Screen(Protocol):
    """A source of views of the program's screen."""

    def feed(self, output: bytes) -> None:
        """Take note of output. This runs on the relay's path, so it must do next to nothing."""

    def look(self, size: tuple[int, int]) -> View:
        """Return the screen of that (rows, columns), or raise CspError. May block."""
