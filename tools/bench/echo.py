"""From a key to its echo, with and without a sidecar between."""

import random
import time
from functools import partial

from csp.storage.locations import csp_command
from tools.bench.console import START_SECONDS, console
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import medians, percentile
from tools.bench.stage import Stage, program

CAT = ["sh", "-c", "stty raw -echo; printf ready; exec cat"]
REDRAW = program("redraw")
_FIRST_KEY = 0x4E00  # each key is another letter, so that no repaint can pass for its echo


def measure(effort):
    with Stage() as stage:
        stage.gateway()
        for work, command, keys, percent, bound in (
            ("Keystroke echo, p50", CAT, 300, 50, 2.5),
            ("Keystroke echo, p99, under a 6 KB redraw 30 times a second", REDRAW, 1000, 99, 2),
        ):
            trial = partial(_echo, stage, effort=effort, keys=keys, percent=percent)
            wrapped = csp_command("wrap", "--", *command)
            ours, bare = medians(effort.of(5), partial(trial, wrapped), partial(trial, command))
            yield Figure(work, ours, "ms", Baseline("a bare PTY", bare), Target("at most", bound))
            in_tmux = (partial(trial, _in_tmux(each)) for each in (wrapped, command))
            ours, bare = medians(effort.of(3), *in_tmux)
            yield Figure("The same in tmux", ours, "ms", Baseline("a bare pane", bare))


def _in_tmux(command):
    settings = (";", "set", "status", "off", ";", "set", "destroy-unattached", "on")
    return ["tmux", "start", ";", "set", "exit-empty", "off", ";", "new", *command, *settings]


def _echo(stage, command, effort, keys, percent):
    chance, waits = random.Random(0), []
    with console(stage, command) as terminal:
        terminal.read_until(b"ready")
        terminal.drain(effort.share * START_SECONDS)
        for number in range(effort.of(keys)):
            terminal.drain(chance.uniform(0.001, 0.003))  # not in step with the frames
            key = chr(_FIRST_KEY + number).encode()
            pressed = time.perf_counter()
            terminal.write(key)
            terminal.read_until(key)
            waits.append(1000 * (time.perf_counter() - pressed))
    return percentile(waits, percent)
