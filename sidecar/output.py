"""The few things to learn from output without emulating it: terminal modes and OSC 7501 reports."""

import base64
import contextlib
import re
from dataclasses import dataclass

from csp.sidecar.clock import NEVER

STATUS_ANSWER = b"\x1b]7501;?\x07"

_OF_INTEREST = re.compile(rb"\x1b(?:\[\?([\d;]{1,64})([hl])|\]7501;([^\x07\x1b]*)(?:\x07|\x1b\\))")
_CUT_SHORT = re.compile(rb"\x1b(?:\[(?:\?[\d;]*)?|\](?:7|75|750|7501|7501;[^\x07\x1b]*\x1b?)?)?\Z")
_MAX_SEQUENCE_BYTES = 8192


@dataclass(frozen=True)
class Status:
    """A program's own word on what it is doing."""

    state: str  # idle, working, blocked, done or error
    message: str
    at: float


class OutputScanner:
    def __init__(self) -> None:
        self.modes: dict[int, bool] = {}  # the DEC private modes that the program has switched
        self.last_working = self.last_stopped = NEVER
        self._statuses: dict[str, Status] = {}  # by id; "" is the program as a whole
        self._carried = b""

    @property
    def bracketed_paste(self) -> bool:
        return self.modes.get(2004, False)

    @property
    def status(self) -> Status | None:
        blocked = (status for status in self._statuses.values() if status.state == "blocked")
        return next(blocked, self._statuses.get(""))

    def feed(self, output: bytes, time: float) -> int:
        """Return how many times the program asked whether its reports are understood."""
        data, self._carried = self._carried + output, b""
        queries = end = 0
        if b"\x1b[?" in data or b"\x1b]7501;" in data:  # far quicker than the pattern
            for match in _OF_INTEREST.finditer(data):
                numbers, switch, report = match.groups()
                end = match.end()
                if report == b"?":
                    queries += 1
                elif report is not None:
                    self._note(report.decode(errors="replace"), time)
                else:
                    self.modes |= {int(n): switch == b"h" for n in numbers.split(b";") if n}
        # A sequence that is cut short starts at the last ESC, or the one before a cut ESC \.
        start = data.rfind(b"\x1b", max(end, len(data) - _MAX_SEQUENCE_BYTES), len(data) - 1)
        if cut := _CUT_SHORT.search(data, max(end, start if start >= 0 else len(data) - 1)):
            self._carried = cut[0]
        return queries

    def _note(self, report: str, time: float) -> None:
        fields = {key: value for key, _, value in (f.partition("=") for f in report.split(":"))}
        state, name = fields.get("state"), fields.get("id", "")
        if state == "clear" and not name:
            self._statuses.clear()
        elif state == "clear" or (name and state != "blocked"):
            self._statuses.pop(name, None)  # of a part, only a dialog is of interest
        elif state:
            self._statuses[name] = Status(state, _decode(fields.get("msg", "")), time)
            if state == "working":
                self.last_working = time
            elif state != "blocked":
                self.last_stopped = time


def _decode(message: str) -> str:
    with contextlib.suppress(ValueError):
        return base64.b64decode(message + "==").decode(errors="replace")
    return ""
