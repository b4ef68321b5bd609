"""The commands that agents run often: csp send, csp status and the hook."""

import json
import shlex
import venv
from functools import partial

from csp.sidecar import hook, hook_server
from csp.storage.locations import csp_command
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import medians
from tools.bench.stage import Stage

PAYLOAD = json.dumps({"hook_event_name": "Stop", "text": "A reply. " * 100})


def measure(effort):
    rounds = effort.of(40)
    with Stage() as stage:
        stage.up("agent=cat")
        stage.call("seat.configure", paused=True)  # else its work would overlap the next command
        agent = stage.program_of("agent")
        in_a_seat = {hook.SOCKET_VARIABLE: agent.environ()[hook.SOCKET_VARIABLE]}
        # Not this environment's Python, which an editable install makes slower to start.
        venv.create(stage.root / "empty", symlinks=True)
        python, send, status, hooked = medians(
            rounds,
            partial(stage.time, [stage.root / "empty/bin/python", "-c", "pass"]),
            partial(stage.time, csp_command("send", "Which cache?"), prints="Sent as"),
            partial(stage.time, csp_command("status"), prints="paused"),
            partial(stage.time, shlex.split(hook_server.COMMAND), stdin=PAYLOAD, env=in_a_seat),
        )
        assert stage.seat("agent")["waiting"] == rounds
    baseline = Baseline("`python -c pass`", python)
    yield Figure("`csp send`", send, "ms", baseline, Target("at most", 4))
    yield Figure("`csp status`", status, "ms", baseline, Target("at most", 4))
    yield Figure("The hook", hooked, "ms", baseline, Target("at most", 2.5))
