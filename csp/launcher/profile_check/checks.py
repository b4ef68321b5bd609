"""What a profile should be able to do with its CLI, tried in turn. Nothing needs the model to obey.

Each step leaves the seat as the next one needs it, so the first fault ends the trial.
"""

import os
import signal
from collections.abc import Iterator
from typing import Literal, NamedTuple

from csp.launcher import pane_supervisor
from csp.launcher.profile_check.harness import Harness
from csp.protocol.deliveries import GONE_WRONG
from csp.protocol.text import count, one_line
from csp.sidecar.observation.cli_state import KEY_SECONDS
from csp.sidecar.profiles.setup import files_of

Level = Literal["ok", "note", "FAULT"]
Result = tuple[Level, str]

_MODEL_SECONDS = 120.0
_DRAFT = "draft"
_WORD = "marmalade"


class Finding(NamedTuple):
    ability: str
    level: Level
    text: str


class _Words(NamedTuple):
    short: str
    long: str
    slow: str


_TO_AN_AGENT = _Words(
    short=f"This is a test. Use no tool, and reply with the word {_WORD}.",
    long="This is a test of a long message. Use no tool, and reply with one word.\n"
    + "\n".join(f"This is line {number}, which is only here to fill it." for number in range(60)),
    slow="This is a test. Use no tool, and count from 1 to 1000, one number a line.",
)
_TO_A_SHELL = _Words(short=f"echo {_WORD}", long="echo " + "long " * 100, slow="sleep 30")


class _Fault(Exception):
    pass


def try_each(trial: Harness) -> Iterator[Finding]:
    steps = {
        "ready": _ready,
        "draft": _draft,
        "reply": _reply,
        "long text": _long_text,
        "interrupt": _interrupt,
        "state": _state,
        "resume": _resume,
        "dialogs": _dialogs,
    }
    for ability, step in (steps | ({"set-up": _setup} if trial.profile.setup else {})).items():
        try:
            yield Finding(ability, *step(trial))
        except _Fault as fault:
            yield Finding(ability, "FAULT", str(fault))
            return


def _ready(trial: Harness) -> Result:
    def has_settled() -> bool:
        seat = trial.seat()
        return seat.state in ("idle", "asking") or (seat.state == "offline" and _has_exited(trial))

    trial.comes_true(has_settled, trial.timeouts.start + trial.timeouts.quiet + KEY_SECONDS)
    if (seat := trial.seat()).state == "asking":
        raise _Fault(f"It asks: {seat.detail} Start it here by itself, answer, and check again.")
    if seat.state != "idle":
        raise _Fault(f"{_condition(trial)} See `screen.box` and `screen.prompt`.")
    if trial.profile.reports_state and not seat.self_reported:
        return "note", f"It was expected to report its state, and did not: {seat.evidence[-1]}."
    return "ok", f"Idle: {'; '.join(seat.evidence)}."


def _draft(trial: Harness) -> Result:
    trial.press(*_DRAFT)
    trial.comes_true(lambda: trial.seat().state == "typing", trial.timeouts.paste)
    # Any key holds messages for a moment. Only what is seen after that counts.
    patience = KEY_SECONDS + trial.timeouts.quiet
    if trial.comes_true(lambda: trial.seat().state != "typing", patience):
        raise _Fault(f"A draft was not seen as one. {_condition(trial)} See `screen.box`.")
    evidence = trial.seat().evidence[-1]
    trial.press(*["BSpace"] * len(_DRAFT))
    if not trial.comes_true(lambda: trial.seat().state == "idle", trial.timeouts.paste):
        raise _Fault(f"The draft was erased. {_condition(trial)} See `screen.box.placeholder`.")
    return "ok", f"It holds messages until it is erased: {evidence}."


def _reply(trial: Harness) -> Result:
    seq = _exchange(trial, _words(trial).short, "See `keys.submit` and `paste.submit_delay`.")
    if not (replies := trial.thread(seq).replies):
        return "note", "The turn ended with no words."
    reply, profile = replies[-1], trial.profile
    quoted = f'"{one_line(reply.content, 60)}"'
    if reply.source != "screen":
        return "ok", f"Exact, from its {reply.source}: {quoted}"
    if profile.hooks or profile.adapter:
        return "note", f"An exact one was expected, and this was read off its screen: {quoted}"
    return "ok", f"Read off its screen: {quoted}"


