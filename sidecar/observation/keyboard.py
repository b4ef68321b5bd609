"""Read what the terminal sends: keys, its own reports and the hotkey. Hold keys back if asked."""

import re
from collections import deque
from dataclasses import dataclass, field

from csp.seat.clock import NEVER, Now

_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
_TOKEN = re.compile(
    rb"\x1b\[M...|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P_].*?(?:\x07|\x1b\\)"
    rb"|(?P<cut>\x1b(?:\[[0-?]*[ -/]*)?\Z)|\x1bO.|\x1b[ -~]|[^\x00-\x1f\x7f]+|.",
    re.DOTALL,
)
_TEXT = re.compile(rb"[^\x00-\x1f\x7f]+")
# Focus, mouse, and the answers to a program's queries. No human is typing.
_REPORT = re.compile(rb"\x1b\[(?:[IO]|M...|[<?>].*|[\d;]+[RtnM]|[\d;]+\$y)|\x1b[\]P_].+", re.DOTALL)
_KITTY = re.compile(rb"\x1b\[(\d{1,7})(?::\d*)*(?:;(\d{1,3})(?::(\d))?)?(?:;[\d:]*)?u")
_MODIFY_OTHER_KEYS = re.compile(rb"\x1b\[27;(\d{1,3});(\d{1,7})~")
_ALT = 2
_CTRL = 4
_LOCKS = 64 | 128
_MAX_LINE_BYTES = 64 * 1024
_MAX_GAP_SECONDS = 0.05
_ECHO_SECONDS = 3.0  # the longest wait for a CLI to show the text that it was given
_AFTER_ESCAPE_SECONDS = 0.6  # sooner, a CLI may read the two keys as one with Alt


@dataclass
class Keystrokes:
    data: bytes = b""  # what was read, less the hotkey
    keys: list[bytes] = field(default_factory=list)  # each in its legacy form
    by_human: bool = False
    hotkey: bool = False


def legacy_bytes(hotkey: str) -> bytes | None:
    """Return what a plain terminal sends for `ctrl+]` or `alt+m`."""
    modifier, _, key = hotkey.partition("+")
    return _legacy(ord(key), _CTRL if modifier == "ctrl" else _ALT) if key else None


class Keyboard:
    """Splits input into keys. No byte is ever delayed to see what follows it."""

    def __init__(self, hotkey: bytes | None = None) -> None:
        self._hotkey = hotkey
        self._pasting = False
        self._carried = b""

    def read(self, data: bytes) -> Keystrokes:
        if not self._carried and _TEXT.fullmatch(data):  # most keys, and their echo is awaited
            return Keystrokes(data, [data], by_human=True)
        # An Esc that nothing continues was the Escape key.
        carried = b"" if self._carried == b"\x1b" and data[:1] != b"[" else self._carried
        self._carried = b""
        result = Keystrokes()
        kept = []
        for match in _TOKEN.finditer(carried + data):
            token = match[0]
            key = _as_legacy(token)
            if match["cut"]:
                self._carried = token[:32]
                result.by_human |= token == b"\x1b"
            elif token in (_PASTE_START, _PASTE_END):
                self._pasting = token == _PASTE_START
                result.by_human = True
            elif self._pasting:
                result.keys.append(b" " if token in (b"\r", b"\n") else token)
            elif key == self._hotkey and match.start() >= len(carried):
                result.hotkey = True
                continue
            elif key and not _REPORT.fullmatch(token):
                result.keys.append(key)
            kept.append(token)
        result.data = b"".join(kept)[len(carried) :]
        result.by_human |= bool(result.keys)
        return result


class TypedLine:
    """The human's unsent line, for programs whose input box cannot be recognised."""

    def __init__(self) -> None:
        self.pending = False  # any key may have put text there, and only the screen can say no
        self.text = b""  # a guess, which knows nothing of completion or cursor keys

    def forget(self) -> None:
        self.pending = False
        self.text = b""

    def press(self, key: bytes) -> str | None:
        """Return the line if this key enters it."""
        if key in (b"\r", b"\n", b"\x03"):
            line = self.text.decode(errors="replace")
            self.forget()
            return None if key == b"\x03" else line
        self.pending = True
        if key in (b"\x7f", b"\x08"):
            self.text = self.text.decode(errors="replace")[:-1].encode()
        elif key == b"\x15":
            self.text = b""
        elif key == b"\x17":
            self.text = b"".join(self.text.rstrip().rpartition(b" ")[:2])
        elif key[0] >= 0x20:
            self.text = (self.text + key)[:_MAX_LINE_BYTES]
        return None


class HeldKeys:
    """The human's keys that wait for a delivery to end.

    They are released at the pace they were typed, less the long pauses. A CLI that got them in
    one burst would take Enter for a line break, or a `!` for the first key in an empty box.
    """

    def __init__(self) -> None:
        self._reads: deque[tuple[float, Keystrokes]] = deque()  # each with the pause before it
        self._added_at = self._released_at = NEVER
        self._last_was_text = False

    def __bool__(self) -> bool:
        return bool(self._reads)

    def add(self, read: Keystrokes, time: float) -> None:
        follows_escape = self._reads and self._reads[-1][1].data.endswith(b"\x1b")
        longest = _AFTER_ESCAPE_SECONDS if follows_escape else _MAX_GAP_SECONDS
        self._reads.append((min(time - self._added_at, longest), read))
        self._added_at = time

    def take_due(self, now: Now, awaits_echo: bool = False) -> list[Keystrokes]:
        """With `awaits_echo`, a key such as Backspace waits, because it could overtake the text."""
        due = []
        while self._reads:
            pause, read = self._reads[0]
            is_text = read.data.decode(errors="replace").isprintable()
            if awaits_echo and self._last_was_text and not is_text:
                pause = _ECHO_SECONDS
            if not now.is_past(self._released_at, pause):
                break
            self._reads.popleft()
            due.append(read)
            self._last_was_text = is_text
            self._released_at = now.time
        return due

    def take_all(self) -> list[Keystrokes]:
        reads = [read for _, read in self._reads]
        self._reads.clear()
        return reads


def _as_legacy(token: bytes) -> bytes:
    if kitty := _KITTY.fullmatch(token):
        released = kitty[3] == b"3"
        return b"" if released else _legacy(int(kitty[1]), int(kitty[2] or 1) - 1) or token
    if other := _MODIFY_OTHER_KEYS.fullmatch(token):
        return _legacy(int(other[2]), int(other[1]) - 1) or token
    return token


def _legacy(code: int, modifiers: int) -> bytes | None:
    if code > 0x7F:
        return None
    forms = {0: bytes([code]), _CTRL: bytes([code & 0x1F]), _ALT: bytes([0x1B, code])}
    return forms.get(modifiers & ~_LOCKS)
