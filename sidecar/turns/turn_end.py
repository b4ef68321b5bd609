"""Has a turn ended that no hook has closed? Hooks miss interrupts, and many programs have none."""

import itertools
from typing import Literal, NamedTuple

from csp.sidecar.clock import Now
from csp.sidecar.observation.cli_state import SETTLE_SECONDS, CliState, Observations
from csp.sidecar.observation.output_scanner import Status
from csp.sidecar.observation.screen_reply import ends_in_prompt

_STOP_SECONDS = 0.5  # a report of a stop must stand this long
_LAG_SECONDS = 5.0  # how far a report and a hook may trail each other on a loaded machine


class TurnEndDetector(NamedTuple):
    # `done` and `maybe done` have their reply on the screen. Only `done` can have an empty one.
    kind: Literal["done", "maybe done", "failed", "cancelled"]
    cause: str = ""


INTERRUPTED = TurnEndDetector("cancelled", "its turn was interrupted")


def ending(
    signs: Observations, condition: CliState, started: float, prompt: str, hooked: bool, now: Now
) -> TurnEndDetector | None:
    """`prompt` is what the program showed before the turn. `hooked`: its hooks are working."""
    if condition.state == "asking" or signs.tty.stopped_pid:
        return None
    status = signs.output.status
    if status and status.state == "working" and condition.state != "busy":  # in the background
        return INTERRUPTED if now.is_past(max(started, signs.last_change), _LAG_SECONDS) else None
    if status:
        return _by_report(signs, status, started, hooked, now)
    return _by_screen(signs, condition, started, prompt, hooked, now)


def _by_report(
    signs: Observations, status: Status, started: float, hooked: bool, now: Now
) -> TurnEndDetector | None:
    if status.state == "working":
        return None
    if status.at < started:  # it took the prompt, and never began
        overdue = now.is_past(started, _LAG_SECONDS)
        return (INTERRUPTED if hooked else TurnEndDetector("done")) if overdue else None
    awaits_hook = hooked and status.state == "done"
    if not now.is_past(status.at, _LAG_SECONDS if awaits_hook else _STOP_SECONDS):
        return None
    if status.state == "error":
        return TurnEndDetector("failed", status.message or error_on_screen(signs))
    was_cut_short = status.state != "done" and (hooked or bool(signs.profile.hooks))
    return INTERRUPTED if was_cut_short else TurnEndDetector("done")


def _by_screen(
    signs: Observations, condition: CliState, started: float, prompt: str, hooked: bool, now: Now
) -> TurnEndDetector | None:
    def quiet_for(seconds: float) -> bool:
        return now.is_past(started, seconds) and signs.quiet_for(seconds, now)

    if signs.works_in_silence:
        return None
    if prompt and signs.view.line_based:
        same = ends_in_prompt(signs.view.line_before_cursor, prompt)
        if (same or signs.at_prompt()) and quiet_for(
            SETTLE_SECONDS if same else signs.timeouts.quiet
        ):
            return TurnEndDetector("done")
    if (
        condition.state == "busy"
        or signs.has_stopped_reading
        or not quiet_for(signs.timeouts.quiet)
    ):
        return None
    if hooked:
        return INTERRUPTED
    if quiet_for(signs.timeouts.silence):
        return TurnEndDetector("done")
    return None if prompt else TurnEndDetector("maybe done")


def error_on_screen(signs: Observations) -> str:
    pattern, rows = signs.profile.screen.error, signs.view.rows
    starts = [y for y, row in enumerate(rows) if pattern and pattern.search(row)]
    if not (pattern and starts):
        return "the CLI reported an error: see its pane"
    return pattern.sub("", " ".join(itertools.takewhile(bool, rows[starts[-1] :])))
