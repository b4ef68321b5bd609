"""Tell the room and the pane what the seat is doing, and what it spends."""

import itertools
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

from csp.protocol.messages import MAX_PARTIAL_CHARS
from csp.protocol.seats import RETRYING
from csp.protocol.sidecar import StateReport
from csp.protocol.text import plain
from csp.protocol.usage import UsageTotals, UsageUpdate

_LAST_WORD = re.compile(r"(?<!\S)\S*\Z")


class Reporter:
    def __init__(
        self,
        run_id: str,
        send: Callable[[StateReport | UsageUpdate], None],
        note: Callable[[str], None],
    ) -> None:
        self.report, self.note = StateReport(state="starting"), note
        self.keys = (f"{run_id}-{number}" for number in itertools.count(1))
        self.model = ""
        self._send = send
        self._messages: list[int] = []
        self._counted_until = time.monotonic()

    def change(self, **fields: Any) -> None:
        self.report = self.report.model_copy(update=fields)
        self._send(self.report)

    def begin(self, messages: list[int]) -> None:
        self._messages, self._counted_until = messages, time.monotonic()
        self.change(state="busy", detail="")

    def writing(self, text: str) -> None:
        """A key is masked only once it is whole, so the last word waits."""
        start = plain(text[:MAX_PARTIAL_CHARS]) if self._messages else ""
        self.change(partial=_LAST_WORD.sub("", start))

    def asking(self, summary: str) -> None:
        self._counted_until = time.monotonic()  # waiting for the human is no work
        self.change(state="asking" if summary else "busy", detail=summary)

    def retrying(self, is_waiting: bool) -> None:
        self.change(detail=RETRYING if is_waiting else "")

    def spent(self, spending: UsageTotals, edits: Sequence[str] = ()) -> None:
        now, since = time.monotonic(), self._counted_until
        self._counted_until, timed = now, spending + UsageTotals(seconds=now - since)
        fields = {"model": self.model, "messages": self._messages, "edits": list(edits)}
        self._send(
            UsageUpdate.model_validate({"key": next(self.keys), "spending": timed, **fields})
        )
