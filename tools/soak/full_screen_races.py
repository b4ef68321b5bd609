"""Race deliveries against a dialog that a full-screen program opens from its own work.

Each dialog opens within 10 ms of the moment at which it meets our key, which is followed as the
load changes. It fails if a dialog takes a key.
"""

import argparse
import contextlib
import random
import statistics
import sys
import time
from collections import Counter

from tests.support.asking_seat import AskingSeat
from tests.support.sandbox import Sandbox

SOURCES = ("timer", "thread", "socket")
SPREAD, STEP = 0.01, 0.003


def make_ready(seat):
    seat.order("nothing 0")
    time.sleep(0.5)  # longer than `quiet`
    seat.sandbox.await_state("ann", "idle")


def seconds_to_deliver(seat):
    make_ready(seat)
    begun, start = len(seat.events()), time.monotonic()
    seq = seat.send("hello")
    while not any("prompt" in event for event in seat.events()[begun:]):
        time.sleep(0.002)
    seconds = time.monotonic() - start
    seat.await_outcome(seq)
    return seconds


def race(seat, source, seconds):
    """Return the message's outcome, and what the program has logged meanwhile."""
    make_ready(seat)
    begun = len(seat.events())
    seat.order("nothing 0" if source == "socket" else f"{source} {seconds}")
    seq = seat.send("say yes")
    if source == "socket":
        while seat.way == "paste" and len(seat.events()) == begun:
            time.sleep(0.001)
        time.sleep(seconds)
        seat.order("socket 0")
    seat.sandbox.until(lambda: {"closed", "approved"} & {*seat.dialogs(begun)}, "the dialog's end")
    return seat.await_outcome(seq), seat.events()[begun:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("way", choices=["paste", "keys"])
    parser.add_argument("--deliveries", type=int, default=150)
    options, counts = parser.parse_args(), Counter()
    meets_at = dict.fromkeys(SOURCES, 0.11 if options.way == "paste" else 0.02)
    ours = "prompt" if options.way == "paste" else "typed"
    with contextlib.closing(Sandbox(keeps_the_chat=False)) as sandbox:
        seat = AskingSeat(sandbox, options.way)
        waits = [seconds_to_deliver(seat) for _ in range(9)]
        print(f"Without a dialog, a delivery takes {statistics.median(waits):.2f} s")
        for number in range(options.deliveries):
            source = SOURCES[number % len(SOURCES)]
            seconds = max(meets_at[source] + random.uniform(-SPREAD, SPREAD), 0)
            (state, reason), events = race(seat, source, seconds)
            is_late = next(ours in e for e in events if ours in e or "dialog" in e)
            meets_at[source] += -STEP if is_late else STEP
            is_taken, is_told = {"dialog": "approved"} in events, "a dialog" in reason
            counts[f"{source}: took a key"] += is_taken
            counts["took a key"] += is_taken
            counts["told of a dialog that took none"] += is_told and not is_taken
            counts["answered, but never entered"] += state == "answered" and not any(
                "prompt" in event for event in events
            )
            counts["the key came first"] += is_late
            counts[state] += 1
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")
    sys.exit(counts["took a key"] > 0)


if __name__ == "__main__":
    main()
