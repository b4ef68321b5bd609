"""What a handler is given, and how it is tied to its method."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from csp.gateway.auth import scopes
from csp.gateway.connections import Session
from csp.gateway.gateway import Gateway
from csp.gateway.room.room import Room
from csp.gateway.rpc import streams
from csp.gateway.state.room_state import Seat
from csp.protocol.methods import Method, P, R
from csp.protocol.model import Model
from csp.protocol.rooms import JournalPosition
from csp.security.audit import Event


@dataclass(frozen=True)
class Call:
    """One call in progress: who makes it, and what its handler may use."""

    gateway: Gateway
    room: Room
    session: Session
    seat: Seat
    method: Method[Any, Any]
    pass_on: Callable[[Method[Any, Any], object], Awaitable[Any]]  # calls as the same caller
    until_stored: ExitStack  # closes once the call has failed, or all that it changed is on disk

    def position(self) -> JournalPosition:
        return JournalPosition(seq=self.room.state.seq)

    def audit(self, detail: str, event: Event = "allowed") -> None:
        """Have the outcome of this call recorded. It refuses the call if that cannot be done."""
        who = self.session.token_info.id
        recording = self.gateway.auditor.recording(event, who, self.method.name, detail)
        self.until_stored.enter_context(recording)

    def masked(self, result: R) -> R:
        """Hide the user's keys in a result that comes from a file or another program."""
        return self.gateway.masking.latest.model(result)

    def stream_view(self, name: str, look: Callable[[], Model]) -> JournalPosition:
        """Send the caller what `look` sees, now and whenever it differs."""
        self.session.stream(name, streams.changes(self.gateway.hub, self.session, name, look))
        return self.position()

    def may_call(self, method: Method[Any, Any]) -> bool:
        is_in_scope = scopes.allow(self.session.token_info.scopes, method.name)
        return is_in_scope and self.seat.role in method.roles


Handler = Callable[[Call, P], Awaitable[R]]
HANDLERS: dict[str, Handler[Any, Any]] = {}


def handles(method: Method[P, R]) -> Callable[[Handler[P, R]], Handler[P, R]]:
    return lambda handler: HANDLERS.setdefault(method.name, handler)


def forward(method: Method[P, R], command: Callable[[Room, Seat, P], R | None]) -> None:
    """Serve a method by one command of the room. If it returns None, answer with the position."""

    async def handler(call: Call, params: P) -> Model:
        return command(call.room, call.seat, params) or call.position()

    HANDLERS[method.name] = handler
