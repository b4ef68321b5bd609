"""Kill a real room's processes at random while messages flow, and count what went wrong.

    .venv-dev/bin/python -m tools.soak.kills [--messages N] [--kills N] [--seed N] [--only KIND ...]

It exits with status 1 on any fault. The seed decides the traffic and the kills, not their timing
within the processes.
"""

import argparse
import contextlib
import os
import random
import shlex
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from csp.launcher.pane_supervisor import EXITED
from csp.protocol.errors import Unreachable
from csp.storage import files
from tests.support.sandbox import Pane, Sandbox
from tools.soak.audit import Audit, read_lines
from tools.soak.program import PROFILE

SEATS, SENDERS = ("ann", "bob", "cyd"), ("left", "right")
VICTIMS = {"gateway": 7, "sidecar": 1, "program": 1, "sender": 1}
MAX_OUTSTANDING = 500  # for one seat
MAX_BURST = 100
TARGET_SECONDS = 2


class Soak:
    def __init__(self, sandbox, seed, victims):
        self.sandbox, self.seed, self.chance = sandbox, seed, random.Random(seed)
        self.kills, self.outages, self.restarts_by_hand = Counter(), [], 0
        self._victims = {kind: VICTIMS[kind] for kind in victims}
        self._allowance = 0  # of each sender
        python = ["env", f"PYTHONPATH={Path(__file__).parents[2]}", sys.executable, "-m"]
        sandbox.install("tui", shlex.join([*python, "tools.soak.program"]))
        sandbox.install("sender", shlex.join([*python, "tools.soak.sender"]))
        sandbox.write("csp/profiles/tui.yaml", PROFILE)
        sandbox.configure("mcp = false\n")  # the adapter would wait for the program to start it
        sandbox.up(*(f"{seat}=tui {seat}.jsonl" for seat in SEATS))
        self._panes = {seat["id"]: Pane(sandbox, seat["pane"]) for seat in self._status()["seats"]}
        self._write_allowance()
        self._senders = {name: self._start_sender(name) for name in SENDERS}

    def let_flow(self, total):
        """Let the senders go on to that many messages in all, once the room can take them."""
        while self._allowance < (wanted := total // len(SENDERS)):
            self.sandbox.until(self._is_ready_for_more, "the room to take more")
            self._allowance = min(wanted, self._allowance + MAX_BURST // len(SENDERS))
            self._write_allowance()

    def kill_one(self):
        (victim,) = self.chance.choices(list(self._victims), list(self._victims.values()))
        which = self.chance.random()
        time.sleep(self.chance.uniform(0, 0.8))  # somewhere in the traffic
        if victim == "gateway":
            self._kill_gateway()
        elif victim == "sender":
            name = SENDERS[int(which * len(SENDERS))]
            self._senders[name].kill()
            self._senders[name].wait()
            self._senders[name] = self._start_sender(name)
        else:
            living = self.sandbox.until(lambda: self._tend_seats() and self._living(victim), victim)
            living[sorted(living)[int(which * len(living))]].kill()
        self.kills[victim] += 1

    def settle(self):
        def is_drained():
            return all((s["state"], s["waiting"]) == ("idle", 0) for s in self._tend_seats())

        self.sandbox.until(self._have_senders_caught_up, "the senders to finish")
        self.sandbox.until(is_drained, "every seat to be idle")
        return Audit(self.sandbox.work, Path(self._status()["journal"]), SENDERS, SEATS)

    def _status(self):
        return self.sandbox.call("room.status")

    def _start_sender(self, name):
        return self.sandbox.start("sender", name, str(self.seed), *SEATS, stdout=None)

    def _write_allowance(self):
        files.write_private(self.sandbox.work / "allowance", str(self._allowance))

    def _have_senders_caught_up(self):
        logs = (self.sandbox.work / f"{name}.jsonl" for name in SENDERS)
        return all(len(read_lines(log)) == self._allowance for log in logs)

    def _is_ready_for_more(self):
        """A kill proves little unless the sidecars are connected, and at work."""
        if not self._have_senders_caught_up():
            return False
        seats, living = self._tend_seats(), self._living("sidecar")
        is_connected = all(seat["pid"] for seat in seats if seat["id"] in living)
        return is_connected and all(s["waiting"] + MAX_BURST <= MAX_OUTSTANDING for s in seats)

    def _tend_seats(self):
        """Return the seats. After five crashes in a row a pane waits for a key, so press it."""
        seats = self._status()["seats"]
        assert [seat["id"] for seat in seats] == list(SEATS), f"A seat has changed its id: {seats}"
        for pane in (self._panes[seat["id"]] for seat in seats if seat["state"] == "offline"):
            if pane.shows(f"{EXITED} 137. Press r"):
                pane.press("r")
                self.sandbox.until(lambda pane=pane: not pane.shows("Press r"), "the restart")
                self.restarts_by_hand += 1
        return seats

    def _living(self, kind):
        """Return the sidecars, or their programs, by seat."""
        marker = "wrap" if kind == "sidecar" else "tools.soak.program"
        return {
            seat: process
            for process in self.sandbox.processes()
            for seat in SEATS
            if marker in process.cmdline and f"{seat}.jsonl" in process.cmdline
        }

    def _kill_gateway(self):
        before = self._status()
        (gateway,) = (p for p in self.sandbox.processes() if p.pid == before["gateway_pid"])
        killed_at = time.monotonic()
        gateway.kill()
        self.sandbox.until(lambda: self._answers_anew(before), "the gateway to answer")
        self.outages.append(time.monotonic() - killed_at)

    def _answers_anew(self, before):
        try:
            status = self._status()
        except Unreachable:
            return False
        assert status["url"] == before["url"], "The gateway has moved."
        return status["gateway_pid"] != before["gateway_pid"]


def report(soak, audit, retried):
    """Print the counts, and return whether all is well."""
    faults, outages = audit.faults(retried), soak.outages
    slow = sum(seconds > TARGET_SECONDS for seconds in outages)
    print(f"messages {len(audit.acknowledged)}, deliveries {len(audit.meant)}, ", end="")
    print(f"replies {len(audit.replies)}")
    print("kills:", ", ".join(f"{victim} {soak.kills[victim]}" for victim in VICTIMS))
    print(f"seats restarted by a key, after five crashes in a row: {soak.restarts_by_hand}")
    print(f"unconfirmed after a seat's death: {len(audit.unconfirmed)}, of which ", end="")
    print(f"{len(retried)} had not reached the program and were retried")
    print(f"replies recovered from a transcript: {audit.replies_from_a_transcript()}")
    for fault, count in faults.items():
        print(f"{fault}: {count}")
    if outages:
        print(f"gateway back at its address: median {statistics.median(outages):.2f} s, ", end="")
        print(f"worst {max(outages):.2f} s, {slow} over {TARGET_SECONDS} s")
    return not (slow or any(faults.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=list(VICTIMS), default=list(VICTIMS))
    arguments = parser.parse_args()
    with contextlib.closing(Sandbox()) as sandbox:
        soak = Soak(sandbox, arguments.seed, arguments.only)
        for number in range(1, arguments.kills + 1):
            soak.let_flow(arguments.messages * number // arguments.kills)
            soak.kill_one()
            if number % 20 == 0:
                print(f"{number} kills, load {os.getloadavg()[0]:.1f}", file=sys.stderr)
        soak.let_flow(arguments.messages)
        audit = soak.settle()
        retried = audit.unconfirmed & audit.never_given()
        for _, seq in sorted(retried):  # as a human would, after a look at the pane
            sandbox.call("message.retry", seq=seq)
        return 0 if report(soak, soak.settle(), retried) else 1


if __name__ == "__main__":
    sys.exit(main())
