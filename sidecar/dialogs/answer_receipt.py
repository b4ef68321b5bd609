"""An answer to a dialog counts only once the CLI shows that it has taken it."""

from dataclasses import dataclass

from csp.protocol.terminals import OrderResult
from csp.seat.clock import Now
from csp.sidecar.dialogs.dialog_reader import Dialog
from csp.sidecar.observation.output_scanner import Status

_TIMEOUT_SECONDS = 5.0
_NOT_TAKEN = "It was given the answer, but still shows that dialog. Look at its pane."


@dataclass
class GivenAnswer:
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
        is_late = now.is_past(self.time, _TIMEOUT_SECONDS)
        return OrderResult(order=self.order, refusal=_NOT_TAKEN) if is_late else None

    def _is_another(self, dialog: Dialog) -> bool:
        """A dialog loses its call when it is answered, which alone is no sign of anything."""
        before = self.dialog
        if dialog.call and before.call and dialog.call.id != before.call.id:
            return True
        return before.keys is not None and dialog.rows != before.rows
