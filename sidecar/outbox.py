"""Which call a sidecar makes next: each in order, and of its reports only the newest."""

from collections import deque

from csp.protocol import methods
from csp.protocol.terminals import Done
from csp.protocol.usage import Spent

Call = (
    methods.Claim | methods.Progress | methods.EndTurn | methods.Pulse | methods.Exit | Done | Spent
)


class Outbox:
    def __init__(self) -> None:
        self._calls: deque[Call] = deque()
        self._report = methods.Report(state="starting")
        self._reported: methods.Report | None = None

    def add(self, call: Call | methods.Report) -> None:
        if isinstance(call, methods.Report):
            self._report = call
        else:
            self._calls.append(call)

    def first(self) -> Call | methods.Report | None:
        if self._calls:
            return self._calls[0]
        return None if self._report == self._reported else self._report

    def note_answer(self, call: Call | methods.Report) -> None:
        if isinstance(call, methods.Report):
            self._reported = call
        else:
            self._calls.popleft()

    def note_new_connection(self) -> None:
        self._reported = None  # the gateway forgets a seat's state when its connection ends
