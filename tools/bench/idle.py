"""What a quiet room costs: CPU and memory of each of its processes."""

import time

import psutil

from tools.bench.figure import Figure, Target
from tools.bench.stage import Stage

_KINDS = {"wrap": "sidecar", "gateway": "gateway", "keeper": "room supervisor", "chat": "chat"}
_MEMORY_TARGETS = {"sidecar": Target("at most", 40), "gateway": Target("at most", 75)}
_SETTLING_SECONDS = 3


def measure(effort):
    seconds = effort.of(60)
    with Stage() as stage:
        stage.up()
        assert (
            len(stage.ask("Hello")) == 2
        )  # a room that has been used uses more memory than a new one
        time.sleep(effort.share * _SETTLING_SECONDS)
        kinds = {p.pid: kind for p in stage.processes() if (kind := _kind(p.cmdline))}
        before = {pid: _cpu_seconds(pid) for pid in kinds}
        time.sleep(seconds)
        cpu, busiest = max((_cpu_seconds(pid) - before[pid], kind) for pid, kind in kinds.items())
        memory = {kind: psutil.Process(pid).memory_full_info() for pid, kind in kinds.items()}
    work = f"Idle for {seconds} s: CPU of the busiest of {len(kinds)} processes, the {busiest}"
    yield Figure(work, round(100 * cpu / seconds, 4), "%", target=Target("under", 0.1))
    for kind in (*_KINDS.values(), "pane supervisor"):
        work = f"Idle: {kind} memory ({memory[kind].uss / 2**20:.0f} MiB of it unshared)"
        yield Figure(work, memory[kind].rss / 2**20, "MiB", target=_MEMORY_TARGETS.get(kind))


def _kind(command):
    if "csp" in command:
        return _KINDS.get(command[command.index("csp") + 1])
    return (
        "pane supervisor" if any(word.endswith("pane_supervisor.py") for word in command) else None
    )


def _cpu_seconds(pid):
    """Its children's count too, or a process could poll through tmux for free."""
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system + times.children_user + times.children_system
