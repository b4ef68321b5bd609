"""Detect the end of a turn without a hook. Hooks miss interrupts, and many programs have none."""

import itertools
from typing import Literal, NamedTuple

from csp.seat.clock import Now
from csp.seat.outbox import INTERRUPTED_REASON
from csp.sidecar.observation.cli_state import SETTLE_SECONDS, CliState, Observations
from csp.sidecar.observation.output_scanner import Status
from csp.sidecar.observation.screen_reply import ends_in_prompt

_STOP_SECONDS = 0.5  # a report of a stop must stand this long
_LAG_SECONDS = 5.0  # how far a report and a hook may trail each other on a loaded machine


class TurnEnd(NamedTuple):
    # `done` and `maybe done` have their reply on the screen. Only `done` can have an empty one.
    kind: Literal["done", "maybe done", "failed", "cancelled"]
    cause: str = ""


INTERRUPTED = TurnEnd("cancelled", INTERRUPTED_REASON)


def detect_turn_end(
    observed: Observations, cli: CliState, started: float, prompt: str, hooked: bool, now: Now
) -> TurnEnd | None:
    """`prompt` is what the program showed before the turn. `hooked`: its hooks are working."""
    if cli.state == "asking" or observed.tty.stopped_pid:
        return None
    status = observed.output.status
    if status and status.state == "working" and cli.state != "busy":  # in the background
        has_stopped = now.is_past(max(started, observed.last_change), _LAG_SECONDS)
        return INTERRUPTED if has_stopped else None
    if status:
        return _by_report(observed, status, started, hooked, now)
    return _by_screen(observed, cli, started, prompt, hooked, now)


def _by_report(
    observed: Observations, status: Status, started: float, hooked: bool, now: Now
) -> TurnEnd | None:
    if status.state == "working":
        return None
    if observed.reply_lag and not now.is_past(status.at, observed.reply_lag):
        return None
    if status.at < started:  # it took the prompt, and never began
        overdue = now.is_past(started, _LAG_SECONDS)
        return (INTERRUPTED if hooked else TurnEnd("done")) if overdue else None
    awaits_hook = hooked and status.state == "done"
    if not now.is_past(status.at, _LAG_SECONDS if awaits_hook else _STOP_SECONDS):
        return None
    if status.state == "error":
        return TurnEnd("failed", status.message or error_on_screen(observed))
    was_cut_short = status.state != "done" and (hooked or bool(observed.profile.hooks))
    return INTERRUPTED if was_cut_short else TurnEnd("done")


def _by_screen(
    observed: Observations, cli: CliState, started: float, prompt: str, hooked: bool, now: Now
) -> TurnEnd | None:
    def quiet_for(seconds: float) -> bool:
        return now.is_past(started, seconds) and observed.quiet_for(seconds, now)

    if observed.works_in_silence:
        return None
    if prompt and observed.view.line_based:
        same = ends_in_prompt(observed.view.line_before_cursor, prompt)
        pause = SETTLE_SECONDS if same else observed.timeouts.quiet
        if (same or observed.at_prompt()) and quiet_for(pause):
            return TurnEnd("done")
    is_at_work = cli.state == "busy" or observed.has_stopped_reading
    if is_at_work or not quiet_for(observed.timeouts.quiet):
        return None
    if hooked:
        return INTERRUPTED
    if quiet_for(observed.timeouts.silence):
        return TurnEnd("done")
    return None if prompt else TurnEnd("maybe done")


def error_on_screen(observed: Observations) -> str:
    pattern = observed.profile.screen.error
    rows = observed.view.rows
    starts = [y for y, row in enumerate(rows) if pattern and pattern.search(row)]
    if not (pattern and starts):
        return "the CLI reported an error: see its pane"
    return pattern.sub("", " ".join(itertools.takewhile(bool, rows[starts[-1] :])))
