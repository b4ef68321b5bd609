"""Follow the CLI's current turn to its end, and decide whose answer it is."""

import itertools
from dataclasses import dataclass
from typing import Literal

from csp.protocol.methods import EndTurn, Progress
from csp.protocol.text import MAX_MESSAGE_BYTES, one_line, shorten
from csp.sidecar import capture, handshake
from csp.sidecar.capture import Recording, Tape
from csp.sidecar.clock import NEVER, Now
from csp.sidecar.output import Status
from csp.sidecar.state import SETTLE_SECONDS, Signs, Verdict

_HOOK_SECONDS = 0.5  # how long a hook may trail the report that the turn is over
_REPORT_SECONDS = 5.0  # how long the report of work may trail the receipt

TurnEffect = EndTurn | Progress | Recording


@dataclass
class Turn:
    started: float
    messages: list[int]
    private: bool
    prompt: str = ""
    echo: str = ""
    typed: str | None = None
    hooked: bool = False  # its prompt came by hook, so its reply would too
    read_at: float = NEVER  # the change of the screen that was last searched for a reply
    ends_if_blank: bool = False


class Turns:
    """A turn that a delivery began is the room's. One that the human began is private."""

    def __init__(self, signs: Signs, key_prefix: str) -> None:
        self.current: Turn | None = None
        self.tape = Tape(signs.view)
        self._signs = signs
        self._keys = (f"{key_prefix}-{number}" for number in itertools.count(1))
        self._private = True  # whose talk a turn with no prompt of its own goes on with
        self._typed: str | None = None  # a prompt that the human queued behind the current turn
        self._last_prompt_at = NEVER

    def begin_delivered(self, messages: list[int], prompt: str, echoed: bool, time: float) -> None:
        self._private, self._typed, self._last_prompt_at = False, None, time
        self.current = Turn(time, messages, False, prompt, echo=prompt if echoed else "")

    def begin_typed(self, line: str, time: float) -> None:
        """The human pressed Enter in a program that has no hooks."""
        if self.current is None:
            self._private = True
            self.current = Turn(time, [], True, echo=line, typed=line)

    def hear_prompt(self, text: str, time: float) -> None:
        turn, own = self.current, self._signs.profile.own_prompt
        if (
            turn
            and turn.messages
            and not turn.hooked
            and handshake.is_same_prompt(turn.prompt, text)
        ):
            turn.hooked = True
            return
        if not (own and own.search(text)):
            self._private = True
            self._typed = text if self._signs.last_key > self._last_prompt_at else None
        self._last_prompt_at = time
        if turn is None:
            self.current = self._unprompted(time)

    def hear_reply(self, text: str, time: float) -> list[TurnEffect]:
        self.current = self.current or self._unprompted(time)
        return self._answer(self.current, text, from_screen=False)

    def hear_failure(self, cause: str) -> list[TurnEffect]:
        return self._abandon("failed", cause)

    def take_screen_reply(self, text: str) -> list[TurnEffect]:
        turn = self.current
        if turn is None or turn.read_at != self._signs.last_change:
            return []  # there has been more output since
        return self._answer(turn, text, from_screen=True) if text or turn.ends_if_blank else []

    def last_words(self) -> Recording | None:
        turn = self.current
        if turn is None or self._signs.profile.hooks:
            return None
        turn.read_at, turn.ends_if_blank = self._signs.last_change, False
        return self.tape.recording(turn.echo)

    def step(self, verdict: Verdict, now: Now) -> list[TurnEffect]:
        turn, status = self.current, self._signs.output.status
        if turn is None or verdict.state == "asking":
            return []
        if status:
            return self._follow_reports(turn, status, now)
        return self._follow_screen(turn, verdict, now)

    def _follow_reports(self, turn: Turn, status: Status, now: Now) -> list[TurnEffect]:
        """No hook ended the turn, and hooks miss both interrupts and some errors."""
        is_news = status.at >= turn.started
        wait = (status.at, _HOOK_SECONDS) if is_news else (turn.started, _REPORT_SECONDS)
        if status.state == "working" or not now.is_past(*wait):
            return []
        if is_news and status.state == "error":
            return self._abandon("failed", status.message or self._error_on_screen())
        if (is_news and status.state == "done") or not self._signs.profile.hooks:
            return self._read_screen(turn, ends_if_blank=True)
        return self._abandon("cancelled", "its turn was interrupted")

    def _follow_screen(self, turn: Turn, verdict: Verdict, now: Now) -> list[TurnEffect]:
        signs, before = self._signs, self.tape.view

        def quiet_for(seconds: float) -> bool:
            return now.is_past(turn.started, seconds) and signs.quiet_for(seconds, now)

        if signs.profile.literal and signs.runs_command:
            return []
        if before.line_based and before.before_cursor:  # it had a prompt, which will come back
            same = capture.is_same_prompt(signs.view.before_cursor, before.before_cursor)
            is_back = signs.view.line_based and (same or signs.at_prompt())
            if is_back and quiet_for(SETTLE_SECONDS if same else signs.timeouts.quiet):
                return self._read_screen(turn, ends_if_blank=True)
        elif verdict.state != "busy" and quiet_for(signs.timeouts.quiet):
            if turn.hooked:
                return self._abandon("cancelled", "its turn was interrupted")
            if reading := self._read_screen(turn, ends_if_blank=False):
                return reading
        if verdict.state != "busy" and quiet_for(signs.timeouts.silence):
            return self._read_screen(turn, ends_if_blank=True)
        return []

    def _read_screen(self, turn: Turn, ends_if_blank: bool) -> list[TurnEffect]:
        if turn.read_at == self._signs.last_change and turn.ends_if_blank >= ends_if_blank:
            return []
        turn.read_at, turn.ends_if_blank = self._signs.last_change, ends_if_blank
        return [self.tape.recording(turn.echo)]

    def _unprompted(self, time: float) -> Turn:
        typed, self._typed = self._typed, None
        return Turn(time, [], self._private, typed=typed, hooked=True)

    def _answer(self, turn: Turn, text: str, from_screen: bool) -> list[TurnEffect]:
        self.current = None
        reply = EndTurn(
            key=next(self._keys),
            reply=_storable(text),
            source="screen" if from_screen else "hook",
            messages=turn.messages,
            private=turn.private,
            typed=turn.typed and _storable(turn.typed),
        )
        return [reply]

    def _abandon(self, state: Literal["failed", "cancelled"], cause: str) -> list[TurnEffect]:
        turn, self.current = self.current, None
        if turn is None or not turn.messages:
            return []
        return [Progress(messages=turn.messages, state=state, reason=one_line(cause))]

    def _error_on_screen(self) -> str:
        pattern, rows = self._signs.profile.screen.error, self._signs.view.rows
        starts = [y for y, row in enumerate(rows) if pattern and pattern.search(row)]
        if not (pattern and starts):
            return "the CLI reported an error: see its pane"
        return pattern.sub("", " ".join(itertools.takewhile(bool, rows[starts[-1] :])))


def _storable(text: str) -> str:
    data = text.encode(errors="replace")  # JSON from a hook can hold half a surrogate pair
    if len(data) <= MAX_MESSAGE_BYTES:
        return data.decode()
    return shorten(data.decode(), MAX_MESSAGE_BYTES // 4 - 100)
