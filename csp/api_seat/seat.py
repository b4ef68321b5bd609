"""The seat: it takes one prompt at a time, from the room or from its pane, and hands in replies."""

import asyncio
import contextlib
import time
from collections import deque
from pathlib import Path
from typing import Protocol

import structlog
from pydantic_ai.messages import ModelMessage, ModelResponse

from csp.agent_tools.tool_set import ToolSet
from csp.api_seat.reporter import Reporter
from csp.api_seat.session import ModelSession
from csp.api_seat.tools import SeatTools
from csp.client.retries import RoomClosed
from csp.config import access_levels
from csp.mcp.server.room_tools import RoomTools
from csp.protocol.approvals import RequestApproval
from csp.protocol.errors import CspError, Unreachable
from csp.protocol.names import HUMAN
from csp.protocol.sidecar import (
    Attach,
    Claim,
    DeliveryProgress,
    EndTurn,
    Exit,
    HeartbeatAck,
    Mail,
    Prompt,
)
from csp.protocol.terminals import OrderResult
from csp.protocol.text import MAX_MESSAGE_BYTES, one_line, within_bytes
from csp.seat.enrollment import Enrollment
from csp.seat.runtime import Uplink
from csp.security import audit
from csp.sidecar.turns.turn_end import INTERRUPTED
from csp.system.tasks import first_finished, start_task

_FRAME_SECONDS = 0.12  # between two showings of a reply that is being written
_FAREWELL_SECONDS = 1.0

log = structlog.get_logger()


class SeatDisplay(Protocol):
    def show(self, message: ModelMessage) -> None: ...
    def show_unfinished(self, response: ModelResponse) -> None: ...
    def note(self, text: str, is_error: bool = False) -> None: ...
    def refresh_status(self) -> None: ...
    def screen_text(self) -> str: ...
    async def ask(self, wanted: RequestApproval) -> None: ...


