"""The seat's state machine, with a hand-turned clock and no terminal."""

import pytest

from csp.config import Timeouts
from csp.protocol.methods import Claim, EndTurn, Progress, Report
from csp.protocol.views import Mail, Prompt
from csp.sidecar import profiles
from csp.sidecar.clock import Now
from csp.sidecar.keyboard import Keyboard
from csp.sidecar.screen import View
from csp.sidecar.seat import Request, Seat
from csp.sidecar.state import Signs

TEXT = "[from human] hello"
PASTE = b"\x1b[200~[from human] hello \x1b[201~"
RULE = "─" * 20


def screen(*rows, y=None):
    y = len(rows) - 1 if y is None else y
    return View(rows, rows, x=len(rows[y]) + (1 if len(rows[y]) == 1 else 0), y=y)


def box(draft=""):
    return screen("history", RULE, f"› {draft}".rstrip(), RULE, "footer", y=2)


class Bench:
    """Collects effects. Like the driver, it steps again whenever the seat asked to be woken."""

    def __init__(self, profile="codex"):
        self.time, self.view, self.effects = 100.0, View(), []
        signs = Signs(profiles.load(profile), Timeouts(), started=self.time)
        self.seat = Seat(signs, Keyboard(b"\x1d"), "run", roster=["human"])
        self.deadline = float("inf")

    def step(self):
        now = Now(self.time)
        self.effects += self.seat.step(self.view, True, now)
        self.deadline = now.next_deadline

    def wait(self, seconds):
        end = self.time + seconds
        while self.deadline <= end:
            self.time = self.deadline
            self.step()
        self.time = end

    def show(self, view=None, report=None):
        self.time += 0.01
        self.view = view or self.view
        output = f"\x1b]7501;state={report}\x07" if report else "\x1b[?2004h"
        self.effects += self.seat.on_output(output.encode(), self.time)
        self.step()

    def press(self, keys):
        self.time += 0.01
        self.effects += self.seat.on_input(keys, self.time)
        self.step()

    def hook(self, name, text):
        payload = {"hook_event_name": name, "prompt": text, "last_assistant_message": text}
        self.effects += self.seat.on_hook(payload, self.time)
        self.step()

    def mail(self, version=1, urgent=None):
        self.seat.on_mail(Mail(version=version, urgent=urgent))
        self.step()

    def offer(self):
        self.seat.on_offer(Prompt(messages=[7], text=TEXT, roster=["human", "bob"]))
        self.step()

    def of(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    @property
    def typed(self):
        return b"".join(self.of(bytes))

    @property
    def state(self):
        return self.of(Report)[-1].state

    @property
    def trail(self):
        return [progress.state for progress in self.of(Progress)]


@pytest.fixture
def idle():
    bench = Bench()
    bench.show(box())
    bench.show(report="idle")
    return bench


@pytest.fixture
def pasted(idle):
    idle.mail()
    idle.offer()
    assert idle.typed == PASTE
    return idle


@pytest.fixture
def working(pasted):
    pasted.show(box(TEXT))
    pasted.show(box(), "working")
    pasted.hook("UserPromptSubmit", TEXT)
    return pasted


def test_an_idle_seat_asks_for_no_wake_up(idle):
    idle.wait(60)
    assert (idle.state, idle.deadline) == ("idle", float("inf"))


def test_a_box_that_is_drawn_before_the_first_report_is_not_yet_idle():
    bench = Bench()
    bench.show(box())
    assert bench.state == "starting"
    bench.wait(31)
    assert bench.state == "idle"


@pytest.mark.parametrize(
    ("view", "report", "state"),
    [
        (box("half a line"), "idle", "typing"),
        (box(), "working", "busy"),
        (box(), "blocked", "asking"),
        (screen("Select a model", "enter select · esc back"), "idle", "asking"),
        (screen("something new"), "idle", "unknown"),
        (screen(RULE, "!", RULE, y=1), "idle", "unknown"),
    ],
)
def test_only_an_idle_seat_claims_however_long_the_wait(idle, view, report, state):
    idle.show(view, report)
    idle.mail()
    idle.wait(86_400)
    assert (idle.state, idle.of(Claim), idle.typed) == (state, [], b"")
    idle.show(box(), "idle")
    assert len(idle.of(Claim)) == 1


def test_a_key_that_is_not_on_screen_yet_gives_the_claim_back(idle):
    idle.mail()
    idle.press(b"f")
    idle.offer()
    assert (idle.typed, idle.trail) == (b"f", ["queued"])


def test_the_submit_key_waits_for_the_text_and_held_keys_follow_the_receipt(pasted):
    pasted.press(b"\x1b[I")
    pasted.press(b"ab")
    pasted.press(b"c")
    pasted.show(box("[from hum"))
    assert pasted.typed == PASTE + b"\x1b[I"
    pasted.show(box(TEXT))
    assert (pasted.typed, pasted.trail) == (PASTE + b"\x1b[I\t", [])
    pasted.show(box(), "working")
    assert (pasted.typed, pasted.trail) == (PASTE + b"\x1b[I\tabc", ["submitted"])


def test_our_text_is_not_submitted_behind_someone_elses(pasted):
    pasted.show(box("a draft" + TEXT))
    pasted.wait(600)
    assert (pasted.typed, pasted.trail, pasted.state) == (PASTE, [], "typing")


def test_a_dialog_in_mid_handshake_gets_no_key_and_the_text_goes_on_afterwards(pasted):
    pasted.show(box(TEXT), "blocked")
    pasted.wait(600)
    pasted.press(b"n")
    assert pasted.typed == PASTE + b"n"
    pasted.show(box(TEXT), "idle")
    pasted.wait(1.5)
    assert pasted.typed == PASTE + b"n\t"


def test_a_stranded_text_that_the_human_submits_is_not_sent_again(pasted):
    pasted.show(box(TEXT), "blocked")
    pasted.show(box(TEXT), "idle")
    pasted.effects.clear()
    pasted.hook("UserPromptSubmit", TEXT)
    assert pasted.trail == ["submitted"]


def test_a_swallowed_submit_key_is_repeated_only_so_often(pasted):
    pasted.show(box(TEXT))
    pasted.wait(600)
    assert (pasted.typed, pasted.trail, pasted.seat.holds_keys) == (PASTE + b"\t\t\t", [], False)


def test_a_text_that_vanishes_without_a_receipt_is_unconfirmed(pasted):
    pasted.show(box(TEXT))
    pasted.show(box())
    pasted.wait(600)
    assert (pasted.typed, pasted.trail) == (PASTE + b"\t", ["unconfirmed"])


def test_the_hooks_reply_answers_the_delivery(working):
    working.wait(3600)
    working.hook("Stop", "exact\treply \ud83d")
    working.show(report="done")
    working.wait(60)
    (reply,) = working.of(EndTurn)
    assert (reply.reply, reply.messages, reply.private) == ("exact\treply ?", [7], False)
    assert (working.trail, working.state) == (["submitted"], "idle")
    working.mail(version=2)
    assert working.of(Claim)[-1].roster == ["human", "bob"]


@pytest.mark.parametrize(("report", "outcome"), [("idle", "cancelled"), ("error", "failed")])
def test_a_turn_that_ends_without_a_hook_is_reported(working, report, outcome):
    working.show(report=report)
    working.wait(1)
    assert (working.trail, working.state) == (["submitted", outcome], "idle")


def test_a_subagents_hook_ends_nothing(working):
    payload = {"hook_event_name": "Stop", "agent_id": "a1", "last_assistant_message": "inner"}
    assert working.seat.on_hook(payload, working.time) == []


def test_a_prompt_that_the_human_queued_behind_the_rooms_turn_stays_private(working):
    working.press(b"mine\r")
    working.hook("UserPromptSubmit", "mine")
    working.hook("Stop", "for the room")
    working.hook("Stop", "for the human")
    assert [(r.private, r.typed) for r in working.of(EndTurn)] == [(False, None), (True, "mine")]


def test_an_urgent_message_interrupts_once_and_never_a_dialog(working):
    working.effects.clear()
    working.show(report="blocked")
    working.mail(version=2, urgent=9)
    assert working.typed == b""
    working.show(report="working")
    working.wait(600)
    assert working.typed == b"\x1b"


def test_the_hotkey_is_consumed(idle):
    idle.press(b"a\x1db")
    assert (idle.of(Request), idle.typed) == ([Request.POPUP], b"ab")


def test_a_generic_program_is_not_typed_into_at_a_question():
    bench = Bench("generic")
    bench.show(screen("Overwrite? [y/N]"))
    bench.mail()
    bench.wait(600)
    assert (bench.state, bench.of(Claim)) == ("asking", [])


def test_a_generic_program_that_redraws_but_ignores_enter_gives_no_receipt():
    bench = Bench("generic")
    bench.show(screen(">"))
    bench.mail()
    bench.wait(1)
    bench.offer()
    bench.show(screen(f"> {TEXT}"))
    bench.wait(0.5)
    bench.show(screen("a spinner", f"> {TEXT}"))
    assert (bench.typed[-1:], bench.trail) == (b"\r", [])
    bench.show(screen(f"> {TEXT}", ""))
    assert bench.trail == ["submitted"]
