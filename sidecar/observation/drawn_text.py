"""What a program has drawn since a key and taken away again, perhaps between two looks."""

import re

from csp.protocol.text import plain
from csp.sidecar.screen import View

WORD = re.compile(r"[^\W\d_]+")
# A move of the cursor, or a run of the letters that stand for lines in a frame.
_GAP = re.compile(r"\x1b\[[0-?]*[ -/]*[@-ln-~]|\x1b[78DEM]|\x1b\(0[^\x1b]*|\x0e[^\x0f]*|\x08")
_MAX_BYTES = 4 * 1024 * 1024  # a program may draw its whole input again for each letter


class DrawnText:
    def __init__(self, before: View, typed: str = "") -> None:
        self._known, self._output = [*before.rows, typed], bytearray()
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
        return [line for line in lines if not all(word in known for word in WORD.findall(line))]


def _lines_in(output: bytearray) -> set[str]:
    return set(plain(_GAP.sub("\n", output.decode(errors="ignore"))).split("\n"))
