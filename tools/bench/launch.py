"""Opening a room with the two scripted practice seats."""

import statistics
import sys
import time

from csp.storage.locations import csp_command
from tools.bench.figure import Baseline, Figure, Target
from tools.bench.sampling import take_turns
from tools.bench.stage import Stage


def measure(effort):
    launches, imports = take_turns(effort.of(5), _launch, _import_aiohttp)
    returned, idle = map(statistics.median, zip(*launches, strict=True))
    baseline = Baseline("importing `aiohttp.web`", statistics.median(imports))
    work = "`csp up --detach` with two scripted seats"
    yield Figure(work, returned, "ms", baseline, Target("at most", 4))
    yield Figure("The same, until both seats are idle", idle, "ms", baseline)


def _launch():
    """Each is a new room, on a tmux server that has yet to start."""
    with Stage() as stage:
        started = time.perf_counter()
        returned = stage.time(csp_command("up", "--detach"))
        stage.await_idle()
        idle = 1000 * (time.perf_counter() - started)
        assert len(stage.call("room.status")["seats"]) == 2
    return returned, idle


def _import_aiohttp():
    with Stage() as stage:
        return stage.time([sys.executable, "-c", "import aiohttp.web"])
