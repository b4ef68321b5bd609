"""Take samples so that a busy machine slows CSP and its baseline alike."""

import math
import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    """Scales every count, so that a test can go through the motions in a moment."""

    share: float = 1.0

    def of(self, count):
        return math.ceil(count * self.share)


def take_turns(rounds, *trials):
    """Return each trial's results. They alternate, and each round another one goes first."""
    results = [[] for _ in trials]
    for first in range(rounds):
        for turn in range(first, first + len(trials)):
            results[turn % len(trials)].append(trials[turn % len(trials)]())
    return results


def medians(rounds, *trials):
    return [statistics.median(results) for results in take_turns(rounds, *trials)]


def percentile(samples, percent):
    return sorted(samples)[math.ceil(len(samples) * percent / 100) - 1]


def milliseconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return 1000 * (time.perf_counter() - started)
