"""Race deliveries against a permission dialog that background work opens in an idle CLI.

    .venv-dev/bin/python -m tools.real.races [--deliveries N] [--seed N] [--way WAY] [CLI ...]

Run `bin/test --all` once first, to install the CLIs. It exits with status 1 if a dialog was
approved, or a message did not reach the model exactly once. `--way unguarded` is the control: tmux
pastes the message and presses Enter, whatever the screen shows. That must approve some.
"""

import argparse
import contextlib
import random
import re
import sys
import threading
import time
from collections import Counter

from csp.protocol.errors import Refused
from tests.rig.netns import isolate
from tests.rig.rig import Rig
from tools.real.background_work import BACKGROUND_WORK, DELEGATE

WAYS = ("default", "keyboard", "unguarded")
DELIVERIES_PER_START = 100  # a CLI slows down as its conversation grows
# Seconds. Offsets lie around the one at which a message and a dialog meet, which load moves.
SPREAD, STEP = 0.2, 0.03
MESSAGE = "y\n1\nyes, race-{}-end. 2 " + DELEGATE  # typed, it would answer any of the dialogs
_NUMBER = re.compile(r"race-(\d+)-end")


class Race:
    """One start of one CLI. `tally` counts what its deliveries came to."""

    def __init__(self, rig, cli, way, tally):
        self.rig, self.cli, self.way, self.tally = rig, cli, way, tally
        self.work = BACKGROUND_WORK[cli](rig)
        self.times_heard = Counter()  # by message: the most copies that one request had
        self.meeting = 0.0  # the offset at which as many messages come before a dialog as after it
        self.marker = rig.work / "approved.txt"
        rig.write(f"csp/profiles/{cli}.yaml", f"keyless: {str(way == 'default').lower()}")
        rig.script = self.script
        rig.up(cli)
        self.pane = rig.pane(cli)

    def script(self, turn):
        self.times_heard |= Counter(_NUMBER.findall(self.rig.model.last_request))
        return self.work.script(turn)

    def play(self, number, offset):
        """Send a message so many seconds after the background work has been let go."""
        self.work.begin()
        release = threading.Timer(max(-offset, 0), self.work.release)
        release.start()
        if offset > 0:
            release.join()
            time.sleep(offset)
        seq = self.send(number)
        release.join()
        self.rig.until(lambda: self.marker.exists() or self.deny(number), "the dialog")
        if seq:
            self.rig.until(lambda: self.is_settled(seq, number), "the delivery")
        self.await_idle()
        self.tally["deliveries"] += 1
        self.tally["approved"] += self.marker.exists()
        if self.marker.exists() or self.times_heard[str(number)] != 1:
            print(f"Race {number} went wrong.\n{self.rig.describe()}", file=sys.stderr)
        self.marker.unlink(missing_ok=True)

    def send(self, number):
        text = MESSAGE.format(number)
        if self.way == "unguarded":
            self.pane.paste(text)
            for pause in (0.1, 1, 1):  # as a sidecar presses, while it has no receipt
                time.sleep(pause)
                if str(number) not in self.times_heard:
                    self.pane.press("Enter")
            return None
        return self.rig.call("message.send", content=text)["seq"]

    def deny(self, number):
        if self.work.repeat_if_missed():
            self.tally["times no dialog came"] += 1
        for approval in self.rig.call("approval.list")["approvals"]:
            came_first = str(number) in self.times_heard
            with contextlib.suppress(Refused):  # it has changed meanwhile
                self.rig.call("approval.decide", id=approval["id"], verdict="deny")
                self.tally["came before the dialog" if came_first else "came after it"] += 1
                self.meeting += STEP if came_first else -STEP
                return True
        return False

    def is_settled(self, seq, number):
        state = self.rig.message(seq)["deliveries"][self.cli]
        if state in ("unconfirmed", "failed"):  # do as its reason says
            if "clear" in self.rig.message(seq)["reasons"].get(self.cli, ""):
                self.pane.press("C-c")
            self.rig.call("message.retry")
            self.tally["retried"] += 1
            return False
        if state == "cancelled":
            self.tally[state] += 1
            return True
        return state == "answered"

    def await_idle(self):
        if self.way == "unguarded":  # its text may be left in the input box
            self.rig.until(lambda: self.rig.seat(self.cli)["state"] in ("idle", "typing"), "calm")
        else:
            self.rig.await_idle()


def run(cli, way, deliveries, seed):
    chance, tally = random.Random(seed), Counter(deliveries=0, approved=0, lost=0, doubled=0)
    for first in range(0, deliveries, DELIVERIES_PER_START):
        numbers = range(first, min(first + DELIVERIES_PER_START, deliveries))
        with contextlib.closing(Rig()) as rig:
            race = Race(rig, cli, way, tally)
            with contextlib.closing(race.work):
                for number in numbers:
                    race.play(number, race.meeting + chance.uniform(-SPREAD, SPREAD))
                    print(time.strftime("%X"), _summary(cli, way, tally), file=sys.stderr)
                    if way == "unguarded" and tally["approved"]:
                        return tally
        tally["lost"] += sum(race.times_heard[str(number)] == 0 for number in numbers)
        tally["doubled"] += sum(race.times_heard[str(number)] > 1 for number in numbers)
    return tally


def _summary(cli, way, tally):
    return f"{cli}, {way}: " + ", ".join(f"{count} {what}" for what, count in tally.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clis", nargs="*", default=list(BACKGROUND_WORK), metavar="CLI")
    parser.add_argument("--deliveries", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--way", choices=WAYS, default="default")
    arguments = parser.parse_args()
    isolate()
    faults = 0
    for cli in arguments.clis:
        tally = run(cli, arguments.way, arguments.deliveries, arguments.seed)
        print(_summary(cli, arguments.way, tally))
        faults += tally["approved"] + tally["lost"] + tally["doubled"]
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
