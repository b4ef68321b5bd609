"""Stop a busy CLI for an urgent message."""

from csp.sidecar.clock import NEVER, Now
from csp.sidecar.observation import input_box
from csp.sidecar.observation.cli_state import SETTLE_SECONDS, CliState, Observations

_MAX_SECONDS = 15.0
_RESTORE_SECONDS = 2.0  # on a loaded machine, the prompt comes back well after the stop
_NARROWEST_ROW = 10


class Interruption:
    """Holds the keyboard from the interrupt key until the CLI has stopped.

    A CLI that is stopped before its first word may put the prompt back in its input box. If that
    is exactly our own prompt, it is erased, or it would block the urgent message as a draft.
    """

    def __init__(self, signs: Observations, prompt: str | None, time: float) -> None:
        self.done = False
        self._signs = signs
        box = signs.profile.screen.box
        self._prompt = prompt if box and input_box.contents(box, signs.view) == "" else None
        self._since = time
        self._erased_at = NEVER

    def step(self, condition: CliState, now: Now) -> bytes:
        signs, box = self._signs, self._signs.profile.screen.box
        if now.is_past(self._since, _MAX_SECONDS):
            self.done = True
        elif condition.state != "busy" and now.is_past(self._erased_at, SETTLE_SECONDS):
            if signs.has_stopped_reading or not signs.quiet_for(SETTLE_SECONDS, now):
                return b""
            prompt, erase = self._prompt, signs.profile.keys.erase_line
            if prompt and erase and box and input_box.box_shows(box, signs.view, prompt):
                self._prompt, self._erased_at = None, now.time
                now.look_again()
                presses = 2 * (prompt.count("\n") + 1) + len(prompt) // _NARROWEST_ROW
                return erase.encode() * presses
            self.done = not (prompt and erase) or signs.quiet_for(_RESTORE_SECONDS, now)
        return b""
