"""A seat's calls to the gateway: in order, and kept until each has been answered."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

import structlog

from csp.client import websocket
from csp.protocol import methods
from csp.protocol.errors import Code, Refused
from csp.protocol.model import Nothing
from csp.protocol.sidecar import Attach, Claim, EndTurn, Mail, Prompt, StateReport
from csp.seat.enrollment import Enrollment
from csp.seat.outbox import Call, Outbox
from csp.seat.reply_store import ReplyStore

_METHODS: dict[type, methods.Method[Any, Any]] = {
    method.params: method
    for method in methods.METHODS.values()
    if methods.ATTACHED in method.traits
}
# A call is repeated after these refusals. Any other refusal would only block what waits behind it.
_TRANSIENT = {Code.NOT_STORED, Code.UNAUTHENTICATED, Code.FORBIDDEN}

log = structlog.get_logger()


class Uplink:
    """A seat's connection to the gateway, which outlasts the gateway's restarts."""

    def __init__(self, enrollment: Enrollment, replies: ReplyStore) -> None:
        self._enrollment = enrollment
        self._replies = replies
        self._left_behind: list[EndTurn] | None = None  # None until it has looked
        self._outbox = Outbox()
        self._mail: Mail | None = None  # the latest on this connection
        self._confirmed: set[str] = set()  # the orders that were still wanted after they arrived
        self._has_work = asyncio.Event()
        self._flushed = asyncio.Event()

    def send(self, *calls: Call | StateReport) -> None:
        for call in calls:
            if isinstance(call, EndTurn):
                self._replies.keep(call)
            self._outbox.add(call)
            self._flushed.clear()
            self._has_work.set()

    async def flush(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._flushed.wait(), seconds)

    async def run(
        self,
        identity: Attach,
        on_mail: Callable[[Mail], None],
        on_claimed: Callable[[Prompt | None], None],
    ) -> None:
        self._identity = identity
        self._on_mail = on_mail
        self._on_claimed = on_claimed
        await websocket.stay_connected(
            self._enrollment.room,
            token=lambda: asyncio.to_thread(self._take_seat),
            converse=self._converse,
            listener=lambda _, params: self._take_mail(Mail.model_validate(params)),
        )

    def _take_seat(self) -> str:
        token = self._enrollment.token()
        if self._left_behind is None:
            self._left_behind = self._replies.left_behind()
        return token

    def _take_mail(self, mail: Mail) -> None:
        self._mail = mail
        confirmed = [order for order in mail.orders if order.id in self._confirmed]
        self._on_mail(mail.model_copy(update={"orders": confirmed}))
        if len(confirmed) < len(mail.orders):
            self._has_work.set()

    async def _confirm_new_orders(self, connection: websocket.Connection) -> None:
        """Hand on the orders that still stand after a call to the gateway and back.

        A seat that was stopped, or cut off, reads an order long after the human was told that
        it had failed. The mail that takes it back arrives before the answer to any later call.
        """
        arrived = {order.id for order in self._mail.orders} if self._mail else set()
        if not arrived <= self._confirmed:
            await connection.call(methods.GET_CALLER, Nothing())
            self._confirmed = arrived
            assert self._mail
            self._take_mail(self._mail)

    async def _converse(self, connection: websocket.Connection) -> None:
        self._mail = None
        if self._left_behind:  # first, or the gateway would have the CLI do those turns again
            early = self._identity.model_copy(update={"has_replies": True})
            await connection.call(methods.ATTACH, early)
        while self._left_behind:
            await self._call(connection, self._left_behind[0])
            del self._left_behind[0]
        await connection.call(methods.ATTACH, self._identity)
        self._outbox.note_new_connection()
        while True:
            self._has_work.clear()
            await self._confirm_new_orders(connection)
            call = self._outbox.first()
            if call is None:
                self._flushed.set()
                await self._has_work.wait()
                continue
            if isinstance(call, StateReport):
                await connection.call(methods.REPORT, call)
            else:
                await self._call(connection, call)
            self._outbox.note_answer(call)

    async def _call(self, connection: websocket.Connection, call: Call) -> None:
        method = _METHODS[type(call)]
        result = None
        try:
            result = await connection.call(method, call)
        except Refused as error:
            if error.code in _TRANSIENT:
                raise
            log.error("call refused", method=method.name, cause=str(error))
        if isinstance(call, EndTurn):
            self._replies.forget(call.key)
        if isinstance(call, Claim):
            self._on_claimed(result.prompt if result else None)
