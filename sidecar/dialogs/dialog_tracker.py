"""Offer the CLI's dialog to the room, and give it the human's answer if it is still the same one.

A dialog gets its key once it has stood still for a moment. It loses that key when it changes or
closes, or when the human presses anything but an arrow in its pane. An answer names the key.
"""

import itertools
import re
from dataclasses import dataclass
from typing import NamedTuple

from csp.config.profile_schema import Answers
from csp.protocol.approvals import ApprovalRequest
from csp.protocol.terminals import Order, OrderResult
from csp.seat.clock import NEVER, Now
from csp.sidecar.dialogs import dialog_reader
from csp.sidecar.dialogs.dialog_reader import Dialog
from csp.sidecar.observation.cli_state import KEY_SECONDS, CliState, Observations
from csp.sidecar.observation.full_screen import DrawnText
from csp.sidecar.observation.output_scanner import Status
from csp.sidecar.pending_call import PendingCall

_ARROW = re.compile(rb"\x1b(?:\[[\d;:]*|O)[ABCD]")
_STILL_SECONDS = 0.15
_RIVAL_SECONDS = 0.5  # for the transcript to tell of another call that fits the dialog too
_LAG_SECONDS = 2.0  # how far a hook or a transcript may trail the screen, or the screen a key
_ANSWER_SECONDS = 5.0
_GONE = "That dialog has gone, or changed. Nothing was done."
_NO_SUCH_ANSWER = "That dialog has no such answer. Nothing was done."
_NOT_TAKEN = "The CLI got the answer, but still shows that dialog. Check its pane."


class DialogAnswer(NamedTuple):
    """An answer for the adapter to give, which then says whether it could."""

    order: Order
    call: PendingCall


class DialogClosed(NamedTuple):
    """Tells the adapter that this call no longer waits for the human."""

    call: PendingCall


@dataclass
class GivenAnswer:
    """An answer to a dialog, which counts only once the CLI shows that it has taken it."""

    order: str
    dialog: Dialog
    status: Status | None  # the CLI's last report before it
    time: float | None  # None while the adapter is still giving it

    def outcome(
        self, is_asking: bool, dialog: Dialog | None, status: Status | None, now: Now
    ) -> OrderResult | None:
        """Return None while it is too early to tell."""
        if self.time is None:
            return None
        if not is_asking or status != self.status or (dialog and self._is_another(dialog)):
            return OrderResult(order=self.order)
        is_late = now.is_past(self.time, _ANSWER_SECONDS)
        return OrderResult(order=self.order, refusal=_NOT_TAKEN) if is_late else None

    def _is_another(self, dialog: Dialog) -> bool:
        """A dialog loses its call when it is answered, which alone is no sign of anything."""
        before = self.dialog
        if dialog.call and before.call and dialog.call.id != before.call.id:
            return True
        return before.keys is not None and dialog.rows != before.rows


