"""From a call of the API to Enter, at an idle program in a room."""

import os
import select
import shlex
import time
import uuid

from tests.support.sandbox import PATIENCE
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import medians
from tools.bench.stage import Stage, program


def measure(effort):
    with Stage() as stage:
        os.mkfifo(path := stage.root / "entered")
        with open(path, "r+b", buffering=0) as entered:
            stage.up(f"listener={shlex.join(program('listener', path))}")
            pane = stage.tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "cat", "-").strip()
            ours, send_keys = medians(
                effort.of(25),
                lambda: _deliver(stage, entered),
                lambda: stage.time(["tmux", "send-keys", "-t", pane, "Message", "Enter"]),
            )
    baseline = Baseline("one `tmux send-keys`", send_keys)
    yield Figure("API send to Enter, p50", ours, "ms", baseline, Target("at most", 6))


def _deliver(stage, entered):
    text = f"Message {uuid.uuid4().hex}"
    started = time.clock_gettime(time.CLOCK_MONOTONIC)  # the same clock in every process
    seq = stage.call("message.send", content=text)["seq"]
    assert select.select([entered], [], [], PATIENCE)[0], stage.describe()
    moment, _, line = entered.readline().decode().partition(" ")
    assert text in line
    stage.await_delivery(seq, "listener", "answered")
    stage.await_idle()
    return 1000 * (float(moment) - started)
