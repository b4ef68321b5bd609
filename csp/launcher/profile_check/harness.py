"""One seat in a throwaway room, with a program's hands on its keyboard and in its chat."""

import contextlib
import time
from collections.abc import Callable, Iterator

from csp.client import rpc
from csp.config.csp_toml import Config
from csp.launcher import rooms
from csp.launcher.plan import SeatPlan
from csp.launcher.tmux import Session
from csp.protocol import methods
from csp.protocol.messages import OneMessage, Send, Thread
from csp.protocol.seats import SeatView
from csp.sidecar.screen import View
from csp.sidecar.terminal.tmux_screen import TmuxScreen

_POLL_SECONDS = 0.05
_SIZE = (200, 32)  # leaves the seat 100 columns, whatever terminal the check is run from


class Harness:
    def __init__(self, session: Session, seat: SeatPlan, config: Config) -> None:
        self.profile, self.timeouts = seat.profile, config.timeouts
        self._session, self._name = session, seat.name
        self._pane = session.reserve(seat.name)

    def seat(self) -> SeatView:
        return rpc.call(self._session.room, methods.STATUS).seats[0]

    def send(self, text: str, urgent: bool = False) -> int:
        params = Send(content=text, to=[self._name], urgent=urgent)
        return rpc.call(self._session.room, methods.SEND, params).seq

    def thread(self, seq: int) -> Thread:
        return rpc.call(self._session.room, methods.GET_MESSAGE, OneMessage(seq=seq))

    def state_of(self, seq: int) -> str:
        return self.thread(seq).message.deliveries[self._name]

    def reason_of(self, seq: int) -> str:
        return self.thread(seq).message.reasons.get(self._name, "")

    def press(self, *keys: str) -> None:
        self._session.press(self._pane, *keys)

    def view(self) -> View:
        return TmuxScreen(self._pane.id).capture()

    def comes_true(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not (is_true := bool(condition())) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return is_true


@contextlib.contextmanager
def trial_of(seat: SeatPlan, config: Config) -> Iterator[Harness]:
    with rooms.temporary("check", [seat], config, _SIZE) as session:
        yield Harness(session, seat, config)
