"""What a handler is given, and how it is tied to its method."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from csp.gateway.connections import Session
from csp.gateway.gateway import Gateway
from csp.gateway.room.room import Room
from csp.gateway.state.room_state import Seat
from csp.protocol import methods
from csp.protocol.errors import Refused
from csp.protocol.methods import P, R
from csp.protocol.rooms import JournalPosition
from csp.security.audit import Event


@dataclass(frozen=True)
class Call:
    """One call in progress: who makes it, and what its handler may use."""

    gateway: Gateway
    room: Room
    session: Session
    seat: Seat
    pass_on: Callable[
        [methods.Method[Any, Any], object], Awaitable[Any]
    ]  # calls as the same caller
    until_stored: ExitStack  # closes once the call has failed, or all that it changed is on disk

    def check_position(self, after: int) -> None:
        if after > self.room.state.seq:
            raise Refused(f"The journal ends at seq {self.room.state.seq}, before {after}.")

    def position(self) -> JournalPosition:
        return JournalPosition(seq=self.room.state.seq)

    def audit(
        self, method: methods.Method[Any, Any], detail: str, event: Event = "allowed"
    ) -> None:
        """Have the outcome of this call recorded. It refuses the call if that cannot be done."""
        who = self.session.token_info.id
        self.until_stored.enter_context(
            self.gateway.auditor.recording(event, who, method.name, detail)
        )


Handler = Callable[[Call, P], Awaitable[R]]
HANDLERS: dict[str, Handler[Any, Any]] = {}


def handles(method: methods.Method[P, R]) -> Callable[[Handler[P, R]], Handler[P, R]]:
    def register(handler: Handler[P, R]) -> Handler[P, R]:
        HANDLERS[method.name] = handler
        return handler

    return register
