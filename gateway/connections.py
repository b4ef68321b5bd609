"""Who is connected to the gateway: their sessions, and what a change of their tokens does."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Collection, Coroutine
from dataclasses import dataclass, field
from typing import Any

from csp.gateway.auth.login_links import LoginLinks
from csp.gateway.auth.tokens import TokenInfo, TokenStore
from csp.gateway.hub import Hub
from csp.gateway.room.seats import orders, roster
from csp.gateway.room.seats.orders import PendingOrder
from csp.gateway.state.room_state import Seat
from csp.protocol.errors import Code, Refused
from csp.protocol.names import HUMAN
from csp.protocol.terminals import OrderResult
from csp.system.tasks import start_task

Notify = Callable[[str, list[bytes]], Awaitable[None]]  # (method, the params of each, as JSON)


@dataclass(eq=False)
class Session:
    """One HTTP request or one WebSocket, with the streams that it follows."""

    token_info: TokenInfo
    notify: Notify | None = None
    hang_up: Callable[[], Coroutine[Any, Any, None]] | None = None
    streams: dict[str, "asyncio.Task[None]"] = field(default_factory=dict)

    def stream(self, name: str, feed: Coroutine[Any, Any, None]) -> None:
        if earlier := self.streams.get(name):
            earlier.cancel()
        self.streams[name] = start_task(feed)

    def close_as_revoked(self) -> None:
        if self.hang_up and "goodbye" not in self.streams:
            self.stream("goodbye", self.hang_up())

    async def tell(self, method: str, params: list[bytes]) -> bool:
        """Return whether it still listens."""
        if self.token_info.is_void:
            self.close_as_revoked()  # or one that has expired would just hear nothing more
        if self.notify is None or self.token_info.is_void:
            return False
        try:
            await self.notify(method, params)
        except ConnectionError:
            return False
        return True


class Connections:
    """The open sessions, and the sidecars that are connected or expected."""

    def __init__(self, room_name: str, hub: Hub, tokens: TokenStore, links: LoginLinks) -> None:
        self.sessions: set[Session] = set()  # those that last, and so can be hung up on
        self.sidecars: dict[str, Session] = {}
        self.chat_panes: dict[Session, str] = {}
        self._room_name = room_name
        self._hub = hub
        self._room = hub.room
        self._tokens = tokens
        self._links = links
        self._grace = hub.room.settings.timeouts.heartbeat  # for a sidecar to connect or answer
        self._expected: dict[str, asyncio.TimerHandle] = {}

        self.revoke(*(token for token in tokens.all() if token.seat not in hub.room.state.seats))
        for seat in hub.room.state.programs():
            self.expect(seat)

    def caller(self, token_info: TokenInfo) -> Seat:
        """Return the token's seat. Asked at every call, so a revocation takes effect at once."""
        if token_info.is_void:
            self._hang_up_on([token_info])  # it may just have expired
            raise self.no_such_token()
        return self._room.state.seats[token_info.seat]

    def no_such_token(self) -> Refused:
        cause = f"That token is missing, or not valid in room {self._room_name}."
        return Refused(f"{cause} `csp token` prints one.", Code.UNAUTHENTICATED)

    async def outcome_of(self, seat: str, pending: PendingOrder) -> OrderResult:
        """Wait for a sidecar to carry out an order. Refuse if it will not, or does not answer."""
        try:
            await self._hub.until(lambda: pending.done, self._grace)
        finally:
            orders.of(self._room, seat).pop(pending.order.id, None)
        if pending.done is None:
            raise Refused(f"The sidecar of {seat} did not answer. Look at its pane.")
        if pending.done.refusal:
            raise Refused(pending.done.refusal)
        return pending.done

    def expect(self, seat: Seat) -> None:
        """Give the seat's sidecar some time to connect, before the seat counts as offline."""
        if earlier := self._expected.get(seat.id):
            earlier.cancel()
        loop = asyncio.get_running_loop()
        self._expected[seat.id] = loop.call_later(self._grace, self._give_up_on, seat)

    def revoke(self, *token_infos: TokenInfo) -> None:
        """Void these tokens, and hang up on their holders. The human always has one."""
        self._tokens.revoke(*token_infos)
        self._tokens.of(HUMAN)
        if any(token_info.id == HUMAN for token_info in token_infos):
            self._links.void(None)  # its holder may have made links
        self._hang_up_on(token_infos)

    def evict(self, seat: Seat) -> None:
        """Void the seat's tokens. They stay on disk until the journal has the seat's removal."""
        self.sidecars.pop(seat.id, None)
        self._links.void(seat.id)
        token_infos = [each for each in self._tokens.all() if each.seat == seat.id]
        self._tokens.void(*token_infos)
        self._hang_up_on(token_infos)

        async def erase() -> None:
            with contextlib.suppress(Refused):
                await self._hub.eventually_synced()
                self._tokens.erase(*token_infos)

        start_task(erase())

    def _hang_up_on(self, token_infos: Collection[TokenInfo]) -> None:
        for session in self.sessions:
            if session.token_info in token_infos:
                session.close_as_revoked()

    def close(self, session: Session) -> None:
        for stream in session.streams.values():
            stream.cancel()
        self.sessions.discard(session)
        self.chat_panes.pop(session, None)
        for name in [name for name, holder in self.sidecars.items() if holder is session]:
            del self.sidecars[name]
            roster.detach(self._room, self._room.state.seats[name])
            self.expect(self._room.state.seats[name])
        self._hub.publish()

    def _give_up_on(self, seat: Seat) -> None:
        if self._room.state.seats.get(seat.id) is seat:
            roster.give_up_on(self._room, seat)
            self._hub.publish()
