"""The seat's state machine. Events and the time go in; keys to press and calls to make come out.

The `on_*` methods only take note, so they are cheap enough for the relay's path. `step`
decides, and is always given a new look at the screen.
"""

from dataclasses import replace
from enum import Enum, auto
from typing import Any

from csp.protocol.sidecar import Claim, DeliveryProgress, EndTurn, Mail, Prompt, StateReport
from csp.protocol.terminals import Order, OrderResult
from csp.protocol.text import one_line
from csp.sidecar.clock import Now
from csp.sidecar.delivery.held_keys import HeldKeys, Read
from csp.sidecar.delivery.keyless_delivery import KeylessDelivery
from csp.sidecar.delivery.resubmission import Resubmission
from csp.sidecar.delivery.scheduler import DeliveryScheduler
from csp.sidecar.dialogs.dialog_tracker import Closed, DialogAnswer, DialogTracker
from csp.sidecar.machine.orders import Orders
from csp.sidecar.observation.cli_state import KEY_SECONDS, CliState, Observations, judge
from csp.sidecar.observation.keyboard import Keyboard
from csp.sidecar.observation.output_scanner import STATUS_ANSWER, Status
from csp.sidecar.observation.screen_reply import OutputBuffer, Recording, is_same_prompt
from csp.sidecar.profiles.adapter import Event, event_of_hook
from csp.sidecar.routes import KeylessCall, Refusal
from csp.sidecar.screen import View
from csp.sidecar.turns.recovery import OpenTurn
from csp.sidecar.turns.turn_end import INTERRUPTED
from csp.sidecar.turns.turn_tracker import TurnTracker

_CTRL_Z = b"\x1a"
_RESTLESS = "it prints without a pause, so its input cannot be checked: stop that in its pane"


class ForDriver(Enum):
    POPUP = auto()
    # Ctrl-Z: no shell stands behind the CLI's terminal, so nobody else could type `fg`.
    CONTINUE = auto()
    FOLLOW_NEW_CONVERSATION = auto()


# Bytes go to the CLI; a Recording is to be searched for a reply; a KeylessCall, a Reply and a
# Closed are for the adapter; the models go to the gateway.
Effect = (
    bytes
    | KeylessCall
    | ForDriver
    | Recording
    | DialogAnswer
    | Closed
    | StateReport
    | Claim
    | DeliveryProgress
    | EndTurn
    | OrderResult
)


