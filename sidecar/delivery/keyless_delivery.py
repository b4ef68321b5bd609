"""Follow a prompt that was given to a CLI by a call, until the CLI reports that it has it.

No key is pressed, so the human keeps the keyboard. If a turn or a dialog comes between, the CLI
itself holds the prompt until that is over.
"""

from csp.protocol.sidecar import Prompt
from csp.protocol.text import plain
from csp.seat.clock import Now
from csp.sidecar.delivery.keyboard_delivery import DeliveryOutcome
from csp.sidecar.observation import input_box
from csp.sidecar.observation.cli_state import CliState, Observations

_RECEIPT_TIMEOUTS = 3  # the user's own hooks may run before the CLI tells of the prompt


class KeylessDelivery:
    holds_keys = echoed = is_ignored = False
    shown_as = ""

    def __init__(self, prompt: Prompt, observed: Observations, time: float) -> None:
        self.prompt, self.text = prompt, plain(prompt.text).strip("\n")
        self.outcome: DeliveryOutcome | None = None
        self._observed = observed
        self._free_since: float | None = time  # since when nothing has kept the CLI from taking it

    def on_prompt(self, reported: str) -> None:
        if input_box.is_same_text(self.text, reported):
            self.outcome = DeliveryOutcome("submitted")

    def on_work(self, time: float) -> None:
        """Work is no receipt: it may be a turn that the CLI began by itself."""

    def release_keys(self) -> None:
        """It holds no keys."""

    def step(self, cli: CliState, now: Now) -> bytes:
        if cli.state not in ("idle", "typing"):
            self._free_since = None
            return b""
        if self._free_since is None:
            self._free_since = now.time
        if now.is_past(self._free_since, self._observed.timeouts.receipt * _RECEIPT_TIMEOUTS):
            self.outcome = DeliveryOutcome(
                "unconfirmed", "it was sent, but the CLI gave no receipt"
            )
        return b""
