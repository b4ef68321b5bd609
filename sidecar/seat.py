"""The seat's state machine. Events and the time go in; keys to press and calls to make come out.

The `on_*` methods only take note, so they are cheap enough for the relay's path. `step`
decides, and is always given a new look at the screen.
"""

from dataclasses import replace
from enum import Enum, auto
from typing import Any

from csp.protocol.methods import Claim, EndTurn, Progress, Report
from csp.protocol.text import one_line
from csp.protocol.views import Mail, Prompt
from csp.sidecar.capture import Recording, Tape
from csp.sidecar.clock import Now
from csp.sidecar.handshake import Handshake, Outcome
from csp.sidecar.interruption import Interruption
from csp.sidecar.keyboard import Keyboard
from csp.sidecar.output import STATUS_ANSWER
from csp.sidecar.screen import View
from csp.sidecar.state import KEY_SECONDS, Signs, Verdict, judge
from csp.sidecar.turn import Turns

_MAX_LOST_PASTES = 3
_CTRL_Z = b"\x1a"


class Request(Enum):
    POPUP = auto()
    # Ctrl-Z: no shell stands behind the CLI's terminal, so nobody else could type `fg`.
    CONTINUE = auto()


# Bytes go to the CLI; a Recording is to be searched for a reply; the models go to the gateway.
Effect = bytes | Request | Recording | Report | Claim | Progress | EndTurn