class ApiSeat:
    def __init__(
        self,
        enrollment: Enrollment,
        identity: Attach,
        model: str,
        resumes: bool,
        display: SeatDisplay,
    ) -> None:
        self.enrollment, self._display = enrollment, display
        self._uplink = Uplink(enrollment, identity, self._on_mail, self._on_offer)
        self._room = RoomTools(enrollment.room, enrollment.token)
        self.reporter = Reporter(identity.sidecar, self._uplink.send, display.note)
        home = enrollment.room
        workspace = ToolSet(
            Path.cwd(), lambda: access_levels.of(home, enrollment.name), self._ask, home.follower()
        )
        tools = SeatTools(workspace, self._room)
        self.session = ModelSession(enrollment, model, resumes, tools, self.reporter, display.show)
        self.typed: deque[str] = deque()
        self._mail = Mail(version=0, urgent=None)
        self._offers: asyncio.Queue[Prompt | None] = asyncio.Queue()
        self._wake = asyncio.Event()
        self._turn: asyncio.Task[str] | None = None
        self._claimed_version = self._urgent_seen = 0
        self._next_frame = 0.0

    @property
    def is_busy(self) -> bool:
        return self._turn is not None

    def enter(self, line: str) -> None:
        self.typed.append(line)
        self._wake.set()

    def look_again(self) -> None:
        self._wake.set()

    def cancel(self) -> None:
        if self._turn:
            self._turn.cancel()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._uplink.run())
            while True:
                self._wake.clear()
                await self._next()

    async def leave(self, status: int) -> None:
        self._uplink.send(Exit(status=status))
        if self.enrollment.is_seated():
            await self._uplink.flush(_FAREWELL_SECONDS)

    async def _next(self) -> None:
        with contextlib.suppress(CspError):  # a turn will say what is wrong
            await self.session.prepare()
        has_mail = self._mail.version not in (0, self._claimed_version)
        if self.typed and not (has_mail and self._mail.urgent):
            return await self._take_turn(self.typed.popleft(), [])
        self.reporter.change(state="idle", detail="", partial="")
        self._display.refresh_status()
        if not has_mail:
            await self._wake.wait()
            return None
        self._claimed_version, self._urgent_seen = self._mail.version, self._mail.urgent or 0
        self._uplink.send(Claim(roster=self.session.roster))
        if prompt := await self._offers.get():
            self.session.roster = prompt.roster
            await self._take_turn(prompt.text, prompt.messages)
        return None

    async def _take_turn(self, prompt: str, messages: list[int]) -> None:
        self.reporter.begin(messages)
        self._uplink.send(DeliveryProgress(messages=messages, state="submitted"))
        self._turn = turn = start_task(
            self.session.answer(prompt, self._on_progress), log_failure=False
        )
        self._heed_urgency(messages)  # it may have come while the prompt was on its way
        self._display.refresh_status()
        try:
            await asyncio.wait([turn])
        finally:
            turn.cancel()
            self._turn = None
        self.reporter.change(partial="")
        if turn.cancelled():
            self._display.note("Interrupted.")
            self._uplink.send(
                DeliveryProgress(messages=messages, state="cancelled", reason=INTERRUPTED.cause)
            )
        elif error := turn.exception():
            self._display.note(cause := _cause_of(error), is_error=True)
            self._uplink.send(
                DeliveryProgress(messages=messages, state="failed", reason=one_line(cause, 500))
            )
        else:
            ended = EndTurn(
                key=next(self.reporter.keys),
                reply=within_bytes(turn.result(), MAX_MESSAGE_BYTES),
                source="transcript",
                messages=messages,
                private=not messages,
                typed=None if messages else prompt,
            )
            self._uplink.send(ended)

    def _on_progress(self, response: ModelResponse) -> None:
        if time.monotonic() >= self._next_frame or not response.parts:
            self._next_frame = time.monotonic() + _FRAME_SECONDS
            self._display.show_unfinished(response)
            self.reporter.writing(response.text or "")

    async def _ask(self, wanted: RequestApproval) -> None:
        """The first answer counts: from the room's queue, from a rule, or from the pane."""

        async def in_the_room() -> None:
            try:
                await self._room.ask_leave(wanted)
            except (Unreachable, RoomClosed):
                await asyncio.Event().wait()

        async def in_the_pane() -> None:
            try:
                await self._display.ask(wanted)
            except CspError:
                record("refused")
                raise
            record("allowed")

        def record(event: audit.Event) -> None:
            # Not its summary: only the gateway could mask a key in that.
            about = f"{self.enrollment.name}, in its pane: {wanted.tool or 'a request'}"
            audit.write(event, HUMAN, "approval", about, self.enrollment.room.name)

        self.reporter.asking(one_line(wanted.summary))
        try:
            await first_finished(in_the_room(), in_the_pane())
        finally:
            self.reporter.asking("")

    def _on_offer(self, prompt: Prompt | None) -> None:
        self._offers.put_nowait(prompt)

    def _on_mail(self, mail: Mail) -> None:
        before, self._mail = self._mail, mail
        if mail.heartbeat and mail.heartbeat != before.heartbeat:
            self._uplink.send(HeartbeatAck(number=mail.heartbeat.number))
        for order in (order for order in mail.orders if order not in before.orders):
            # Each is a peek: nobody can type into this seat.
            self._uplink.send(OrderResult(order=order.id, screen=self._display.screen_text()))
        self._heed_urgency([])
        self._wake.set()

    def _heed_urgency(self, being_answered: list[int]) -> None:
        if self._turn and (urgent := self._mail.urgent or 0) > self._urgent_seen:
            self._urgent_seen = urgent
            if urgent not in being_answered:
                self.cancel()


def _cause_of(error: BaseException) -> str:
    if isinstance(error, CspError | OSError):
        return str(error)
    log.error("a turn failed", exc_info=error)
    return f"The turn failed with {type(error).__name__}: {error}. The seat's log has more."
