"""A message of 500 kB to the real Claude Code, against one plain paste. Needs the rig."""

import contextlib
import json
import subprocess
import sys
import time
import uuid

from tests.rig.dialogue import Reply
from tests.rig.netns import isolate
from tests.rig.rig import Rig
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import Effort, medians

LINES = "".join(f"+line {number:06} of a diff.\n" for number in range(500_000 // 24))
WAYS = {"without keys": "keyless: true", "by keyboard": "keyless: false"}


def measure(effort):
    """The rig cuts off the network of a whole process, so it gets one of its own."""
    command = [sys.executable, "-m", __name__, str(effort.share)]
    for way, (ours, plain) in json.loads(subprocess.check_output(command)).items():
        baseline = Baseline("one paste and Enter by tmux", plain)
        work = f"500 kB reach Claude Code's model, {way}"
        yield Figure(work, ours, "ms", baseline, Target("at most", 3))


def _compare(profile, rounds):
    with contextlib.closing(Rig()) as rig:
        rig.write("csp/profiles/claude.yaml", profile)
        rig.script = lambda turn: Reply("ok")
        rig.up("claude")
        pane = rig.pane("claude")
        return medians(
            rounds,
            lambda: _time(rig, lambda text: rig.call("message.send", content=text)),
            lambda: _time(rig, pane.enter),
        )


def _time(rig, send):
    rig.pane("claude").command("/clear")  # so that no request carries an earlier text
    rig.await_idle()
    rig.ask("Ready?")
    rig.await_idle()
    text, before = f"{LINES}{uuid.uuid4().hex}", len(rig.turns())
    started = time.time()
    send(text)
    turn, *_ = rig.until(lambda: rig.turns()[before:], "the request")
    assert text in turn.text
    rig.await_idle()
    return 1000 * (turn.time - started)


if __name__ == "__main__":
    isolate()
    count = Effort(float(sys.argv[1])).of(7)
    print(json.dumps({way: _compare(profile, count) for way, profile in WAYS.items()}))
