"""pyte, behind the corrections it needs to agree with tmux on what agent CLIs draw."""

import codecs
import contextlib
import re
from collections import deque
from typing import Any, ClassVar

import pyte
from pyte import modes
from wcwidth import wcwidth

from csp.sidecar.screen import View
from csp.sidecar.screen.sgr import TextStyle, apply_sgr

_ALTERNATE_SCREEN = {47, 1047, 1049}
_MAX_SEQUENCE_CHARS = 64 * 1024
_SEQUENCE = re.compile(
    r"\x1b(?:\[(?P<parameters>[0-?]*)(?P<final>[ -/]*[@-~])"
    r"|[\]PX^_].*?(?:\x07|\x1b\\)|[ -/]*[0-OQ-WYZ\\`-~])",
    re.DOTALL,
)
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]PX^_].*|[ -/]*)", re.DOTALL)
_SIMPLE_ESCAPES = {"\x1b7", "\x1b8", "\x1bD", "\x1bE", "\x1bH", "\x1bM", "\x1bc"}


class _Stream(pyte.Stream):
    csi: ClassVar[dict[str, str]] = pyte.Stream.csi | {  # type: ignore[misc]
        "S": "scroll_up",
        "T": "scroll_down",
        "b": "repeat",
        "s": "save_cursor",
        "u": "restore_cursor",
    }
    events = pyte.Stream.events | frozenset(csi.values())


def _style_of(cell: pyte.screens.Char) -> TextStyle:
    return TextStyle(dim=cell.italics, grey=cell.blink)


class _Screen(pyte.Screen):
    """Adds the alternate screen, scrollback and soft wraps. Spare attributes hold the style."""

    def __init__(self, columns: int, lines: int, scrollback: bool) -> None:
        self.scrolled_off: deque[Any] = deque(maxlen=None if scrollback else 0)
        self.marked_row: int | None = None  # counted from the top of the scrollback
        self.main_buffer: dict[int, Any] | None = None
        self._last_drawn = " "
        super().__init__(columns, lines)

    def change_style(self, parameters: str) -> None:
        dim, grey = apply_sgr(_style_of(self.cursor.attrs), parameters)
        self.cursor.attrs = self.cursor.attrs._replace(italics=dim, blink=grey)

    def draw(self, data: str) -> None:
        for character in data:
            width = wcwidth(character)
            if width == 0:
                self._join_to_previous(character)
            elif width > 0:
                self._put(character, width)

    def _join_to_previous(self, character: str) -> None:
        row = self.buffer[self.cursor.y]
        x = self.cursor.x - 1
        if x > 0 and not row[x].data:  # the right half of a wide character
            x -= 1
        if x >= 0:
            row[x] = row[x]._replace(data=row[x].data + character)

    def _put(self, character: str, width: int) -> None:
        if self.cursor.x + width > self.columns:
            if modes.DECAWM in self.mode:
                vars(self.buffer[self.cursor.y])["wraps_at"] = self.cursor.x
                self.carriage_return()
                self.index()
            else:
                self.cursor.x = max(self.columns - width, 0)
        if modes.IRM in self.mode:
            self.insert_characters(width)
        row = self.buffer[self.cursor.y]
        x = self.cursor.x
        if x and not row[x].data:  # overwriting half of a wide character erases the other half
            row[x - 1] = self.default_char
        if not row[x + width].data:
            row[x + width] = self.default_char
        row[x] = self.cursor.attrs._replace(data=character)
        if width == 2:
            row[x + 1] = self.cursor.attrs._replace(data="")
        self.cursor.x += width
        self._last_drawn = character

    def index(self) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        if self.cursor.y == bottom and top == 0 and self.main_buffer is None:
            self.scrolled_off.append(self.buffer[0])
        super().index()

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        if how != 1:
            vars(self.buffer[self.cursor.y]).pop("wraps_at", None)
        super().erase_in_line(how)

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        y = self.cursor.y
        if self.main_buffer is None and (how == 2 or (how, self.cursor.x, y) == (0, 0, 0)):
            self.scrolled_off.clear()  # as after `clear`: what is drawn next is all there is
            self.marked_row = None
        for erased in {0: range(y + 1, self.lines), 1: range(y), 2: range(self.lines)}.get(how, ()):
            self.buffer.pop(erased, None)
        if how in (0, 1):
            self.erase_in_line(how)

    def scroll_up(self, count: int = 1) -> None:
        self._scroll(count, up=True)

    def scroll_down(self, count: int = 1) -> None:
        self._scroll(count, up=False)

    def _scroll(self, count: int, up: bool) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        y = self.cursor.y
        self.cursor.y = bottom if up else top
        for _ in range(min(count or 1, self.lines)):
            self.index() if up else self.reverse_index()
        self.cursor.y = y

    def repeat(self, count: int = 1) -> None:
        self.draw(self._last_drawn * min(count or 1, self.columns))

    def save_cursor(self, *_: int) -> None:
        self.savepoints.clear()  # a terminal has one slot, where pyte has a stack
        super().save_cursor()

    def restore_cursor(self, *_: int) -> None:
        saved = list(self.savepoints)
        super().restore_cursor()
        if saved:
            self.save_cursor()

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        if kwargs.get("private") and _ALTERNATE_SCREEN & set(modes) and self.main_buffer is None:
            self.main_buffer = dict(self.buffer)
            self._main_cursor = self.cursor.x, self.cursor.y
            self.buffer.clear()
        super().set_mode(*modes, **kwargs)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        leaving = kwargs.get("private") and _ALTERNATE_SCREEN & set(modes)
        if leaving and self.main_buffer is not None:
            self.buffer.clear()
            self.buffer.update(self.main_buffer)
            self.main_buffer = None
            self.cursor.x, self.cursor.y = self._main_cursor
            self.ensure_vbounds()
        super().reset_mode(*modes, **kwargs)