class SeatMachine:
    def __init__(
        self, signs: Observations, keyboard: Keyboard, run_id: str, roster: list[str] | None
    ):
        self.signs = signs
        self._keyboard = keyboard
        self._turns = TurnTracker(signs, run_id)
        self._courier = DeliveryScheduler(signs, self._turns, roster)
        self._resubmission = Resubmission(signs, self._turns)
        self._dialogs = DialogTracker(signs, run_id)
        self._orders = Orders(signs, self._dialogs)
        self._held = HeldKeys()
        self._is_asking = False
        self._bare_row = ""  # the cursor's row when nothing was typed on it
        self._reported = StateReport(state="starting")

    @property
    def holds_keys(self) -> bool:
        return self._courier.holds_keys or self._is_letting_go

    @property
    def needs_the_processes(self) -> bool:
        """Whether `signs.processes` can hold a message or a key now. Listing them is slow."""
        place, courier = self.signs.place, self._courier
        return bool(place and place.is_full_screen and (courier.has_mail or courier.handshake))

    @property
    def awaits_the_transcript(self) -> bool:
        return bool(self._turns.current and self._turns.current.held)

    @property
    def _is_letting_go(self) -> bool:
        """Held keys were meant for an empty box: not for a dialog, nor to join a stranded text."""
        is_in_the_way = self._courier.handshake or self._courier.holds_keys or self._is_asking
        return bool(self._held) and not is_in_the_way

    def open_turns(self) -> list[OpenTurn]:
        """Return the turns whose reply may appear in the CLI's transcript at any moment."""
        return [turn.as_open() for turn in (self._turns.current, self._courier.awaited) if turn]

    def note_old_briefing(self) -> None:
        """The CLI goes on with a conversation that keeps the briefing with which it began."""
        self._courier.note_old_briefing()

    def on_output(self, data: bytes, time: float) -> list[Effect]:
        if time - self.signs.last_change >= self.signs.timeouts.quiet:
            self.signs.last_still = time
        self.signs.last_output, self.signs.view_is_current = time, False
        self._turns.note_output(data, time)
        if self.signs.drawn:
            self.signs.drawn.record(data)
        effects: list[Effect] = [STATUS_ANSWER] * self.signs.output.feed(data, time)
        if handshake := self._courier.handshake:
            handshake.hear_work(self.signs.output.last_working)
            effects += self._courier.conclude(time)
        return effects

    def on_input(self, data: bytes, time: float) -> list[Effect]:
        strokes, keys = self._keyboard.read(data)
        effects: list[Effect] = [ForDriver.POPUP] if strokes.hotkey else []
        if strokes.by_human:
            self._orders.note_human()
            self._dialogs.note_keys(keys, time)
        if self._is_letting_go or (self.holds_keys and strokes.by_human):
            self._held.add(Read(strokes.data, keys), time)
            return effects
        if strokes.by_human:
            effects += self._note_keys(keys, time)
        return [*effects, strokes.data]

    def on_hook(self, payload: dict[str, Any], time: float) -> list[Effect]:
        event = event_of_hook(self.signs.profile, payload)
        return self.on_event(event, time) if event else []

    def on_event(self, event: Event, time: float) -> list[Effect]:
        handshake, text = self._courier.handshake, event.text
        match event.means:
            case "prompt":
                if handshake:
                    handshake.hear_prompt(text)
                receipt = self._courier.conclude(time)
                return [*receipt, *self._turns.hear_prompt(text, time)]
            case "reply":
                return [*self._turns.hear_reply(event, time)]
            case "ended":
                return [*self._turns.hear_end(text, event.last_lines)]
            case "sent back":
                return [*self._turns.hear_sent_back(text)]
            case "note":
                return [*self._turns.hear_note(text)]
            case "refused":
                self._courier.note_forgetting()
                return [*self._turns.hear_refusal(text)]
            case "failure":
                return [*self._turns.hear_failure(text, time)]
            case "cancel":
                return [*self._turns.abandon("cancelled", INTERRUPTED.cause)]
            case "said" | "unsaid":
                if handshake and not self.signs.profile.hears_prompts:
                    handshake.hear_work(time)
                receipt = self._courier.conclude(time)
                said = text if event.means == "said" else None
                return [*receipt, *self._turns.hear_said(said, event.last_lines, time)]
            case "added":
                self._turns.hear_added(text)
            case "forgot":
                self._courier.note_forgetting()
            case "billed":
                pass
            case "lost":
                self.signs.output.forget()
            case state:
                self.signs.output.note(Status(state, text, time, "its event stream"))
        return []

    def on_mail(self, mail: Mail) -> None:
        self._courier.mail = mail
        self._orders.take(mail)

    def on_offer(self, prompt: Prompt | None, text_to_type: str | None = None) -> None:
        self._courier.take_offer(prompt, text_to_type)

    def on_call_ended(
        self, call: KeylessCall, refusal: Refusal | None, time: float
    ) -> list[Effect]:
        return [*self._courier.hear_result(call, refusal, time)]

    def on_answer_given(self, order: Order, refusal: str, time: float) -> list[Effect]:
        return [*self._dialogs.note_adapters_word(order, refusal, time)]

    def on_screen_reply(self, text: str, time: float) -> list[Effect]:
        return [*self._turns.take_screen_reply(text, time)]

    def on_exit(self) -> Recording | None:
        """Return the last words of a program that answered and then ended."""
        return self._turns.last_words()

    def last_outcomes(self) -> list[OrderResult]:
        return self._orders.on_exit()

    def on_fault(self, cause: str, time: float) -> list[Effect]:
        """The sidecar cannot see. Give the keyboard back, and say so in the room."""
        self.signs.view_is_current = False
        self._courier.let_go()
        keys = self._pass_on(self._held.take_all(), time)
        return [*keys, *self._report(CliState("unknown", cause))]

    def step(self, view: View, is_current: bool, now: Now) -> list[Effect]:
        self._take_view(view, is_current, now)
        condition = judge(self.signs, now)
        again = self._resubmission.step(condition, bool(self._courier.mail.urgent), now)
        effects: list[Effect] = [*(self._turns.step(condition, now) if again is None else again)]
        effects += self._courier.go_on(condition, now)
        self._is_asking = condition.state == "asking"
        effects += self._dialogs.step(condition, now)
        effects += self._orders.step(condition, self._courier.holds_keys, now)
        if self._is_letting_go:
            effects += self._pass_on(self._held.take_due(now), now.time)
        condition = self._with_own_work(judge(self.signs, now))
        effects += self._courier.start(condition, now)
        if self._courier.is_overdue(condition, now) and not is_current:
            condition = CliState("busy", _RESTLESS, ("its output does not pause",))
        return [effect for effect in (*effects, *self._report(condition)) if effect]

    def _take_view(self, view: View, is_current: bool, now: Now) -> None:
        signs = self.signs
        if view != signs.view or not view.alternate:
            signs.last_change = signs.last_output
        signs.view, signs.view_is_current = view, is_current
        if self._shows_history():
            # What the human picks there is known only with the next prompt, which is too late.
            self._courier.note_unknown_session()
        if not is_current or self._courier.handshake or self._turns.current:
            return
        if signs.typed.pending and self._line_is_bare(now):
            signs.typed.forget()
        if not signs.typed.pending:
            self._turns.tape, self._bare_row = OutputBuffer(view, self._turns.tape), view.cursor_row

    def _shows_history(self) -> bool:
        """While its input box is in view, such words are only quoted."""
        signs, screen = self.signs, self.signs.profile.screen
        if not (screen.history and screen.box and any(map(screen.history.search, signs.view.rows))):
            return False
        return signs.draft_in(screen.box) is None

    def _line_is_bare(self, now: Now) -> bool:
        """Only the screen can tell: completion and editing keys make any count of keys wrong."""
        signs, row = self.signs, self.signs.view.cursor_row
        if box := signs.profile.screen.box:
            return signs.draft_in(box) == "" and now.is_past(signs.last_key, KEY_SECONDS)
        if not (is_same_prompt(row, self._bare_row) and now.is_past(signs.last_key, KEY_SECONDS)):
            return False
        # Letters that are nowhere to be seen were either taken as commands, or are not echoed.
        return not signs.typed.text or (bool(row) and signs.last_output > signs.last_key)

    def _note_keys(self, keys: list[bytes], time: float) -> list[Effect]:
        self.signs.last_key = time
        self._turns.note_keys(keys)
        effects: list[Effect] = [ForDriver.CONTINUE] if _CTRL_Z in keys else []
        for key in keys:
            if (line := self.signs.typed.press(key)) and not self._is_asking:
                if self.signs.profile.begins_conversation(line):
                    self._courier.note_forgetting()
                    effects.append(ForDriver.FOLLOW_NEW_CONVERSATION)
                if self.signs.profile.resumes_conversation(line):
                    self.note_old_briefing()
                if not self.signs.profile.hears_prompts:
                    self._turns.begin_typed(line, time)
        return effects

    def _pass_on(self, reads: list[Read], time: float) -> list[Effect]:
        keys = [key for read in reads for key in read.keys]
        return [*self._note_keys(keys, time), *(read.data for read in reads)] if reads else []

    def _with_own_work(self, condition: CliState) -> CliState:
        """Our own paste is no draft, and a pause in a turn is not its end."""
        if self.signs.tty.stopped_pid:
            return condition
        is_submitting = isinstance(self._courier.handshake, KeylessDelivery)
        if is_submitting and condition.state == "typing":
            return condition
        is_at_work = (self._turns.current or is_submitting) and condition.state == "idle"
        if self._courier.holds_keys or is_at_work:
            return CliState("busy", "", ("a turn is under way",))
        if self._courier.handshake and condition.state in ("typing", "idle"):
            # Without a hook, a prompt that the human submits is theirs, and so is its answer.
            cure = (
                "send it, or clear it"
                if self.signs.profile.hears_prompts
                else "clear it, and /retry"
            )
            cause = ", as it ignores the submit key" if self._courier.handshake.is_ignored else ""
            detail = f"a message was left in its input{cause}: {cure}"
            return replace(condition, state="typing", detail=detail)
        return condition

    def _report(self, condition: CliState) -> list[Effect]:
        evidence = [one_line(sign) for sign in condition.evidence]
        report = StateReport(
            state=condition.state,
            detail=one_line(condition.detail),
            evidence=evidence,
            delivery=self.signs.route.description,
            dialog=self._dialogs.in_the_queue(condition.state == "asking"),
            roster=self._courier.roster,
            reclaimed=self._orders.reclaimed,
        )
        changed, self._reported = report != self._reported, report
        return [report] if changed else []
