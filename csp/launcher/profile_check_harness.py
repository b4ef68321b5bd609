"""What `csp profiles check` uses to act on one seat, and to see what happens."""

import time
from collections.abc import Callable

from csp.client import rpc
from csp.config.csp_toml import Config
from csp.launcher.plan import SeatPlan
from csp.launcher.tmux import Session
from csp.protocol import methods
from csp.protocol.messages import OneMessage, Send, Thread
from csp.protocol.seats import SeatView
from csp.protocol.usage import GetUsage, UsageReport
from csp.sidecar.screen import View
from csp.sidecar.terminal.tmux_screen import TmuxScreen
from csp.storage import files

_POLL_SECONDS = 0.05


class Harness:
    """Sends messages and keys to one seat in a temporary room, and reads its state."""

    def __init__(self, session: Session, seat: SeatPlan, config: Config) -> None:
        self.profile = seat.profile
        self.has_a_screen = seat.profile.backend_name == "sidecar"  # else CSP draws its pane
        self.can_resume = bool(seat.profile.resume) or seat.backend.resumes_conversations
        self.timeouts = config.timeouts
        self.name = seat.name
        self.first_message: int | None = None  # its `seq`, which several checks follow
        self._session = session
        self._pane = session.reserve(seat.name)

    def seat(self) -> SeatView:
        return rpc.call(self._session.room, methods.STATUS).seats[0]

    def send(self, text: str, urgent: bool = False) -> int:
        params = Send(content=text, to=[self.name], urgent=urgent)
        return rpc.call(self._session.room, methods.SEND, params).seq

    def thread(self, seq: int) -> Thread:
        return rpc.call(self._session.room, methods.GET_MESSAGE, OneMessage(seq=seq))

    def state_of(self, seq: int) -> str:
        return self.thread(seq).message.deliveries[self.name]

    def usage(self) -> UsageReport:
        return rpc.call(self._session.room, methods.GET_USAGE, GetUsage())

    def conversation_id(self) -> str | None:
        return files.read_if_present(self._session.room.sessions / self.name)

    def press(self, *keys: str) -> None:
        self._session.press(self._pane, *keys)

    def view(self) -> View:
        return TmuxScreen(self._pane.id).capture()

    def wait_for(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not (is_true := bool(condition())) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return is_true
