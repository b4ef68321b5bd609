"""Carry out the gateway's orders, one at a time and each once at most."""

from collections import deque

from csp.protocol.terminals import Order, OrderResult, bytes_of_key
from csp.protocol.text import plain
from csp.seat.clock import NEVER, Now
from csp.seat.inbox import Inbox
from csp.sidecar.dialogs.dialog_tracker import DialogAnswer, DialogClosed, DialogTracker
from csp.sidecar.observation.cli_state import SETTLE_SECONDS, CliState, Observations

_ENDED = "[The program has ended.]"
_APPLICATION_ARROWS = 1  # the DEC private mode
_KEY_GAP_SECONDS = 0.06  # in one burst, a program would take Enter for part of a paste
_LONGEST_WAIT_SECONDS = 3.0  # for a screen that never stands still

OrderEffect = bytes | DialogAnswer | DialogClosed | OrderResult


class OrderRunner:
    def __init__(self, observed: Observations, inbox: Inbox, dialogs: DialogTracker) -> None:
        self.reclaimed = 0  # grants up to this seq have ended at a key of the human's
        self._observed = observed
        self._inbox = inbox
        self._dialogs = dialogs
        self._begun: tuple[str, deque[str]] | None = None  # an order's id, and its keys to come
        self._acted = NEVER

    def note_human(self) -> None:
        self.reclaimed = max(self.reclaimed, self._inbox.mail.lent)

    def on_exit(self) -> list[OrderResult]:
        looks = (order for order in self._inbox.orders if order.kind != "answer")
        return [*self._dialogs.on_exit(), *(OrderResult(order=o.id, screen=_ENDED) for o in looks)]

    def step(self, cli: CliState, is_delivering: bool, now: Now) -> list[OrderEffect]:
        if not self._inbox.orders:
            return []
        order = self._inbox.orders[0]
        effects = self._advance(order, cli, is_delivering, now)
        if any(isinstance(effect, OrderResult) or order.kind == "answer" for effect in effects):
            self._inbox.finish(order)
        if effects:
            now.look_again()
        return effects

    def _advance(
        self, order: Order, cli: CliState, is_delivering: bool, now: Now
    ) -> list[OrderEffect]:
        observed = self._observed
        if order.kind == "answer":
            return self._dialogs.answer(order, now) if observed.view_is_current else []
        if order.grant is not None and order.grant <= self.reclaimed:
            return [OrderResult(order=order.id, refusal="The human has taken that terminal back.")]
        if self._begun is None or self._begun[0] != order.id:
            self._begun = (order.id, self._keys_of(order))
            self._acted = now.time
        if keys := self._begun[1]:
            if cli.state == "asking":
                return [OrderResult(order=order.id, refusal=f"It asks the human: {cli.detail}.")]
            may_press = observed.view_is_current and not is_delivering
            is_due = may_press and now.is_past(self._acted, _KEY_GAP_SECONDS)
            return [self._press(keys.popleft(), now)] if is_due else []
        pause = SETTLE_SECONDS if order.kind == "press" else 0
        is_still = now.is_past(self._acted, pause) and observed.quiet_for(pause, now)
        if is_still or now.is_past(self._acted, _LONGEST_WAIT_SECONDS):
            return [OrderResult(order=order.id, screen="\n".join(observed.view.rows).rstrip())]
        return []

    def _keys_of(self, order: Order) -> deque[str]:
        is_application = self._observed.output.modes.get(_APPLICATION_ARROWS, False)
        text = plain(order.text).replace("\n", "\r")
        keys = (bytes_of_key(key, is_application) for key in order.keys)
        return deque(filter(None, [text, *keys]))

    def _press(self, keys: str, now: Now) -> bytes:
        """Press keys that count as the human's draft, so that no delivery is typed over them."""
        self._acted = self._observed.last_key = now.time
        for key in [keys] if keys.startswith("\x1b") else keys:
            self._observed.typed.press(key.encode())
        return keys.encode()