class Emulator:
    def __init__(self, size: tuple[int, int], scrollback: bool = False) -> None:
        self._screen = _Screen(size[1], size[0], scrollback)
        self._stream = _Stream(self._screen)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""

    @classmethod
    def showing(cls, view: View) -> "Emulator":
        emulator = cls((len(view.rows), view.width), scrollback=True)
        rows = "".join(f"\x1b[{y + 1}H{row}" for y, row in enumerate(view.rows))
        mode = "\x1b[?1049h" if view.alternate else ""
        emulator.write(f"{mode}\x1b[?7l{rows}\x1b[?7h\x1b[{view.y + 1};{view.x + 1}H".encode())
        return emulator

    def resize(self, size: tuple[int, int]) -> None:
        self._screen.resize(*size)
        self._screen.ensure_vbounds()

    def write(self, output: bytes) -> None:
        text = self._unfinished + self._decoder.decode(output)
        self._unfinished = ""
        position = 0
        while (start := text.find("\x1b", position)) >= 0:
            self._feed(text[position:start])
            if sequence := _SEQUENCE.match(text, start):
                self._apply_sequence(sequence)
                position = sequence.end()
            elif len(text) - start < _MAX_SEQUENCE_CHARS and _UNFINISHED.fullmatch(text, start):
                self._unfinished = text[start:]
                return
            else:
                position = start + 1
        self._feed(text[position:])

    def _apply_sequence(self, sequence: re.Match[str]) -> None:
        """Pass on only the forms that pyte parses: it prints or misreads the others."""
        parameters = sequence["parameters"] or ""
        final = sequence["final"] or ""
        if final == "m" and not parameters.startswith(("<", "=", ">", "?")):
            self._screen.change_style(parameters)
        elif sequence[0] in _SIMPLE_ESCAPES:
            self._feed(sequence[0])
        elif len(final) == 1:
            digits = parameters.removeprefix("?") if final in "hl" else parameters
            if re.fullmatch(r"[\d;]{0,64}", digits):
                self._feed(sequence[0])

    def _feed(self, text: str) -> None:
        with contextlib.suppress(TypeError, ValueError, NameError):  # parameters it cannot take
            self._stream.feed(text)

    def view(self) -> View:
        screen = self._screen
        rows = [screen.buffer[y] for y in range(screen.lines)]
        return View(
            rows=tuple(self._text(row) for row in rows),
            solid=tuple(self._text(row, blank_faint=True) for row in rows),
            width=screen.columns,
            x=screen.cursor.x,
            y=screen.cursor.y,
            alternate=screen.main_buffer is not None,
        )

    def mark_row(self) -> None:
        self._screen.marked_row = len(self._screen.scrolled_off) + self._screen.cursor.y

    def lines(self) -> tuple[list[str], int, int | None]:
        """Return scrollback and screen with soft wraps undone, the cursor's line and the marked."""
        screen = self._screen
        lines: list[str] = []
        cursor = 0
        marked = None
        carried = ""
        rows = [*screen.scrolled_off, *(screen.buffer[y] for y in range(screen.lines))]
        for number, row in enumerate(rows):
            if number == len(screen.scrolled_off) + screen.cursor.y:
                cursor = len(lines)
            if number == screen.marked_row:
                marked = len(lines)
            if (end := vars(row).get("wraps_at")) is not None and row is not rows[-1]:
                carried += "".join(row[x].data for x in range(end))
            else:
                lines.append((carried + self._text(row)).rstrip())
                carried = ""
        return lines, cursor, marked

    def _text(self, row: Any, blank_faint: bool = False) -> str:
        cells = (row[x] for x in range(min(max(row, default=-1) + 1, self._screen.columns)))
        return "".join(
            " " * len(cell.data) if blank_faint and _style_of(cell).is_faint else cell.data
            for cell in cells
        ).rstrip()