class DialogTracker:
    def __init__(self, observed: Observations, run_id: str) -> None:
        self.offered: ApprovalRequest | None = None
        self._observed = observed
        self._keys = (f"{run_id}-{number}" for number in itertools.count(1))
        self._dialog: Dialog | None = None
        self._shown: set[str] = set()  # the calls that it has asked about since it last worked
        self._since = NEVER
        self._touched = NEVER
        self._answered = NEVER
        self._unconfirmed: Answers | None = None  # its key is pressed, and Enter may have to follow
        self._given: GivenAnswer | None = None

    def pending_request(self, is_asking: bool) -> ApprovalRequest | None:
        """Return what the room is to show. An answered dialog stays until its outcome is known."""
        if self._given:
            return self._given.dialog.request
        return self.offered if is_asking else None

    def on_adapter_result(self, order: Order, refusal: str, time: float) -> list[OrderResult]:
        if self._given and not refusal:
            self._given.time = time
            return []
        self._given = None
        return [OrderResult(order=order.id, refusal=refusal)]

    def on_exit(self) -> list[OrderResult]:
        """Count the last answer as taken, since some answers end the program."""
        return [OrderResult(order=self._given.order)] if self._given else []

    def note_keys(self, keys: list[bytes], time: float) -> None:
        if not (keys and all(map(_ARROW.fullmatch, keys))):
            self.offered = None
            self._touched = time if self._dialog else NEVER
        self._unconfirmed = None

    def step(self, cli: CliState, now: Now) -> list[bytes | DialogClosed | OrderResult]:
        if self._unconfirmed and now.is_past(self._answered, _LAG_SECONDS):
            self._unconfirmed = None
        if self._unconfirmed and dialog_reader.lacks_enter(self._observed, self._unconfirmed):
            self._unconfirmed = None
            if self._given and (echoed := dialog_reader.read(self._observed, cli.detail)):
                self._given.dialog = self._given.dialog._replace(rows=echoed.rows)
            return [b"\r"]
        is_asking = cli.state == "asking"
        if is_asking and not self._observed.view_is_current:
            return []
        before = self._dialog
        dialog = dialog_reader.read(self._observed, cli.detail) if is_asking else None
        if (dialog and dialog.identity) != (before and before.identity):
            self._dialog = dialog
            self._since = now.time
            self.offered = None
        done = self._check_answer(is_asking, now)
        if dialog and not (self.offered or self._given) and self._has_settled(dialog, now):
            self.offered = dialog.request.model_copy(update={"key": next(self._keys)})
        if dialog and dialog.call:
            self._shown.add(dialog.call.id)
        if is_asking:
            return [*done]
        shown, self._shown = self._shown, set()
        closed = (c for c in self._observed.calls if c.id in shown or cli.state == "idle")
        return [*done, *map(DialogClosed, closed)]

    def answer(
        self, order: Order, now: Now
    ) -> list[bytes | DialogAnswer | DialogClosed | OrderResult]:
        """Give the order's answer, if its dialog is still open. The view must be current."""
        dialog = self._dialog
        if not (dialog and self.offered and self.offered.key == order.dialog):
            return [OrderResult(order=order.id, refusal=_GONE)]
        answered = dialog._replace(request=self.offered)
        status = self._observed.output.status
        if dialog.keys is None and dialog.call:
            self._given = GivenAnswer(order.id, answered, status, None)
            return [DialogAnswer(order, dialog.call)]
        wanted = f"answer {order.text}" if order.verdict == "answer" else order.verdict
        if not (keys := (dialog.keys or {}).get(wanted)):
            return [OrderResult(order=order.id, refusal=_NO_SUCH_ANSWER)]
        self.offered = None
        self._answered = now.time
        self._unconfirmed = dialog.recipe
        self._given = GivenAnswer(order.id, answered, status, now.time)
        self._observed.drawn = DrawnText(self._observed.view) if status else None
        # Without its call, no rule can press again at a dialog that is only slow to close.
        return [keys.encode(), *([DialogClosed(dialog.call)] if dialog.call else [])]

    def _check_answer(self, is_asking: bool, now: Now) -> list[OrderResult]:
        observed = self._observed
        awaits_enter = is_asking and self._unconfirmed and self._unconfirmed.chosen
        can_tell = observed.view_is_current or observed.output.status
        if not self._given or awaits_enter or not can_tell:
            return []
        # A dialog that the CLI does not report can close and open again between two looks.
        has_closed = observed.unreported_dialog() and observed.gone_from_view()
        is_open = is_asking and not has_closed
        done = self._given.outcome(is_open, self._dialog, observed.output.status, now)
        if done:
            self._given = None
            self.offered = None
            observed.drawn = None
        return [done] if done else []

    def _has_settled(self, dialog: Dialog, now: Now) -> bool:
        wait = _STILL_SECONDS
        if dialog.keys and dialog.request.tool:
            wait = _RIVAL_SECONDS
        elif self._observed.reports_calls and not (dialog.call and dialog.call.is_whole):
            wait = _LAG_SECONDS  # the call that it is about may yet be told of
        is_new = self._since > self._answered and dialog.call
        return (
            now.is_past(self._since, wait)
            and now.is_past(self._touched, KEY_SECONDS)
            and bool(is_new or now.is_past(self._answered, _LAG_SECONDS))
        )
