"""The few things to learn from output without emulating it: modes, titles and OSC 7501 reports."""

import base64
import contextlib
import re
from dataclasses import dataclass

from csp.config.profile_schema import Profile
from csp.seat.clock import NEVER

STATUS_ANSWER = b"\x1b]7501;?\x07"

_ESC = 0x1B
_PASTE_MODE = 2004
_OF_INTEREST = re.compile(
    rb"\x1b(?:\[\?([\d;]{1,64})([hl])|\](7501|0|2);([^\x07\x1b]*)(?:\x07|\x1b\\))"
)
# Far quicker than that pattern: they seek their last byte, since coloured text is full of ESC.
_PRIVATE_MODE = re.compile(rb"\?(?<=\x1b\[\?)")
_OSC = re.compile(rb"\](?<=\x1b\])")
_CUT_SHORT = re.compile(rb"\x1b(?:\[(?:\?[\d;]*)?|\]\d*(?:;[^\x07\x1b]*\x1b?)?)?\Z")
_MAX_SEQUENCE_BYTES = 8192


@dataclass(frozen=True)
class Status:
    """A program's own report of what it is doing."""

    state: str  # idle, working, blocked, done or error
    message: str
    at: float
    source: str


class OutputScanner:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._reports = False
        self.modes: dict[int, bool] = {}  # the DEC private modes that the program has switched
        self.last_working = self.last_stopped = NEVER
        self._statuses: dict[str, Status] = {}  # by id; "" is the program as a whole
        self._carried = b""

    @property
    def bracketed_paste(self) -> bool:
        return self.modes.get(_PASTE_MODE, False)

    @property
    def has_left_paste_mode(self) -> bool:
        return self.modes.get(_PASTE_MODE) is False

    @property
    def status(self) -> Status | None:
        blocked = (status for status in self._statuses.values() if status.state == "blocked")
        return next(blocked, self._statuses.get(""))

    def feed(self, output: bytes, time: float) -> int:
        """Return how many times the program asked whether its reports are understood."""
        data = self._carried + output
        self._carried = b""
        if _ESC not in data:
            return 0
        queries = 0
        end = 0
        if _PRIVATE_MODE.search(data) or _OSC.search(data):
            for match in _OF_INTEREST.finditer(data):
                numbers, switch, code, text = match.groups()
                end = match.end()
                if code is None:
                    self._switch(numbers, switch == b"h", time)
                elif code != b"7501":
                    self._read_title(text.decode(errors="replace"), time)
                elif not self._profile.reads_reports:
                    continue
                elif text == b"?":
                    queries += 1
                else:
                    self._read_report(text.decode(errors="replace"), time)
        # A sequence that is cut short starts at the last ESC, or the one before a cut ESC \.
        start = data.rfind(b"\x1b", max(end, len(data) - _MAX_SEQUENCE_BYTES), len(data) - 1)
        if cut := _CUT_SHORT.search(data, max(end, start if start >= 0 else len(data) - 1)):
            self._carried = cut[0]
        return queries

    def note(self, status: Status) -> None:
        """Accept a weaker sign, unless the program reports in band."""
        if not self._reports and status.state != (self.status and self.status.state):
            self._set("", status)

    def forget(self) -> None:
        """Drop the status, whose source is gone, so that the screen decides."""
        self._statuses.clear()

    def _switch(self, numbers: bytes, is_on: bool, time: float) -> None:
        switched = {int(number): is_on for number in numbers.split(b";") if number}
        self.modes |= switched
        if self._profile.paste_mode_is_state and _PASTE_MODE in switched:
            self.note(Status("idle" if is_on else "working", "", time, "its paste mode"))

    def _read_title(self, title: str, time: float) -> None:
        titles = self._profile.titles
        if state := next((s for pattern, s in titles.items() if pattern.search(title)), None):
            self.note(Status(state, "", time, "its title"))

    def _read_report(self, report: str, time: float) -> None:
        self._reports = True
        fields = {key: value for key, _, value in (f.partition("=") for f in report.split(":"))}
        state = fields.get("state")
        name = fields.get("id", "")
        if state == "clear" and not name:
            self._statuses.clear()
        elif state == "clear" or (name and state != "blocked"):
            self._statuses.pop(name, None)  # of a part, only a dialog is of interest
        elif state:
            self._set(name, Status(state, _decode(fields.get("msg", "")), time, "OSC 7501"))

    def _set(self, name: str, status: Status) -> None:
        self._statuses[name] = status
        if status.state == "working":
            self.last_working = status.at
        elif status.state != "blocked":
            self.last_stopped = status.at


def _decode(message: str) -> str:
    with contextlib.suppress(ValueError):
        return base64.b64decode(message + "==").decode(errors="replace")
    return ""
