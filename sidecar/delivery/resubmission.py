"""Submit a prompt again whose receipt has proved false.

Work that follows the submit key counts as a receipt. But it may be a turn that the CLI began by
itself at that moment, whose dialog ignored the key. When that turn ends, the text is still in the
input box, and what the CLI said is no answer to it. Or the CLI has emptied its box and dropped the
text. That shows where it reports each prompt, and the message then fails. It also fails if its
text is back in the input of a full-screen program without a profile, whose dialog took the key.
"""

from collections.abc import Sequence
from dataclasses import replace

from csp.seat.clock import NEVER, Now
from csp.sidecar.observation import full_screen, input_box
from csp.sidecar.observation.cli_state import CliState, Observations
from csp.sidecar.turns.turn_end import detect_turn_end
from csp.sidecar.turns.turn_tracker import Turn, TurnEffect, TurnTracker

_MAX_PRESSES = 2
_NOT_TAKEN = "its CLI has left the text in its input: clear the text, and retry"
_DROPPED = "its CLI began its own turn at the same moment, and dropped the text: retry it"
_START_CHARS = 30


class Resubmission:
    """Watches the open turn for signs that the CLI never took its prompt."""

    def __init__(self, observed: Observations, turns: TurnTracker) -> None:
        self._observed = observed
        self._turns = turns
        self._key = ""  # of the last turn that needed another press
        self._presses = 0

    def step(self, cli: CliState, is_urgent: bool, now: Now) -> Sequence[TurnEffect | bytes] | None:
        """Return None if the turn is to end in the usual way. `is_urgent`: CSP may interrupt it."""
        observed = self._observed
        turn = self._turns.current
        if turn is None or turn.interrupted:
            return None
        is_in_the_box = self._is_in_the_box(turn)
        is_untouched = turn.messages and observed.last_key < turn.started
        is_back = is_untouched and observed.entered and observed.entered.is_in(observed.view)
        if not (is_in_the_box or is_back or self._began_another_prompt(turn)):
            return None
        started = turn.started if turn.said is None else NEVER
        end = detect_turn_end(observed, cli, started, "", False, now)
        if end is None:
            return None
        if not is_in_the_box:
            cause = full_screen.MET_A_DIALOG if is_back else _DROPPED
            return self._turns.abandon("failed", cause) if observed.view_is_current else []
        is_touched = is_urgent or observed.last_key > turn.started
        if is_touched and end.kind == "cancelled":  # a CLI puts an interrupted prompt back
            return None
        if turn.key != self._key:
            self._key = turn.key
            self._presses = 0
        if is_touched or self._presses == _MAX_PRESSES:
            return self._turns.abandon("failed", _NOT_TAKEN)
        if not observed.view_is_current:
            return []
        self._presses += 1
        self._turns.begin_delivered(replace(turn, said=None, added=""), bool(turn.echo), now.time)
        now.look_again()
        return [observed.submit_key]

    def _began_another_prompt(self, turn: Turn) -> bool:
        """Whether it reports another prompt than ours. A slash command may stand for any."""
        heard = self._turns.last_prompt
        if not (self._observed.profile.reports_prompts and turn.messages) or heard is None:
            return False
        is_ours = turn.hooked or input_box.is_same_text(turn.prompt[:_START_CHARS], heard)
        return not (is_ours or turn.prompt.startswith("/"))

    def _is_in_the_box(self, turn: Turn) -> bool:
        box = self._observed.profile.screen.box
        view = self._observed.view
        text = turn.prompt
        if not (box and turn.messages) or turn.hooked:
            return False
        if not input_box.box_shows(box, view, text):
            return False
        # The cursor is not behind a text that is folded, or that the key gave a line break.
        shown = input_box.contents(box, view, text) or ""
        return shown.split() == turn.shown_as.split() or input_box.cursor_follows(view, text)