def _long_text(trial: Harness) -> Result:
    text = _words(trial).long
    _exchange(trial, text, "See `screen.box.collapsed` and `screen.box.margin`.")
    return "ok", f"{len(text):,} characters were submitted and answered."


def _interrupt(trial: Harness) -> Result:
    if not trial.profile.keys.interrupt:
        return "note", "There is no `keys.interrupt`, so an urgent message waits for the turn."
    slow = trial.send(_words(trial).slow)
    trial.comes_true(lambda: trial.state_of(slow) not in ("queued", "held"), _MODEL_SECONDS)
    trial.comes_true(lambda: trial.state_of(slow) != "submitted", KEY_SECONDS)  # let it get going
    was_working = trial.state_of(slow) == "submitted"
    _exchange(trial, _words(trial).short, "See `keys.interrupt` and `keys.erase_line`.", True)
    if trial.state_of(slow) == "cancelled":
        return "ok", "An urgent message stopped a turn, and went in."
    if was_working:
        return "note", "An urgent message went in. The turn before it was not seen to be cut short."
    return "note", "Not shown: its turn was over too soon."


def _state(trial: Harness) -> Result:
    trial.comes_true(lambda: trial.seat().state == "idle", trial.timeouts.paste)
    seat = trial.seat()
    source = "".join(seat.evidence[:1])
    if not seat.self_reported:
        return "note", "It does not report its state, so the screen has to tell."
    if not trial.profile.reports_state:
        return "note", f"{source}. With `reports_state: true`, its first message waits for that."
    return "ok", f"It reports it: {source}."


def _resume(trial: Harness) -> Result:
    pid = trial.seat().pid
    if not (trial.profile.resume and pid):
        return "note", "There is no `resume`, so a restart begins a new conversation."
    os.kill(pid, signal.SIGTERM)
    if not trial.comes_true(lambda: _has_exited(trial), trial.timeouts.start):
        raise _Fault("It did not end when it was told to.")
    trial.press("r")
    if not trial.comes_true(lambda: not _has_exited(trial), trial.timeouts.start):
        raise _Fault("It did not start again. See `resume`.")
    _ready(trial)
    if not trial.comes_true(lambda: _shows(trial, _WORD), trial.timeouts.paste):
        return "note", "It restarted, but its screen does not show the earlier conversation."
    return "ok", "After a restart, its screen shows the earlier conversation."


def _dialogs(trial: Harness) -> Result:
    screen = trial.profile.screen
    known = count(len(screen.dialogs), "wording")
    if screen.box:
        return "note", f"Not tried. Any screen without its input box holds messages; {known} named."
    return "note", f"Not tried. Without `screen.box`, only {known} hold messages."


def _setup(trial: Harness) -> Result:
    setup = trial.profile.setup
    if setup and not all(file.is_in_place for file in files_of(setup)):
        return "note", f"`csp setup {trial.profile.name}` would add {setup.purpose}."
    return "ok", "Its files are in place."


def _exchange(trial: Harness, text: str, advice: str, urgent: bool = False) -> int:
    seq = trial.send(text, urgent)
    longest_handshake = trial.timeouts.paste + trial.timeouts.receipt + trial.timeouts.quiet
    if not trial.comes_true(
        lambda: trial.state_of(seq) not in ("queued", "held"), 2 * longest_handshake
    ):
        raise _Fault(f"The message did not go in. {_condition(trial)} {advice}")
    trial.comes_true(
        lambda: trial.state_of(seq) != "submitted" or trial.seat().state == "asking", _MODEL_SECONDS
    )
    if (state := trial.state_of(seq)) in GONE_WRONG:
        raise _Fault(f"The message is {state}: {trial.reason_of(seq)}.")
    if state != "answered":
        raise _Fault(f"The turn did not end. {_condition(trial)} See `screen.busy`.")
    return seq


def _words(trial: Harness) -> _Words:
    return _TO_A_SHELL if trial.profile.literal else _TO_AN_AGENT


def _has_exited(trial: Harness) -> bool:
    return _shows(trial, pane_supervisor.EXITED)


def _shows(trial: Harness, text: str) -> bool:
    return any(text in row for row in trial.view().rows)


def _condition(trial: Harness) -> str:
    seat = trial.seat()
    return f"It is {seat.state}: {'; '.join(seat.evidence) or seat.detail}."
