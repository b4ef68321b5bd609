"""What a program has drawn since a key and taken away again, perhaps between two looks."""

import re

from csp.protocol.text import plain
from csp.sidecar.screen import View

WORD = re.compile(r"[^\W\d_]+")
# A move of the cursor, or a run of the letters that stand for lines in a frame.
_GAP = re.compile(r"\x1b\[[0-?]*[ -/]*[@-ln-~]|\x1b\(0[^\x1b]*|\x0e[^\x0f]*|\x08")
_MOST_BYTES = 256 * 1024


class Drawn:
    def __init__(self, before: View, typed: str = "") -> None:
        self._known, self._output = [*before.rows, typed], bytearray()

    def record(self, output: bytes) -> None:
        if len(self._output) < _MOST_BYTES:
            self._output += output

    def gone_from(self, view: View) -> list[str]:
        """Return the lines with a word that was not there before, and is not there now."""
        known = "\n".join([*self._known, *view.rows])
        lines = plain(_GAP.sub("\n", self._output.decode(errors="ignore"))).split("\n")
        return [line for line in set(lines) if not all(w in known for w in WORD.findall(line))]