class Seat:
    def __init__(self, signs: Signs, keyboard: Keyboard, run_id: str, roster: list[str] | None):
        self.signs = signs
        self._keyboard = keyboard
        self._turns = Turns(signs, run_id)
        self._roster = roster  # who the CLI has been told is present; None if it is not briefed
        self._mail = Mail(version=0, urgent=None)
        self._claimed_version = 0  # asking again before the mail changes would bring nothing
        self._claiming = False
        self._prompt: Prompt | None = None  # claimed, and not yet pasted
        self._handshake: Handshake | None = None
        self._interruption: Interruption | None = None
        self._interrupted_for: int | None = None
        self._lost_pastes = 0
        self._held: list[tuple[bytes, list[bytes]]] = []
        self._idle_row = ""
        self._reported: Report | None = None

    @property
    def holds_keys(self) -> bool:
        return bool(self._interruption or (self._handshake and self._handshake.holds_keys))

    def on_output(self, data: bytes, time: float) -> list[Effect]:
        self.signs.last_output, self.signs.view_is_current = time, False
        self._turns.tape.record(data)
        effects: list[Effect] = [STATUS_ANSWER] * self.signs.output.feed(data, time)
        if self._handshake:
            self._handshake.hear_work()
            effects += self._conclude_handshake(time)
        return effects

    def on_input(self, data: bytes, time: float) -> list[Effect]:
        strokes, keys = self._keyboard.read(data)
        effects: list[Effect] = [Request.POPUP] if strokes.hotkey else []
        if self.holds_keys and (strokes.by_human or self._held):
            self._held.append((strokes.data, keys))
            return effects
        if strokes.by_human:
            effects += self._note_keys(keys, time)
        return [*effects, strokes.data]

    def on_hook(self, payload: dict[str, Any], time: float) -> list[Effect]:
        profile = self.signs.profile
        hook = profile.hooks.get(str(payload.get("hook_event_name")))
        if hook is None or any(payload.get(field) for field in profile.hook_ignores):
            return []
        text = str(payload.get(hook.text) or "")
        if hook.means == "reply":
            return [*self._turns.hear_reply(text, time)]
        if hook.means == "failure":
            return [*self._turns.hear_failure(text)]
        effects: list[Effect] = []
        if self._handshake:
            self._handshake.hear_prompt(text)
            effects = self._conclude_handshake(time)
        self._turns.hear_prompt(text, time)
        return effects

    def on_mail(self, mail: Mail) -> None:
        self._mail = mail

    def on_offer(self, prompt: Prompt | None) -> None:
        self._claiming, self._prompt = False, prompt

    def on_screen_reply(self, text: str) -> list[Effect]:
        return [*self._turns.take_screen_reply(text)]

    def on_exit(self) -> Recording | None:
        """Return the last words of a program that answered and then ended."""
        return self._turns.last_words()

    def stand_down(self, time: float) -> list[Effect]:
        """Give the keyboard back, whatever was under way."""
        self._handshake = self._interruption = None
        return self._release_keys(time)

    def step(self, view: View, is_current: bool, now: Now) -> list[Effect]:
        self._take_view(view, is_current)
        verdict = judge(self.signs, now)
        effects: list[Effect] = [*self._turns.step(verdict, now)]
        if self._interruption:
            effects.append(self._interruption.step(verdict, now))
            if self._interruption.done:
                self._interruption = None
        if self._handshake:
            effects.append(self._handshake.step(verdict, now))
            effects += self._conclude_handshake(now.time)
        effects += self._release_keys(now.time)
        verdict = self._with_own_work(judge(self.signs, now))
        if not (self._handshake or self._interruption):
            effects += self._deliver(verdict, now)
        return [effect for effect in (*effects, *self._report(verdict)) if effect]

    def _take_view(self, view: View, is_current: bool) -> None:
        signs = self.signs
        if view != signs.view or not view.alternate:
            signs.last_change = signs.last_output
        signs.view, signs.view_is_current = view, is_current
        if not is_current or self._handshake or self._turns.current:
            return
        if not signs.typed.pending:
            self._turns.tape, self._idle_row = Tape(view), view.cursor_row
        elif view.cursor_row == self._idle_row != "" and signs.last_output > signs.last_key:
            signs.typed.forget()  # it has taken the keys, and its line is bare again

    def _note_keys(self, keys: list[bytes], time: float) -> list[Effect]:
        self.signs.last_key = time
        if not self.signs.profile.hooks:
            for key in keys:
                if line := self.signs.typed.press(key):
                    self._turns.begin_typed(line, time)
        return [Request.CONTINUE] if _CTRL_Z in keys else []

    def _release_keys(self, time: float) -> list[Effect]:
        if self.holds_keys or not self._held:
            return []
        held, self._held = self._held, []
        effects = self._note_keys([key for _, keys in held for key in keys], time)
        return [*effects, *(data for data, _ in held)]

    def _with_own_work(self, verdict: Verdict) -> Verdict:
        """Our own paste is no draft, and a pause in a turn is not its end."""
        if self.holds_keys or (self._turns.current and verdict.state == "idle"):
            return replace(verdict, state="busy", detail="", evidence=("a turn is under way",))
        return verdict

    def _deliver(self, verdict: Verdict, now: Now) -> list[Effect]:
        signs, mail = self.signs, self._mail
        if self._prompt and verdict.state != "idle":
            messages, self._prompt = self._prompt.messages, None
            return [Progress(messages=messages, state="queued")]
        if not signs.view_is_current:
            return []
        if self._prompt:
            self._handshake, self._prompt = Handshake(self._prompt, signs, now.time), None
            self._turns.tape = Tape(signs.view)
            return [self._handshake.keys, self._handshake.step(verdict, now)]
        if self._claiming:
            return []
        if verdict.state == "idle" and mail.version not in (0, self._claimed_version):
            self._claiming, self._claimed_version = True, mail.version
            self._interrupted_for = mail.urgent  # it needs no interruption, least of all its own
            return [Claim(roster=self._roster)]
        key = signs.profile.keys.interrupt
        is_new = mail.urgent is not None and mail.urgent > (self._interrupted_for or 0)
        if key and is_new and verdict.state == "busy" and now.is_past(signs.last_key, KEY_SECONDS):
            turn = self._turns.current
            self._interrupted_for = mail.urgent
            self._interruption = Interruption(signs, turn.prompt if turn else None, now.time)
            return [key.encode(), self._interruption.step(verdict, now)]
        return []

    def _conclude_handshake(self, time: float) -> list[Effect]:
        handshake = self._handshake
        if handshake is None or handshake.outcome is None:
            return []
        self._handshake, prompt = None, handshake.prompt
        state, reason = handshake.outcome
        self._lost_pastes = self._lost_pastes + 1 if handshake.outcome == Outcome("queued") else 0
        report = Progress(messages=prompt.messages, state=state, reason=reason)
        if state == "submitted":
            self._roster = prompt.roster
            self._turns.begin_delivered(prompt.messages, handshake.text, handshake.echoed, time)
        elif self._lost_pastes >= _MAX_LOST_PASTES:
            self._lost_pastes = 0
            reason = "the text was pasted, but never showed in its input box"
            report = Progress(messages=prompt.messages, state="failed", reason=reason)
        return [report, *self._release_keys(time)]

    def _report(self, verdict: Verdict) -> list[Effect]:
        evidence = [one_line(sign) for sign in verdict.evidence]
        report = Report(state=verdict.state, detail=one_line(verdict.detail), evidence=evidence)
        changed, self._reported = report != self._reported, report
        return [report] if changed else []
