"""A seat with a hand-turned clock and no terminal."""

from csp.config.timeouts import Timeouts
from csp.protocol.sidecar import DeliveryProgress, Mail, Prompt, StateReport
from csp.seat.clock import Now
from csp.sidecar import profiles
from csp.sidecar.machine.seat_machine import SeatMachine
from csp.sidecar.observation.cli_state import Observations, Tty
from csp.sidecar.observation.keyboard import Keyboard
from csp.sidecar.screen import View

TEXT = "[from human] hello"
PASTE = b"\x1b[200~[from human] hello \x1b[201~"
RULE = "─" * 20


def screen(*rows, y=None):
    y = len(rows) - 1 if y is None else y
    rows += ("",) * (12 - len(rows))
    return View(rows, rows, x=len(rows[y]) + (1 if len(rows[y]) == 1 else 0), y=y)


def box(draft=""):
    return screen("history", RULE, f"› {draft}".rstrip(), RULE, "footer", y=2)


class Bench:
    """Collects effects. Like the driver, it steps again whenever the seat asked to be woken."""

    def __init__(self, profile="codex", tty=None, is_briefed=True):
        self.time, self.view, self.effects = 100.0, View(), []
        observed = Observations(profiles.load(profile), Timeouts(), started=self.time)
        observed.note_tty(tty or Tty())
        self.seat = SeatMachine(
            observed, Keyboard(b"\x1d"), "run", ["human"] if is_briefed else None
        )
        self.deadline = float("inf")

    def step(self, is_current=True):
        now = Now(self.time)
        self.effects += self.seat.step(self.view, is_current, now)
        self.deadline = now.next_deadline

    def wait(self, seconds):
        end = self.time + seconds
        while self.deadline <= end:
            self.time = self.deadline
            self.step()
        self.time = end

    def show(self, view=None, report=None, is_current=True):
        self.time += 0.01
        self.view = view or self.view
        output = f"\x1b]7501;state={report}\x07" if report else "\x1b[?2004h"
        self.effects += self.seat.on_output(output.encode(), self.time)
        self.step(is_current)

    def press(self, keys):
        self.time += 0.01
        self.effects += self.seat.on_input(keys, self.time)
        self.step()

    def hook(self, name, text):
        self.time += 0.01
        payload = {"hook_event_name": name, "prompt": text, "last_assistant_message": text}
        self.effects += self.seat.on_hook(payload, self.time)
        self.step()

    def mail(self, version=1, urgent=None):
        self.seat.on_mail(Mail(version=version, urgent=urgent))
        self.step()

    def offer(self, text=TEXT):
        self.seat.on_claimed(Prompt(messages=[7], text=text, roster=["human", "bob"]))
        self.step()

    def of(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    @property
    def typed(self):
        return b"".join(self.of(bytes))

    @property
    def state(self):
        return self.of(StateReport)[-1].state

    @property
    def trail(self):
        return [progress.state for progress in self.of(DeliveryProgress)]
