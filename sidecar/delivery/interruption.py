"""Stop a busy CLI for an urgent message."""

from csp.seat.clock import NEVER, Now
from csp.sidecar.observation import input_box
from csp.sidecar.observation.cli_state import SETTLE_SECONDS, CliState, Observations

_INTERRUPT_SECONDS = 15.0
_RESTORE_SECONDS = 2.0  # on a loaded machine, the prompt comes back well after the stop
_NARROWEST_ROW = 10


def interrupt_key(observed: Observations, now: Now) -> bytes | None:
    """Return the key that stops the CLI, if it has one and would take it that way now."""
    key = observed.profile.keys.interrupt
    box = observed.profile.screen.box
    # If the box is out of view, the key would close a menu, unless it only shows between turns.
    keeps_box = box and not observed.profile.paste_mode_is_state
    covered = box and keeps_box and input_box.contents(box, observed.view) is None
    ignores_keys = keeps_box and observed.has_stopped_reading
    if not key or covered or ignores_keys or not observed.keys_have_paused(now):
        return None
    return key.encode()


def shows_restored(prompt: str, observed: Observations) -> bool:
    """Whether the CLI has put this interrupted prompt back, and the human has not touched it."""
    box = observed.profile.screen.box
    is_untouched = observed.last_key < observed.output.last_stopped
    if not (prompt and box and box.restores_prompt and is_untouched):
        return False
    return input_box.box_shows(box, observed.view, prompt)


class Interruption:
    """Holds the keyboard from the interrupt key until the CLI has stopped.

    A CLI that is stopped before its first word may put the prompt back in its input box. If that
    is exactly our own prompt, it is erased, or it would block the urgent message as a draft.
    """

    def __init__(self, observed: Observations, prompt: str | None, time: float) -> None:
        self.done = False
        self._observed = observed
        self._prompt = prompt  # to erase
        self._since = time
        self._erased_at = NEVER

    def step(self, cli: CliState, now: Now) -> bytes:
        observed = self._observed
        box = observed.profile.screen.box
        if now.is_past(self._since, _INTERRUPT_SECONDS):
            self.done = True
        elif cli.state != "busy" and now.is_past(self._erased_at, SETTLE_SECONDS):
            if observed.has_stopped_reading or not observed.quiet_for(SETTLE_SECONDS, now):
                return b""
            prompt = self._prompt
            erase = observed.profile.keys.erase_line
            if prompt and erase and box and input_box.box_shows(box, observed.view, prompt):
                self._prompt = None
                self._erased_at = now.time
                now.look_again()
                presses = 2 * (prompt.count("\n") + 1) + len(prompt) // _NARROWEST_ROW
                return erase.encode() * presses
            self.done = not (prompt and erase) or observed.quiet_for(_RESTORE_SECONDS, now)
        return b""
