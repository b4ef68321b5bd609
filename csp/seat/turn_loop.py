"""The main loop of a backend that does a whole turn in one call, and can be cancelled.

It takes one prompt at a time, from the room or from the seat's pane, and hands in the reply.
"""

import asyncio
import contextlib
import itertools
import re
from collections import deque
from typing import Any, Protocol

from csp.client import rpc
from csp.client.retries import RoomClosed
from csp.protocol import methods
from csp.protocol.approvals import RequestApproval
from csp.protocol.errors import CspError, Unreachable
from csp.protocol.messages import MAX_PARTIAL_CHARS
from csp.protocol.names import HUMAN
from csp.protocol.sidecar import DeliveryProgress, EndTurn, Mail, Prompt, StateReport
from csp.protocol.terminals import OrderResult
from csp.protocol.text import MAX_MESSAGE_BYTES, one_line, plain, within_bytes
from csp.seat.inbox import Inbox
from csp.seat.outbox import INTERRUPTED_REASON
from csp.seat.runtime import SeatRuntime
from csp.security import audit
from csp.storage.logs import log
from csp.system.tasks import first_finished, start_task

_LAST_WORD = re.compile(r"(?<!\S)\S*\Z")


class Agent(Protocol):
    """What answers the prompts."""

    async def prepare(self) -> None:
        """Get ready for a turn. This is called whenever the loop is idle and has been woken."""

    async def answer(self, prompt: str) -> str:
        """Return the reply, or raise CspError. An interrupt cancels the call."""


class SeatDisplay(Protocol):
    """The seat's pane. A subclass that changes nothing prints notes, and takes no input."""

    def note(self, text: str, is_error: bool = False) -> None:
        print(plain(text), flush=True)

    def refresh_status(self) -> None:
        """A turn has begun or ended."""

    def screen_text(self) -> str:
        return ""

    async def ask(self, request: RequestApproval) -> None:
        """Return once the human allows it in the pane, or raise CspError if they refuse."""
        await asyncio.Event().wait()


