"""`csp profiles check`: try a profile against its real CLI, in a temporary room.

No check needs the model to obey. Each leaves the seat as the next one needs it, so the first
failure ends them all.
"""

import os
import signal
import time
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from csp.client import rpc
from csp.config.csp_toml import Config
from csp.launcher import pane_supervisor
from csp.launcher.plan import SeatPlan
from csp.launcher.tmux import Session
from csp.protocol import methods
from csp.protocol.deliveries import GONE_WRONG
from csp.protocol.messages import OneMessage, Send, Thread
from csp.protocol.seats import SeatView
from csp.protocol.text import count, one_line
from csp.sidecar.observation.cli_state import KEY_SECONDS
from csp.sidecar.profiles.setup import files_of
from csp.sidecar.screen import View
from csp.sidecar.terminal.tmux_screen import TmuxScreen

_POLL_SECONDS = 0.05
SIZE = (200, 32)  # leaves the seat 100 columns, whatever terminal the check is run from
Level = Literal["ok", "note", "FAULT"]
Result = tuple[Level, str]

_MODEL_SECONDS = 120.0
_DRAFT = "draft"
_WORD = "marmalade"


class Harness:
    """Sends messages and keys to one seat in a temporary room, and reads its state."""

    def __init__(self, session: Session, seat: SeatPlan, config: Config) -> None:
        self.profile = seat.profile
        self.has_a_screen = seat.profile.backend_name == "sidecar"  # else CSP draws its pane
        self.can_resume = bool(seat.profile.resume) or seat.backend.resumes_conversations
        self.timeouts = config.timeouts
        self.texts = _TO_A_SHELL if seat.profile.literal else _TO_AN_AGENT
        self._session = session
        self.name = seat.name
        self._pane = session.reserve(seat.name)

    def seat(self) -> SeatView:
        return rpc.call(self._session.room, methods.STATUS).seats[0]

    def send(self, text: str, urgent: bool = False) -> int:
        params = Send(content=text, to=[self.name], urgent=urgent)
        return rpc.call(self._session.room, methods.SEND, params).seq

    def thread(self, seq: int) -> Thread:
        return rpc.call(self._session.room, methods.GET_MESSAGE, OneMessage(seq=seq))

    def state_of(self, seq: int) -> str:
        return self.thread(seq).message.deliveries[self.name]

    def press(self, *keys: str) -> None:
        self._session.press(self._pane, *keys)

    def view(self) -> View:
        return TmuxScreen(self._pane.id).capture()

    def wait_for(self, condition: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not (is_true := bool(condition())) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return is_true


class Finding(NamedTuple):
    ability: str
    level: Level
    text: str


class _TestMessages(NamedTuple):
    short: str
    long: str
    slow: str


_TO_AN_AGENT = _TestMessages(
    short=f"This is a test. Use no tool, and reply with the word {_WORD}.",
    long="This is a test of a long message. Use no tool, and reply with one word.\n"
    + "\n".join(f"This is line {number}, which is only here to fill it." for number in range(60)),
    slow="This is a test. Use no tool, and count from 1 to 1000, one number a line.",
)
_TO_A_SHELL = _TestMessages(short=f"echo {_WORD}", long="echo " + "long " * 100, slow="sleep 30")


class _CheckFailed(Exception):
    pass


def try_each(harness: Harness) -> Iterator[Finding]:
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
    if harness.profile.setup:
        steps["set-up"] = _setup
    for ability, step in steps.items():
        if step in (_draft, _state, _dialogs) and not harness.has_a_screen:
            continue
        try:
            yield Finding(ability, *step(harness))
        except _CheckFailed as error:
            yield Finding(ability, "FAULT", str(error))
            return


def _ready(harness: Harness) -> Result:
    def has_settled() -> bool:
        seat = harness.seat()
        return seat.state in ("idle", "asking") or (
            seat.state == "offline" and _has_exited(harness)
        )

    harness.wait_for(has_settled, harness.timeouts.start + harness.timeouts.quiet + KEY_SECONDS)
    if (seat := harness.seat()).state == "asking":
        raise _CheckFailed(
            f"It asks: {seat.detail} Start it here by itself, answer, and check again."
        )
    if seat.state != "idle":
        raise _CheckFailed(f"{_describe_state(harness)} See `screen.box` and `screen.prompt`.")
    if harness.profile.reports_state and not seat.self_reported:
        return "note", f"It was expected to report its state, and did not: {seat.evidence[-1]}."
    return "ok", f"Idle: {'; '.join(seat.evidence)}."


def _draft(harness: Harness) -> Result:
    harness.press(*_DRAFT)
    harness.wait_for(lambda: harness.seat().state == "typing", harness.timeouts.paste)
    # Any key holds messages for a moment. Only what is seen after that counts.
    seconds = KEY_SECONDS + harness.timeouts.quiet
    if harness.wait_for(lambda: harness.seat().state != "typing", seconds):
        raise _CheckFailed(
            f"The draft was not detected. {_describe_state(harness)} See `screen.box`."
        )
    evidence = harness.seat().evidence[-1]
    harness.press(*["BSpace"] * len(_DRAFT))
    if not harness.wait_for(lambda: harness.seat().state == "idle", harness.timeouts.paste):
        raise _CheckFailed(
            f"The draft was erased. {_describe_state(harness)} See `screen.box.placeholder`."
        )
    return "ok", f"It holds messages until it is erased: {evidence}."


def _reply(harness: Harness) -> Result:
    seq = _send_and_wait(
        harness, harness.texts.short, "See `keys.submit` and `paste.submit_delay`."
    )
    if not (replies := harness.thread(seq).replies):
        return "note", "The turn ended with no reply."
    reply = replies[-1]
    profile = harness.profile
    quoted = f'"{one_line(reply.content, 60)}"'
    if reply.source != "screen":
        return "ok", f"Exact, from its {reply.source}: {quoted}"
    if profile.hooks or profile.adapter:
        return "note", f"Expected an exact reply, but read this from its screen: {quoted}"
    return "ok", f"Read from its screen: {quoted}"


def _long_text(harness: Harness) -> Result:
    text = harness.texts.long
    _send_and_wait(harness, text, "See `screen.box.collapsed` and `screen.box.margin`.")
    return "ok", f"{len(text):,} characters were submitted and answered."


def _interrupt(harness: Harness) -> Result:
    if harness.has_a_screen and not harness.profile.keys.interrupt:
        return "note", "There is no `keys.interrupt`, so an urgent message waits for the turn."
    slow = harness.send(harness.texts.slow)
    harness.wait_for(lambda: harness.state_of(slow) not in ("queued", "held"), _MODEL_SECONDS)
    harness.wait_for(lambda: harness.state_of(slow) != "submitted", KEY_SECONDS)  # let it get going
    was_working = harness.state_of(slow) == "submitted"
    _send_and_wait(
        harness, harness.texts.short, "See `keys.interrupt` and `keys.erase_line`.", urgent=True
    )
    if harness.state_of(slow) == "cancelled":
        return "ok", "An urgent message stopped a turn, and was delivered."
    if was_working:
        return "note", "An urgent message was delivered. CSP did not see the earlier turn stop."
    return "note", "Not tested, because its turn ended too soon."


def _state(harness: Harness) -> Result:
    harness.wait_for(lambda: harness.seat().state == "idle", harness.timeouts.paste)
    seat = harness.seat()
    source = "".join(seat.evidence[:1])
    if not seat.self_reported:
        return "note", "It does not report its state, so CSP reads its screen."
    if not harness.profile.reports_state:
        return "note", f"{source}. With `reports_state: true`, its first message waits for that."
    return "ok", f"It reports it: {source}."


def _resume(harness: Harness) -> Result:
    pid = harness.seat().pid
    if not (harness.can_resume and pid):
        return "note", "There is no `resume`, so a restart begins a new conversation."
    os.kill(pid, signal.SIGTERM)
    if not harness.wait_for(lambda: _has_exited(harness), harness.timeouts.start):
        raise _CheckFailed("It did not exit on SIGTERM.")
    harness.press("r")
    if not harness.wait_for(lambda: not _has_exited(harness), harness.timeouts.start):
        raise _CheckFailed("It did not start again. See `resume`.")
    _ready(harness)
    if not harness.wait_for(lambda: _shows(harness, _WORD), harness.timeouts.paste):
        return "note", "It restarted, but its screen does not show the earlier conversation."
    return "ok", "After a restart, its screen shows the earlier conversation."


def _dialogs(harness: Harness) -> Result:
    screen = harness.profile.screen
    known = count(len(screen.dialogs), "wording")
    if screen.box:
        return "note", f"Not tried. Any screen without its input box holds messages; {known} named."
    return "note", f"Not tried. Without `screen.box`, only {known} hold messages."


def _setup(harness: Harness) -> Result:
    setup = harness.profile.setup
    if setup and not all(file.is_in_place for file in files_of(setup)):
        return "note", f"`csp setup {harness.profile.name}` would add {setup.purpose}."
    return "ok", "Its files are in place."


def _send_and_wait(harness: Harness, text: str, advice: str, urgent: bool = False) -> int:
    seq = harness.send(text, urgent)
    longest_handshake = harness.timeouts.paste + harness.timeouts.receipt + harness.timeouts.quiet
    if not harness.wait_for(
        lambda: harness.state_of(seq) not in ("queued", "held"), 2 * longest_handshake
    ):
        raise _CheckFailed(f"The message was not delivered. {_describe_state(harness)} {advice}")
    harness.wait_for(
        lambda: harness.state_of(seq) != "submitted" or harness.seat().state == "asking",
        _MODEL_SECONDS,
    )
    if (state := harness.state_of(seq)) in GONE_WRONG:
        reason = harness.thread(seq).message.reasons.get(harness.name, "")
        raise _CheckFailed(f"The message is {state}: {reason}.")
    if state != "answered":
        raise _CheckFailed(f"The turn did not end. {_describe_state(harness)} See `screen.busy`.")
    return seq


def _has_exited(harness: Harness) -> bool:
    return _shows(harness, pane_supervisor.EXITED)


def _shows(harness: Harness, text: str) -> bool:
    return any(text in row for row in harness.view().rows)


def _describe_state(harness: Harness) -> str:
    seat = harness.seat()
    return f"It is {seat.state}: {'; '.join(seat.evidence) or seat.detail}."
