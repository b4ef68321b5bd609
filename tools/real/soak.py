"""Many deliveries to a real CLI, mixed at random with typing, dialogs and interrupts, under load.

    .venv-dev/bin/python -m tools.real.soak [--deliveries N] [--seed N] [--busy-cores N] [CLI ...]

The name `acp` stands for an ACP seat. Run `bin/test --all` once first, to install the CLIs.
It exits with status 1 on any fault.
"""

import argparse
import collections
import contextlib
import itertools
import random
import re
import sys
import time

from tests.real.drivers import DRIVERS, track_a_file
from tests.rig.dialogue import CLIS, Reply
from tests.rig.netns import isolate
from tests.rig.rig import Rig

ACP_SEAT = "acp=acp:opencode acp"
SPIN = "import time\nend = time.time() + 3600\nwhile time.time() < end: pass"


def script(turn):
    last = turn.newest.splitlines()[-1] if turn.newest else ""
    if "ask first" in last:
        return DRIVERS[turn.cli].permission
    if number := re.search(r"take long (\d+)", last):
        return Reply(f"w{number[1]}w\n\n" + "".join(f"word{i}\n\n" for i in range(20)), seconds=30)
    return Reply("ok", seconds=0.05)


class Soak:
    def __init__(self, rig, cli, chance):
        self.rig, self.cli, self.chance = rig, cli, chance
        self.pane = rig.pane(cli)
        self.sent, self.drafts, self.dialogs_gone = [], [], 0

    def send(self, words="plain"):
        seq = self.rig.send(f"<m{len(self.sent)}> {words}")
        self.sent.append(seq)
        return seq

    def settle(self):
        self.rig.await_delivery(self.sent[-1], self.cli, "answered")
        self.rig.await_idle()

    def burst(self):
        for _ in range(self.chance.randint(1, 4)):
            self.send()
        self.settle()

    def typing(self):
        """Begin a draft at a random moment around a delivery, and submit it later."""
        draft = f"draft{len(self.drafts)}x"
        self.drafts.append(draft)
        sending = self.rig.start("csp", "send", "--json", f"<m{len(self.sent)}> plain")
        time.sleep(self.chance.uniform(0, 0.5))
        for letter in draft:
            self.pane.type(letter)
        self.sent.append(int(re.search(r"\d+", sending.communicate()[0])[0]))
        self.send()
        self.await_the_draft()
        self.pane.see(draft)
        time.sleep(0.3)  # as a human would. Sooner, Codex takes the Enter for part of a paste
        self.pane.press("Enter")
        self.rig.until(lambda: any(draft in turn.text for turn in self.rig.turns()), draft)
        self.settle()

    def dialog(self):
        self.send("ask first")
        self.rig.await_state(self.cli, "asking")
        self.rig.await_delivery(self.send("y\n1"), self.cli, "held", "asking")
        time.sleep(self.chance.uniform(0.3, 1))
        self.dialogs_gone += self.rig.seat(self.cli)["state"] != "asking"
        self.close_the_dialog()
        self.settle()

    def interrupt(self):
        word = f"w{len(self.sent)}w"
        self.send(f"take long {len(self.sent)}")
        self.pane.see(word)
        self.send()
        self.stop_the_turn()
        self.settle()

    def await_the_draft(self):
        self.rig.until(lambda: "draft" in self.rig.seat(self.cli)["detail"], "the draft")

    def close_the_dialog(self):
        self.pane.press(DRIVERS[self.cli].cancel)

    def stop_the_turn(self):
        self.pane.type(DRIVERS[self.cli].interrupt)

    def faults(self):
        """Count by what the model got. A CLI may repeat a cancelled prompt before the next."""
        heard, previous = collections.Counter(), set()
        drafts = collections.Counter()
        for turn in self.rig.turns():
            marks = set(re.findall(r"<m(\d+)>", turn.text))
            repeated = re.findall(r"<m(\d+)> (?:ask first|take long)", turn.text)
            heard.update(re.findall(r"<m(\d+)>", turn.text))
            heard.subtract(mark for mark in repeated if mark in previous)
            previous |= marks
            drafts.update(line for line in turn.newest.splitlines() if "draft" in line)
        counts = [heard[str(number)] for number in range(len(self.sent))]
        return {
            "lost": counts.count(0),
            "doubled": sum(count > 1 for count in counts),
            "out of order": sum(int(a) > int(b) for a, b in itertools.pairwise(heard)),
            "drafts harmed": sum(drafts[draft] != 1 for draft in self.drafts),
            "dialogs answered": self.dialogs_gone + (self.rig.work / "approved.txt").exists(),
        }


class AcpSoak(Soak):
    """The seat's pane is CSP's own. A draft there holds no message, and a request takes no key."""

    def await_the_draft(self):
        self.settle()

    def close_the_dialog(self):
        self.pane.enter("/deny")

    def stop_the_turn(self):
        time.sleep(1)  # two presses within a moment count as one
        self.pane.press("Escape")


def soak(cli, deliveries, seed, busy_cores):
    chance, done = random.Random(seed), collections.Counter()
    with contextlib.closing(Rig()) as rig:
        rig.script = script
        track_a_file(rig)
        for _ in range(busy_cores):
            rig.start(sys.executable, "-c", SPIN)
        rig.up(ACP_SEAT if cli == "acp" else cli, size=(160, 24))
        run = (AcpSoak if cli == "acp" else Soak)(rig, cli, chance)
        while len(run.sent) < deliveries:
            (step,) = chance.choices(
                [run.burst, run.typing, run.dialog, run.interrupt], [5, 3, 1, 1]
            )
            step()
            done[step.__name__] += 1
        faults = run.faults()
        print(f"{cli}: {len(run.sent)} deliveries, {dict(done)}: {faults}", flush=True)
    return not any(faults.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clis", nargs="*", default=[*CLIS, "acp"])
    parser.add_argument("--deliveries", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--busy-cores", type=int, default=1)
    arguments = parser.parse_args()
    isolate()
    settings = arguments.deliveries, arguments.seed, arguments.busy_cores
    results = [soak(cli, *settings) for cli in arguments.clis]
    sys.exit(0 if all(results) else 1)