class TurnLoop:
    """Gives an `Agent` the seat's prompts, and tells the room and the pane what it does."""

    def __init__(self, seat: SeatRuntime, display: SeatDisplay) -> None:
        self.seat = seat
        self.typed: deque[str] = deque()  # the lines from the pane that wait for their turn
        self.roster: list[str] | None = None  # whom the agent knows of. None until it is briefed
        self._display = display
        self._inbox = Inbox()
        self._claimed: asyncio.Queue[Prompt | None] = asyncio.Queue()
        self._wake = asyncio.Event()
        self._report = StateReport(state="starting")
        self._reply_keys = (f"{seat.run_id}-{number}" for number in itertools.count(1))
        self._turn: asyncio.Task[str] | None = None
        self._messages: list[int] = []  # those that the turn answers. A typed line has none

    @property
    def is_busy(self) -> bool:
        return self._turn is not None

    async def run(self, agent: Agent) -> None:
        """Take turns until cancelled."""
        serving = self.seat.serve(self._on_mail, self._claimed.put_nowait, has_conversation=True)
        async with asyncio.TaskGroup() as group:
            group.create_task(serving)
            while True:
                self._wake.clear()
                await self._take_next(agent)

    def enter(self, line: str) -> None:
        self.typed.append(line)
        self.wake()

    def wake(self) -> None:
        self._wake.set()

    def interrupt(self) -> None:
        if self._turn:
            self._turn.cancel()

    def report(self, **fields: Any) -> None:
        """Change these fields of the seat's `StateReport`. A new detail ends a stall."""
        if "detail" in fields:
            fields.setdefault("stall", None)
        self._report = self._report.model_copy(update=fields)
        self.seat.send(self._report)

    def report_partial(self, text: str) -> None:
        """Show the room the reply so far. Its last word waits, since only a whole key is masked."""
        start = plain(text[:MAX_PARTIAL_CHARS]) if self._messages else ""
        self.report(partial=_LAST_WORD.sub("", start))

    async def request_approval(self, request: RequestApproval) -> None:
        """Return once it is allowed, or raise CspError. The room or the pane may answer first."""
        self.report(state="asking", detail=one_line(request.summary))
        try:
            await first_finished(self._ask_the_room(request), self._ask_the_pane(request))
        finally:
            self.report(state="busy", detail="")

    async def _ask_the_room(self, request: RequestApproval) -> None:
        try:
            token = await asyncio.to_thread(self.seat.enrollment.token)
            await rpc.call_async(self.seat.room, methods.REQUEST_APPROVAL, request, token)
        except (Unreachable, RoomClosed):
            await asyncio.Event().wait()  # only the pane can answer now

    async def _ask_the_pane(self, request: RequestApproval) -> None:
        # The audit log gets no summary, since only the gateway could mask a key in that.
        about = f"{self.seat.name}, in its pane: {request.tool or 'a request'}"
        try:
            await self._display.ask(request)
        except CspError:
            audit.write("refused", HUMAN, "approval", about, self.seat.room.name)
            raise
        audit.write("allowed", HUMAN, "approval", about, self.seat.room.name)

    async def _take_next(self, agent: Agent) -> None:
        with contextlib.suppress(CspError):  # a turn will say what is wrong
            await agent.prepare()
        if self.typed and not (self._inbox.has_prompt and self._inbox.mail.urgent):
            await self._take_turn(agent, self.typed.popleft(), [])
            return
        self.report(state="idle", detail="", partial="")
        self._display.refresh_status()
        if not self._inbox.has_prompt:
            await self._wake.wait()
            return
        self.seat.send(self._inbox.claim(self.roster))
        if prompt := await self._claimed.get():
            self.roster = prompt.roster
            await self._take_turn(agent, prompt.text, prompt.messages)

    async def _take_turn(self, agent: Agent, prompt: str, messages: list[int]) -> None:
        self._messages = messages
        self.report(state="busy", detail="")
        self.seat.send(DeliveryProgress(messages=messages, state="submitted"))
        self._turn = turn = start_task(agent.answer(prompt), log_failure=False)
        self._interrupt_if_urgent()  # such a message may have come while the prompt was on its way
        self._display.refresh_status()
        try:
            await asyncio.wait([turn])
        finally:
            turn.cancel()
            self._turn = None
        self.report(partial="")
        self.seat.send(self._outcome_of(turn, prompt))

    def _outcome_of(self, turn: asyncio.Task[str], prompt: str) -> EndTurn | DeliveryProgress:
        messages = self._messages
        if turn.cancelled():
            self._display.note("Interrupted.")
            return DeliveryProgress(messages=messages, state="cancelled", reason=INTERRUPTED_REASON)
        if error := turn.exception():
            reason = _describe(error)
            self._display.note(reason, is_error=True)
            return DeliveryProgress(messages=messages, state="failed", reason=one_line(reason, 500))
        return EndTurn(
            key=next(self._reply_keys),
            reply=within_bytes(turn.result(), MAX_MESSAGE_BYTES),
            source="transcript",
            messages=messages,
            private=not messages,
            typed=None if messages else prompt,
        )

    def _on_mail(self, mail: Mail) -> None:
        self._inbox.mail = mail
        for order in self._inbox.orders:  # each asks for the screen, as this seat takes no keys
            self._inbox.finish(order)
            self.seat.send(OrderResult(order=order.id, screen=self._display.screen_text()))
        self._interrupt_if_urgent()
        self.wake()

    def _interrupt_if_urgent(self) -> None:
        if self._turn and self._inbox.wants_interrupt:
            self._inbox.note_interrupt()
            if self._inbox.mail.urgent not in self._messages:
                self.interrupt()


def _describe(error: BaseException) -> str:
    if isinstance(error, CspError | OSError):
        return str(error)
    log.error("a turn failed", exc_info=error)
    return f"The turn failed with {type(error).__name__}: {error}. The seat's log has more."
